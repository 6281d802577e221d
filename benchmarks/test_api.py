import copy
import io
import subprocess
import sys

import _wsq
import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.cli.benchmark import card, image_of_size, slap


def test_detect(benchmark, detector, image):
    assert benchmark(detector.detect, image).prints


@pytest.mark.parametrize("method", ["network", "cascade"])
def test_segment(benchmark, detector, image, method):
    assert benchmark(detector.segment, image, method=method).regions


@pytest.mark.parametrize("option", ["vectors", "ridges"])
def test_detect_with(benchmark, detector, image, option):
    assert benchmark(detector.detect, image, **{option: True}).prints


def test_reading_every_ridge_map(benchmark, detector, image):
    ridges = detector.detect(image, ridges=True).ridges

    def read():
        fresh = copy.copy(ridges)
        return fresh.orientation, fresh.period, fresh.quality

    assert len(benchmark(read)) == 3


def test_slap(benchmark, detector):
    assert len(benchmark(detector.slap, slap()).fingers) == 4


def test_card(benchmark, detector):
    assert len(benchmark(detector.detect, card()).prints) >= 18


@pytest.mark.parametrize("call", [fpcore.align, fpcore.draw])
def test_using_a_result(benchmark, detector, image, call):
    assert benchmark(call, image, detector.detect(image)) is not None


@pytest.mark.parametrize("dpi", [1000, None])
def test_detect_at_1000_dpi(benchmark, detector, rolled, dpi):
    fine = np.asarray(Image.fromarray(rolled).resize((1024, 1024)))
    assert benchmark(detector.detect, fine, dpi).cores


def test_detect_with_no_print(benchmark, detector):
    noise = np.random.default_rng(0).integers(0, 256, (512, 512), np.uint8)
    assert not benchmark(detector.detect, noise).points


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "JPEG", "JPEG2000", "PPM", "WSQ"])
def test_read(benchmark, rolled, kind):
    file = io.BytesIO()
    if kind == "WSQ":
        file.write(_wsq.compress(rolled.tobytes(), *rolled.shape, 12))
    else:
        Image.fromarray(rolled).save(file, kind)
    assert benchmark(fpcore.read, file.getvalue())


@pytest.mark.parametrize("jobs", [1, 2])
def test_detect_many_of_200(benchmark, detector, jobs):
    images = [image_of_size(388, 374)] * 200
    assert benchmark(lambda: list(detector.detect_many(images, jobs=jobs)))


@pytest.mark.parametrize("count", [1, 1000])
def test_command_line(benchmark, tmp_path, count):
    for i in range(count):
        Image.fromarray(image_of_size(388, 374)).save(tmp_path / f"{i}.png", compress_level=1)
    command = [sys.executable, "-m", "fpcore", "detect", tmp_path]
    assert benchmark.pedantic(subprocess.check_output, [command], rounds=3).count(b"\n") == count
