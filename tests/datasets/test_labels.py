import itertools
import math

import numpy as np
import pytest
from PIL import Image

from fpcore import InputError, Point
from fpcore.datasets.labels import Label, read_folder
from fpcore.evaluation import points

CLEAN = "image,kind,x,y,angle,scored\na.png,core,10.5,20,270,1\na.png,delta,30,40.25,,0\n"
EXPECTED = (Label("core", 10.5, 20, 270), Label("delta", 30, 40.25, None, False))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    Image.new("L", (8, 8)).save(tmp_path / "images/a.png")
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n") + ",,,\n\n",
        "sep=,\nMarked in March\n\n" + CLEAN,
        CLEAN.replace("image,kind,x,y", "Image,Kind,X,Y").replace("core", "Core"),
        CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
    ],
)
def test_labels_read_as_spreadsheets_save_them(folder, text):
    (folder / "points.csv").write_bytes(text.encode())
    assert read_folder(folder)[0].points == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("kind", "type").encode(), "header line"),
        (CLEAN.replace("angle", "x").encode(), "two columns named x"),
        (CLEAN.replace("delta", "loop").encode(), "line 3: kind is 'loop'"),
        (CLEAN.replace("10.5", "nan").encode(), "line 2: x is 'nan'"),
        (CLEAN.replace("10.5", "").encode(), "line 2: x is ''"),
        (CLEAN.replace("10.5", '"1,050"').encode(), "thousands"),
        (CLEAN.replace("10.5", "10,5").encode(), "more cells than columns"),
        (CLEAN.replace("a.png,delta", "b.png,delta").encode(), "'b.png'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_label_file_is_refused_with_its_line(folder, content, message):
    (folder / "points.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_folder(folder)


@pytest.mark.parametrize("ridge", [np.uint8(255), np.uint8(1), True, np.uint16(65535)])
def test_masks_read_at_any_depth(folder, ridge):
    (folder / "masks").mkdir()
    Image.fromarray(np.eye(8, dtype=bool) * ridge).save(folder / "masks/a.png")
    np.testing.assert_array_equal(read_folder(folder)[0].mask((8, 8)), np.eye(8) * 255)


def test_a_mask_of_the_wrong_size_or_colour_is_refused(folder):
    (folder / "masks").mkdir()
    Image.fromarray(np.eye(8, dtype=np.uint8)[..., None] * np.uint8([255, 0, 0])).save(
        folder / "masks/a.png"
    )
    for shape, message in (((9, 8), "shape"), ((8, 8), "paint ridge area white")):
        with pytest.raises(InputError, match=message):
            read_folder(folder)[0].mask(shape)


@pytest.mark.parametrize("seed", range(30))
def test_pairing_is_the_best_of_all_pairings(seed):
    spots = np.random.default_rng(seed).uniform(0, 25, (2, 4, 2)).tolist()
    options = (
        [d for a, b in zip(spots[0], order, strict=True) if (d := math.dist(a, b)) <= 10]
        for order in itertools.permutations(spots[1])
    )
    best = min(options, key=lambda distances: (-len(distances), sum(distances)))
    found = [Point("core", *at, 1, "upper") for at in spots[1]]
    got = points.pairs([Label("core", *at) for at in spots[0]], found, 10)
    assert (len(got), sum(got.values())) == pytest.approx((len(best), sum(best)))


def test_hits_misses_false_points_and_excused_ones():
    labels = [
        Label("core", 0, 0, 350),
        Label("core", 200, 0, 90),
        Label("delta", 0, 200, scored=False),
    ]
    found = [
        Point("core", 18, 0, 1, "upper", 5),
        Point("core", 200, 0, 1, "lower", 115),
        Point("delta", 30, 200, 1, "left"),
    ]
    figures = points.summary(points.tally(labels, found, dpi=1000))
    assert [figures[name] for name in ("core found", "core false", "mean px", "errors")] == [
        50,
        50,
        9,
        100,
    ]
