"""What users stored with 0.1.0 opens whole. `write_0_1_0.py` made these files with that release."""

import csv
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.datasets.labels import read_folder
from helpers import degrees_apart

STORED = Path(__file__).with_name("0.1.0")
COMMANDS = {
    "points.csv": ["detect", "--format", "csv"],
    "results.jsonl": ["detect"],
    "iso.jsonl": ["detect", "--format", "iso"],
    "regions.jsonl": ["segment"],
}


def assert_holds(new, old):
    """Every old value is there, under its old name. New names may stand beside them."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert_holds(new[name], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


def assert_finds_the_stored_points(detector, name, px):
    old = json.loads((STORED / f"answers/{name}.json").read_text())
    result = detector.detect(STORED / f"gallery/{name}.png", 500)
    assert (len(result.cores), len(result.deltas), len(old["points"])) == (1, 1, 2)
    for was in old["points"]:
        (point,) = (p for p in result.points if p.kind == was["kind"])
        assert abs(complex(point.x - was["x"], point.y - was["y"])) <= px
        angles = zip(point.arms or [point.angle], was["arms"] or [was["angle"]], strict=True)
        assert max(degrees_apart(*pair) for pair in angles) <= 5 * px
    return result, old


@pytest.fixture(scope="module")
def narrow():
    return fpcore.Detector(STORED / "model", "cpu")


@pytest.mark.parametrize("name", ["a", "b"])
def test_a_model_folder_finds_the_same_points(narrow, name):
    result, old = assert_finds_the_stored_points(narrow, name, px=1)
    assert (result.model, result.pattern) == (old["model"], old["pattern"])
    assert sorted(p.role for p in result.points) == sorted(p["role"] for p in old["points"])


@pytest.mark.parametrize("method", ["network", "cascade"])
@pytest.mark.parametrize("name", ["a", "b"])
def test_a_model_folder_gives_the_same_mask(narrow, name, method):
    with Image.open(STORED / f"answers/{name}.{method}.png") as picture:
        old = np.asarray(picture)
    mask = narrow.segment(STORED / f"gallery/{name}.png", 500, method).mask
    assert 0.3 < old.mean() < 0.95
    assert (mask & old).sum() / (mask | old).sum() > 0.97


def test_training_goes_on_from_a_model_folder_with_a_labelled_folder(cli, tmp_path):
    status, _, err = cli(
        *("train", STORED / "labelled", "--init", STORED / "model", "--out", tmp_path / "tuned"),
        *("--steps", 1, "--workers", 0),
    )
    assert status == 0, err
    tuned = fpcore.Detector(tmp_path / "tuned", "cpu")
    assert_finds_the_stored_points(tuned, "a", px=4)
    assert tuned.segment(STORED / "gallery/a.png", 500, "cascade").regions


def test_a_labelled_folder_reads_with_its_fields():
    from fpcore.training.labels import master

    images = read_folder(STORED / "labelled")
    assert [(i.name, i.dpi, i.finger, i.pattern, len(i.points)) for i in images] == [
        ("0.png", 500, "f0", "whorl", 3),
        ("1.png", 500, "f1", "left_loop", 2),
    ]
    core, delta = images[1].points
    assert (core.x, core.y, core.angle, core.role) == (111.27, 73.4, 270, "upper")
    assert delta.arms == (333.2, 221.6, 100.9)
    loaded = master.load(images[1])
    assert loaded.ridges.shape == loaded.area.shape == (256, 256)
    assert loaded.flow.shape == loaded.period.shape == (64, 64)


@pytest.mark.parametrize("name", ["result", "area"])
def test_a_pickle_keeps_every_value(name):
    old = json.loads((STORED / f"pickles/{name}.json").read_text())
    loaded = pickle.loads((STORED / f"pickles/{name}.pickle").read_bytes())
    for one in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert_holds(json.loads(one.to_json()), old)
        assert repr(one).startswith(name.title())


def test_a_pickled_result_still_serves():
    result = pickle.loads((STORED / "pickles/result.pickle").read_bytes())
    image = STORED / "gallery/a.png"
    assert fpcore.draw(image, result).size == (256, 256)
    transform = fpcore.align(image, result).transform
    np.testing.assert_allclose(transform.apply(result.reference), (255.5, 255.5, 270))
    first = json.loads((STORED / "batches/iso.jsonl").read_text().splitlines()[0])
    assert [fpcore.standards.to_iso(result).hex()] == first["iso"]


def test_a_pickled_area_keeps_its_maps():
    area = pickle.loads((STORED / "pickles/area.pickle").read_bytes())
    assert area.mask.shape == area.probability.shape == (96, 128)
    assert area.mask.sum() == pytest.approx(area.regions[0].area, rel=0.02)
    assert area.probability[area.mask].mean() > 0.9


def images_in(path):
    lines = path.read_text().splitlines()
    rows = csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines)
    return list(dict.fromkeys((row["image"], row["page"]) for row in rows))


@pytest.mark.parametrize("prefix", ["", "cut-"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_batch_resumes(cli, tmp_path, monkeypatch, name, prefix):
    monkeypatch.chdir(tmp_path)
    whole, output = STORED / "batches" / name, tmp_path / name
    shutil.copy(whole.with_name(prefix + name), output)
    begun = output.read_bytes()
    kept = begun.rpartition(b"\n")[0]
    for _ in range(2):
        status, out, _ = cli(*COMMANDS[name], STORED / "gallery", "--resume", output)
        assert (status, out) == (0, "")
        assert output.read_bytes().startswith(kept)
        assert images_in(output) == images_in(whole)
