"""Each measure on answers that are set beforehand, so that its figures can be worked out."""

import math
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from fpcore import Box, Point, Print, Reference, Result, Scan, evaluation
from fpcore.datasets.fingertips import Fingertip
from fpcore.datasets.labels import Label, LabelledImage
from fpcore.datasets.warps import Warp
from fpcore.evaluation import masks, search

SIDE = 400
SQUARE = ((-1, -1), (1, -1), (1, 1), (-1, 1))


def answer(x=100, y=200, angle=270, pattern="whorl", dpi_y=500, **fields):
    core = Point("core", x, y, 1, "upper", angle)
    one = Print((core,), pattern, Reference(x, y, angle), 1, Box(0, 0, 9, 9), (), (0.2,) * 5)
    return Result((core,), (replace(one, **fields),), SIDE, SIDE, 500, "default", "set", dpi_y)


NOTHING = replace(answer(), points=(), prints=())


@pytest.fixture
def score(tmp_path):
    """Takes (labels, answer) for each image, and tells the images apart by their grey."""
    (tmp_path / "images").mkdir()

    def run(cases, on_fragments=lambda _: NOTHING, slap=None, **options):
        images = []
        for i, (labels, _) in enumerate(cases):
            Image.fromarray(np.uint8([[i, 255]] * SIDE).repeat(SIDE // 2, 1)).save(
                tmp_path / f"images/{i}.png"
            )
            images.append(LabelledImage(tmp_path, f"{i}.png", 500, **labels))

        def detect(image, dpi, **_):
            return cases[image.pixels[0, 0]][1] if isinstance(image, Scan) else on_fragments(image)

        return evaluation.score(SimpleNamespace(detect=detect, slap=slap), images, **options)

    return run


def impression(shift, label_error=0):
    """Its core lies at (100, 200) on the finger."""
    core = Label("core", 100 + shift + label_error, 200)
    return {"finger": "f", "points": (core,), "warp": Warp.similarity(1, -shift)}


def test_repeatability_compares_detections_on_the_finger(score):
    figures = score(
        [
            (impression(0), answer(x=120)),
            (impression(50, label_error=2), answer(x=173)),
            (impression(-30), answer(x=98)),
            (impression(0), answer(x=300)),
        ]
    )
    assert figures["points"]["errors"] == 200
    assert figures["repeatability"] == pytest.approx(
        {"pairs": 6, "within 4 px": 100 / 6, "within 10 px": 50, "false": 25}
    )


def test_alignment_needs_the_same_spot_and_direction(score):
    sideways = {"finger": "f", "warp": Warp.similarity(1j, 300 + 100j)}
    figures = score(
        [
            (impression(0), answer()),
            (sideways, answer(x=110, angle=10)),
            (impression(0), answer(angle=250)),
            (impression(0), NOTHING),
        ]
    )
    assert figures["alignment"] == pytest.approx({"pairs": 6, "aligned": 100 / 6})


def test_bounds_add_the_radii_in_quadrature(score):
    figures = score(
        [
            (impression(0), answer(reference_radius=3, reference_source="core")),
            (impression(0), answer(x=104.9, reference_radius=4, reference_source="core")),
            (impression(0), answer(x=94.9, reference_radius=4, reference_source="arch")),
        ]
    )
    assert figures["bounds"] == {"pairs": 3, "held, cores": 100, "held, others": 0, "median px": 4}


def test_either_class_is_accepted_and_no_answer_is_wrong(score):
    figures = score(
        [
            ({"pattern": "left_loop", "second": "whorl"}, answer()),
            ({"pattern": "left_loop", "second": "arch"}, answer(pattern="tented_arch")),
            ({"pattern": "left_loop"}, answer()),
            ({"pattern": "left_loop"}, answer(pattern=None)),
        ]
    )
    assert (figures["patterns"]["four classes"], figures["patterns"]["five classes"]) == (50, 25)


def test_pieces_and_tips(score):
    said = {160: None, 192: "whorl", 256: "left_loop", SIDE: "tented_arch"}
    cases = [({"pattern": "whorl", "points": (Label("core", 9, y),)}, answer()) for y in (120, 200)]
    figures = score(cases, lambda part: answer(pattern=said[len(part)]), extras=["fragments"])
    assert figures["pieces"] == pytest.approx({"pieces": 6, "named": 200 / 3, "wrong": 50})
    assert figures["tips"] == {"tips": 1, "called arch": 100}


def test_distances_follow_each_axis_resolution(score):
    labels = {"points": (Label("core", 100, 200),)}
    figures = score([(labels, answer(y=218, dpi_y=1000)), (labels, answer(x=111, dpi_y=1000))])
    assert (figures["points"]["core found"], figures["points"]["mean px"]) == (50, 9)


def test_an_image_without_ridges_does_not_count_as_nothing_missed():
    half, blank = np.uint8([255, 255, 0, 0]), np.zeros(4, np.uint8)
    total = Counter(masks.tally(blank, blank > 0))
    assert math.isnan(masks.summary(total)["MDR"])
    total.update(masks.tally(half, np.array([True, False, False, False])))
    assert masks.summary(total)["MDR"] == 50


def test_patches_found_and_false_regions():
    truth, mask = np.zeros((100, 400), np.uint8), np.zeros((100, 400), bool)
    truth[:80, :80] = truth[:80, 100:180] = truth[:20, 200:220] = 255
    truth[:, 300:340] = 128
    mask[:40, :80] = mask[:39, 100:180] = mask[:, 300:340] = mask[:9, 380:] = True
    assert masks.patches(truth, mask, 500, 500) == {"patches": 2, "found": 1, "false": 1}
    assert masks.patches(truth, mask, 500, 1000)["patches"] == 0


def test_a_search_visits_the_other_fingers_that_score_as_well(score):
    def finger(name, degrees):
        vector = np.float32([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
        return {"finger": name}, answer(vector=vector)

    cases = [finger("a", 0), finger("a", 30), finger("b", 40), finger("c", 125), finger("", 1)]
    figures = score([*cases, ({"finger": "c"}, NOTHING)])
    # a's mates come after none and one of three others; c's after one and all of them.
    assert figures["search"] == pytest.approx(
        {"pairs": 4, "visited": 100 * 5 / 12, "missed at 2": 75, "missed at 10": 75}
    )


def test_the_plot_steps_down_at_each_mate():
    pytest.importorskip("matplotlib")
    from fpcore.evaluation import plot

    shares = [0, 0, 2, 50]
    (line,) = plot.curves({"a": shares}).axes[0].lines
    assert line.get_xydata().tolist() == [[0.01, 50], [2, 25], [50, 0], [100, 0]]
    assert search.summary(shares)["missed at 2"] == 25


@pytest.mark.parametrize(("half_height", "boxed"), [(30, 0), (100, 100), (198, 0)])
def test_a_box_must_reach_both_ends_and_stop_near_them(score, half_height, boxed):
    def slap(view, dpi, hand=None):
        middle = complex(*view.shape[::-1]) / 2
        corners = [middle + complex(70 * x, half_height * y) for x, y in SQUARE]
        box = [(at.real, at.imag) for at in corners]
        positions = (3, 5) if hand == "right" else (8,)
        fingers = [SimpleNamespace(position=position, corners=box) for position in positions]
        return SimpleNamespace(hand="right", fingers=fingers)

    labels = {"fingertips": (Fingertip(3, 200 + 100j, 200 + 300j),)}
    figures = score([(labels, NOTHING)], slap=slap)["slaps"]
    assert figures == {"fingers": 4, "boxed": boxed, "extra": 2, "hand told": 50}
