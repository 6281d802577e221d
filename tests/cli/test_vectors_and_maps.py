import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fpcore
from helpers import in_new_process


def test_json_and_csv_hold_the_same_vector(cli, gallery, loop):
    root, result = gallery("a.png"), fpcore.detect(loop, vectors=True)
    line = json.loads(cli("detect", root, "--vectors")[1])
    (row,) = csv.DictReader(io.StringIO(cli("detect", root, "--vectors", "--format", "csv")[1]))
    assert line["vector_version"] == row["vector_version"] == result.vector_version
    for vector in (line["prints"][0]["vector"], json.loads(row["vector"])):
        np.testing.assert_allclose(vector, result.prints[0].vector, atol=1e-6)


def test_a_gallery_goes_on_only_with_vectors(cli, gallery):
    root = gallery("a.png")
    Path("out").write_text(cli("detect", root, "--vectors")[1])
    status, _, err = cli("detect", root, "--resume", "out")
    assert (status, "vector_version" in err) == (2, True)


def test_the_saved_maps_are_the_results(cli, gallery, loop):
    out = cli("detect", gallery("a.png") / "a.png", "--maps", "maps", "--ridges")[1]
    result = fpcore.detect(loop, ridges=True)
    assert (
        json.loads(out)["prints"][0]["ridge_counts"]
        == result.to_dict()["prints"][0]["ridge_counts"]
    )
    mask, orientation, period, quality = (
        np.asarray(Image.open(f"maps/a.png.{kind}.png"))
        for kind in ("ridges", "orientation", "period", "quality")
    )
    ridges = result.ridges
    np.testing.assert_array_equal(mask, ridges.mask * 255)
    apart = (orientation / 100 - np.nan_to_num(ridges.orientation) + 90) % 180 - 90
    assert np.abs(apart).max() < 0.006
    np.testing.assert_allclose(period / 100, np.nan_to_num(ridges.period), atol=0.006)
    np.testing.assert_allclose(quality / 255, ridges.quality, atol=0.002)


def test_a_picture_shows_the_maps_that_are_named(cli, gallery, loop):
    cli(
        "detect", gallery("a.png") / "a.png", "--draw", "out", "--show", "flow", "--show", "quality"
    )
    expected = fpcore.draw(loop, fpcore.detect(loop, ridges=True), ["flow", "quality"])
    with Image.open("out/a.png.points.png") as picture:
        np.testing.assert_array_equal(picture, expected)


@pytest.mark.parametrize(
    "options",
    [("--vectors", "--format", "iso"), ("--ridges", "--format", "csv"), ("--show", "flow")],
)
def test_an_option_that_would_do_nothing_is_refused(cli, options):
    assert cli("detect", "--sample", *options)[:2] == (2, "")


@pytest.fixture
def fingers(gallery, whorl):
    gallery("lab/images/a1.png", "lab/images/a2.png")
    gallery("lab/images/b.png", pixels=whorl)
    Path("lab/images.csv").write_text("image,finger\na1.png,a\na2.png,a\nb.png,b\n")


def test_evaluate_scores_and_plots_a_search(cli, fingers):
    pytest.importorskip("matplotlib")
    assert cli("evaluate", "lab", "--plot", "misses.txt")[:2] == (2, "")
    figures = json.loads(cli("evaluate", "lab", "--json", "--plot", "misses.svg")[1])
    assert figures == {
        "search": {"lab": {"pairs": 2, "visited": 0, "missed at 2": 0, "missed at 10": 0}}
    }
    assert "Mates missed" in Path("misses.svg").read_text()


def test_a_plot_without_its_extra_names_the_fix():
    code = """
        import sys
        sys.modules["matplotlib"], sys.stderr = None, sys.stdout
        from fpcore.cli import main
        main(["evaluate", "lab", "--plot", "misses.png"])
    """
    assert "pip install '.[plot]'" in in_new_process(code)


def test_a_model_folder_of_0_1_0_is_scored_on_a_folder_with_fingers(cli, fingers):
    model = Path(__file__).parents[1] / "promises/0.1.0/model"
    status, out, err = cli("evaluate", "lab", "--model", model, "--stability")
    assert (status, err, "stability in" in out) == (0, "", True)
