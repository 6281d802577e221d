"""Real prints, from the folder that FPCORE_DATA names. The bounds guard the documented figures."""

import runpy

import numpy as np
import pytest

import fpcore
from helpers import assert_same_points, degrees_apart, position

FVC = ("fvc2000-db3", "fvc2002-db1", "fvc2002-db2", "fvc2002-db3", "fvc2004-db1")


@pytest.fixture(scope="module")
def measure(acceptance):
    return runpy.run_path(str(acceptance / "accuracy.py"))["measure"]


@pytest.mark.parametrize(
    ("job", "sets", "figure", "low", "high"),
    [
        pytest.param("points", FVC, "errors", 0, 5, marks=pytest.mark.xfail(reason="it is 5.3")),
        ("points", FVC, "errors", 0, 6),
        ("points", ["rindex28"], "errors", 0, 18),
        ("points", ["cluttered"], "errors", 0, 30),
        ("patterns", ["sd4"], "core count", 96, 100),
        ("patterns", ["sd4"], "four classes", 93, 100),
        ("alignment", FVC, "aligned", 93, 100),
        ("masks", ["latents"], "IoU", 77, 100),
    ],
)
def test_accuracy_does_not_slip(data, measure, job, sets, figure, low, high):
    *_, pooled = measure(job, [data / "eval" / name for name in sets]).values()
    assert low <= pooled[figure] <= high


@pytest.mark.parametrize(
    ("job", "sets", "bounds"),
    [
        ("repeat", FVC, {"within 4 px": (85, 100)}),
        ("bounds", FVC, {"held, cores": (88, 100), "held, others": (85, 100), "median px": (0, 4)}),
        ("classes", ["sd4"], {"four classes": (97.5, 100), "five classes": (95, 100)}),
        pytest.param(
            "classes",
            ["sd4"],
            {"five classes": (96, 100)},
            marks=pytest.mark.xfail(reason="it is 95.5"),
        ),
        ("tips", FVC, {"called arch": (0, 1)}),
        ("parts", ["sd4"], {"named": (40, 100), "wrong": (0, 4.5)}),
        ("latents", ["latents", "latents-several"], {"found": (95, 100), "false": (0, 2)}),
        ("slaps", ["slaps"], {"boxed": (97, 100), "extra": (0, 0), "hand told": (95, 100)}),
        ("search", ["lindex101"], {"visited": (0, 0.25), "missed at 2": (0, 3)}),
        ("search", ["sd4"], {"visited": (0, 0.5), "missed at 2": (0, 5)}),
    ],
)
def test_what_users_do_with_results_does_not_slip(data, acceptance, monkeypatch, job, sets, bounds):
    monkeypatch.syspath_prepend(acceptance)
    figures = runpy.run_path(str(acceptance / "uses.py"))[job](
        [data / "eval" / name for name in sets]
    )
    assert {
        name: figures[name]
        for name, (low, high) in bounds.items()
        if not low <= figures[name] <= high
    } == {}


def test_the_cascade_does_not_slip(data, measure):
    assert measure("masks", [data / "eval/latents"], method="cascade")["latents"]["IoU"] >= 67


@pytest.mark.parametrize("name", ["type-9-4-iafis.an2", "type-9-14-m1.an2"])
def test_nists_marked_print(data, name):
    result = fpcore.detect(data / "formats/an2k" / name)
    (core,), (delta,) = result.cores, result.deltas
    assert abs(position(core) - (328 + 319j)) < 10
    assert abs(position(delta) - (432 + 445j)) < 10
    assert max(map(degrees_apart, (core.angle, *delta.arms), (242, 95, 221, 335))) < 20


@pytest.mark.parametrize(
    ("name", "dpi", "source"),
    [
        ("wsq/cmp00001.wsq", 500, "default"),
        ("wsq/sourceafis-converted.png", 500, "default"),
        ("wsq/sourceafis-original.wsq", 500, "file"),
        ("raster/sourceafis-probe.bmp", 500, "default"),
        ("raster/nbis-1000ppi.bmp", 1000, "file"),
        ("raster/biomeval-img.jp2", 1000, "file"),
        ("an2k/type9-13.an2k", 500, "file"),
    ],
)
def test_sample_files_are_read_in_silence_at_their_resolution(data, capfd, name, dpi, source):
    result = fpcore.detect(data / "formats" / name)
    assert (result.dpi, result.dpi_source, bool(result.cores)) == (dpi, source, True)
    assert capfd.readouterr() == ("", "")


def test_wsq_agrees_with_another_decoder(data):
    ours, theirs = (data / f"formats/wsq/jnbis-sample.{kind}" for kind in ("wsq", "png"))
    apart = fpcore.read(ours)[0].pixels.astype(int) - fpcore.read(theirs)[0].pixels[..., 0]
    assert np.abs(apart).max() <= 1
    assert_same_points(fpcore.detect(ours).points, fpcore.detect(theirs).points)


def test_slaps_give_a_print_for_each_finger(data):
    scans = fpcore.read(data / "formats/an2k/type-4-slaps.an2")
    assert [(scan.position, scan.dpi) for scan in scans] == [
        (14, 500),
        (12, 500),
        (11, 500),
        (13, 500),
    ]
    assert [sum(bool(one.cores) for one in fpcore.detect(scan).prints) for scan in scans] == [
        4,
        1,
        1,
        4,
    ]
