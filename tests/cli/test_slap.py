import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.datasets.labels import read_folder
from fpcore.results import Finger, Slap

BOXES = {
    7: ((19.5, 9.5), (119.5, 9.5), (119.5, 209.5), (19.5, 209.5)),
    9: ((149.5, 99.5), (249.5, 99.5), (249.5, 299.5), (149.5, 299.5)),
}


@pytest.fixture
def boxed(gallery, monkeypatch):
    """Every image gives `BOXES`, whatever the model. Returns the arguments of the calls."""
    calls = []

    def slap(detector, scan, dpi=None, hand=None, missing=(), *, vectors=False):
        calls.append((hand, list(missing)))
        result = detector.detect(scan, dpi, vectors=vectors)
        fingers = [Finger(*box, one) for one in result.prints[:1] for box in BOXES.items()]
        return Slap("left", "image", False, tuple(fingers), result)

    monkeypatch.setattr(fpcore.Detector, "slap", slap)
    gallery("lab/images/a.png", "lab/images/b.png")
    return calls


def test_a_line_is_what_the_api_gives(cli, gallery, slap):
    status, out, _ = cli("slap", gallery("a.png", pixels=slap), "--vectors")
    expected = json.loads(fpcore.slap(slap, vectors=True).to_json())
    assert [finger["position"] for finger in expected["fingers"]] == [2, 3, 4, 5]
    assert (status, {name: json.loads(out)[name] for name in expected}) == (0, expected)


def test_crops_and_a_picture_are_written(cli, boxed, loop):
    options = "--crops", "crops", "--draw", "drawn", "--hand", "left", "--missing", "10,8"
    assert cli("slap", *options, "lab/images")[0] == 0
    assert boxed[-1] == ("left", [8, 10])
    with Image.open("crops/b.png.finger9.png") as crop:
        np.testing.assert_array_equal(crop, loop[100:300, 150:250])
        assert crop.info["dpi"] == pytest.approx((500, 500), abs=0.1)
    assert sorted(p.name for p in Path("drawn").iterdir()) == [f"{n}.png.fingers.png" for n in "ab"]


def test_csv_serves_as_labels(cli, boxed):
    out = cli("slap", "lab/images", "--format", "csv", "--vectors")[1]
    Path("lab/fingers.csv").write_text(out)
    first, second = read_folder(Path("lab"))[0].fingertips
    assert (first.position, first.tip, second.crease) == (7, 69.5 + 9.5j, 199.5 + 299.5j)
    vector = json.loads(next(csv.DictReader(io.StringIO(out)))["vector"])
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("style", [("json",), ("csv",), ("csv", "--vectors")])
def test_a_cut_run_resumes(cli, boxed, style):
    command = "slap", "lab/images", "--format", *style
    whole = cli(*command)[1].encode()
    for cut in (whole.rindex(b"\n", 0, -1) + 1, len(whole) - 20):
        Path("out").write_bytes(whole[:cut])
        assert cli(*command, "--resume", "out")[0] == 0
        assert Path("out").read_bytes() == whole
    assert cli(*command, "--hand", "right", "--resume", "out")[0] == 2


def test_a_wrong_option_fails_once(cli, gallery):
    status, out, err = cli("slap", gallery("a.png", "b.png"), "--hand", "left", "--missing", 2)
    assert (status, out, err.count("\n")) == (2, "", 1)
