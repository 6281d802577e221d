"""Runs the manual's commands as they are written, with only the step count cut."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fpcore
from fpcore.datasets.labels import read_folder
from fpcore.inference.model import SHIPPED, Model
from fpcore.training.labels import corpus
from fpcore.training.render.renderer import Renderer
from helpers import assert_same_points, encoded

MANUAL = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")


def run_section(title, folder, steps):
    (commands,) = re.findall(rf"## {title}\n[^#]*?```sh\n(.*?)```", MANUAL, re.DOTALL)
    cut = commands.replace("fpcore train ", f"fpcore train --steps {steps} ")
    script = f'set -e; fpcore() {{ "$PYTHON" -m fpcore "$@"; }}\n{cut}'
    settings = os.environ | {"PYTHON": sys.executable}
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=settings,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def vendor(tmp_path_factory, synthetic_folder):
    """A folder whose lab/ has two live scans of each of twelve fingers, and no labels."""
    folder, masters = (
        tmp_path_factory.mktemp("vendor"),
        corpus.load(read_folder(synthetic_folder)[:12]),
    )
    (folder / "lab/images").mkdir(parents=True)
    rows, renderer = ["image,finger"], Renderer(masters, [], 0)
    for i in range(24):
        (folder / f"lab/images/{i}.png").write_bytes(
            encoded(renderer.whole(i, masters[i // 2], "live").image, "PNG")
        )
        rows.append(f"{i}.png,f{i // 2 + 1}")  # so that the held-out one, f2, has points
    (folder / "lab/images.csv").write_text("\n".join(rows))
    return folder


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_fine_tuning_on_points_keeps_the_mask_and_ends_with_a_table(
    vendor, cli, loop, loop_result, latent
):
    out = run_section("Fine-tune on your sensor", vendor, 40)
    assert re.search(r"held-out fingers +\| points: errors +\| [\d.]+ +\| [\d.]+", out)
    assert re.search(r"validation +\| masks: IoU +\| [\d.]+ +\| [\d.]+", out)
    tuned = fpcore.Detector(vendor / "tuned")
    assert tuned.model_version != loop_result.model
    assert tuned.vector_version != fpcore.Detector().vector_version
    assert_same_points(tuned.detect(loop).points, loop_result.points, px=3)
    assert tuned.detect(loop).pattern == "left_loop"
    assert tuned.segment(loop, method="cascade").regions
    before, after = fpcore.segment(latent).mask, tuned.segment(latent).mask
    assert (before & after).sum() / (before | after).sum() > 0.95
    assert Model.open(vendor / "tuned").training["runs"][-1]["steps"] == 40
    assert "already holds a model" in cli("train", vendor / "lab", "--out", vendor / "tuned")[2]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_refitting_the_vector_changes_its_version_and_nothing_else(vendor, loop):
    assert "search: visited" in run_section("Refit the search vector", vendor, 10)
    old, new = (
        d.detect(loop, vectors=True)
        for d in (fpcore.Detector(), fpcore.Detector(vendor / "searching"))
    )
    assert (new.points, new.vector_version == old.vector_version) == (old.points, False)
    assert 0.5 < new.prints[0].vector @ old.prints[0].vector < 0.9999


@pytest.mark.parametrize(
    ("method", "file", "steps"),
    [("whole-print", "whole_print.onnx", 4), ("slaps", "layout.onnx", 12)],
)
def test_each_small_network_trains_on_from_the_shipped_one(
    cli, synthetic_folder, tmp_path, slap, method, file, steps
):
    boxes = [(2, 150, 300), (3, 480, 100), (4, 810, 180), (5, 1140, 450)]
    rows = (
        f"a_500_13_1600x1000.gray,{n},{x},{y},{x + 280},{y},{x},{y + 450},{x + 280},{y + 450}\n"
        for n, x, y in boxes
    )
    (tmp_path / "boxes.csv").write_text(
        "filename,frgp,tlx,tly,trx,try,blx,bly,brx,bry\n" + "".join(rows)
    )
    options = (
        "--method",
        method,
        "--steps",
        steps,
        "--learning-rate",
        1e-4,
        "--out",
        tmp_path / "m",
    )
    status, _, err = cli("train", synthetic_folder, "--hands", tmp_path, *options)
    assert status == 0, err
    old, new = (Model.open(folder).checksums for folder in (SHIPPED, tmp_path / "m"))
    assert {name for name in new if new[name] != old[name] and name.endswith(".onnx")} == {file}
    assert [one.position for one in fpcore.Detector(tmp_path / "m").slap(slap).fingers] == [
        2,
        3,
        4,
        5,
    ]
