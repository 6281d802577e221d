"""What the backbone is given to read, and what it is spared."""

from itertools import combinations

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.inference.model import SHIPPED, Model
from fpcore.inference.networks import Networks
from fpcore.pipeline import parts, windows
from fpcore.pipeline.glance import Glance
from helpers import assert_same_points, at_dpi


@pytest.fixture(scope="module")
def glance():
    model = Model.open(SHIPPED)
    glance = Glance(model, Networks(model, "cpu", 1))
    return lambda pixels, dpi=None: glance(fpcore.Scan(pixels), dpi)


def times_read(pixels, sight):
    """For each pixel of a 500 dpi image, how many windows show it unchanged."""
    count = np.zeros(pixels.shape, int)
    for grey, frame in parts.cut(fpcore.Scan(pixels), sight.frames):
        left, top, right, bottom = frame.bounds
        count[top:bottom, left:right] += grey == pixels[top:bottom, left:right]
    return count


def cost(sight):
    return sum((f.bounds[2] - f.bounds[0]) * (f.bounds[3] - f.bounds[1]) for f in sight.frames)


def noisy(shape, mean, deviation):
    return np.random.default_rng(0).normal(mean, deviation, shape).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def hand(loop):
    """Three long, slanted fingers, whose boxes overlap."""
    # The filler has no points: of three equally sure deltas, any two could be the print's.
    finger = np.vstack([loop[:400], np.tile(loop[360:400], (5, 1)), loop[200:]])
    finger = np.pad(finger, ((0, 0), (50, 50)), "edge")
    upright = Image.fromarray(np.tile(finger, 3))
    return np.asarray(upright.rotate(14, Image.Resampling.BICUBIC, True, fillcolor=int(loop[0, 0])))


@pytest.mark.parametrize("dpi", [None, 500])
def test_a_page_costs_no_more_than_its_print_and_moves_nothing(glance, loop, loop_result, dpi):
    page = noisy((3000, 2000), loop[0, 0], 3)
    page[320 : 320 + len(loop), 640 : 640 + loop.shape[1]] = loop
    page[5, 5] = 0
    assert cost(glance(page, dpi)) < 1.5 * loop.size
    found = fpcore.detect(page, dpi).points
    assert_same_points(found, loop_result.points, 1, lambda at: at + 640 + 320j)


@pytest.mark.parametrize(("mean", "deviation"), [(0, 0), (255, 0), (240, 1), (200, 6), (90, 15)])
def test_an_empty_frame_has_no_window(glance, mean, deviation):
    sight = glance(noisy((500, 400), mean, deviation))
    assert (sight.frames, sight.whole.dpi, sight.dpi_source) == ([], 500, "default")


@pytest.mark.parametrize("levels", [6, 20])
@pytest.mark.parametrize("gap", [0, 1500])
def test_a_faint_print_beside_a_bold_one_is_read(glance, loop, levels, gap):
    faint = (loop.max() - (loop.max() - loop) * (levels / np.ptp(loop))).round().astype(np.uint8)
    bold = np.pad(loop, ((0, 0), (0, gap)), "edge")
    pair = np.hstack([bold, faint])
    assert times_read(pair, glance(pair))[np.hstack([bold, loop]) < 128].min() == 1


@pytest.mark.parametrize("corner", [(100, 110), (210, 130), (330, 90)])
def test_a_small_piece_is_read_alone_or_far_from_a_print(glance, loop, corner):
    piece = loop[corner[0] :, corner[1] :][:96, :96]
    assert [frame.bounds for frame in glance(piece).frames] == [(0, 0, 96, 96)]
    page = np.pad(loop, ((0, 400), (0, 700)), "edge")
    page[703:767, 805:869] = piece[:64, :64]
    assert times_read(page, glance(page))[703:767, 805:869].all()


@pytest.mark.parametrize("period", [7, 9, 12])
@pytest.mark.parametrize("angle", [0, 0.6, np.pi / 2])
def test_perfectly_straight_ridges_are_read(glance, period, angle):
    y, x = np.mgrid[:256, :256]
    wave = np.sin((x * np.cos(angle) + y * np.sin(angle)) * 2 * np.pi / period)
    assert cost(glance((128 + 90 * wave).astype(np.uint8), 500)) == wave.size


@pytest.mark.parametrize("dpi", [250, 500])
def test_a_dithered_print_is_read(glance, loop, dpi):
    dots = np.asarray(Image.fromarray(at_dpi(loop, dpi)).convert("1").convert("L"))
    assert cost(glance(dots, dpi)) > 0.8 * loop.size


def test_all_of_a_latent_is_read(glance, latent, monkeypatch):
    read = times_read(latent, glance(latent))
    monkeypatch.setattr(windows.limits, "ALWAYS_READ_PX", latent.size)
    assert read[fpcore.segment(latent).mask].mean() > 0.995


def test_slanted_fingers_have_a_window_each_and_show_once(glance, hand):
    sight = glance(hand)
    assert len(sight.frames) == 3
    assert all(isinstance(frame, parts.SharedFrame) for frame in sight.frames)
    assert set(times_read(hand, sight)[hand < 100]) == {1}


@pytest.mark.parametrize("dpi", [500, 700])
def test_overlapping_windows_give_the_whole_images_answer(hand, dpi, monkeypatch):
    pixels = np.dstack([at_dpi(hand, dpi)] * 3)
    result, mask = fpcore.detect(pixels, dpi), fpcore.segment(pixels, dpi).mask
    monkeypatch.setattr(windows.limits, "ALWAYS_READ_PX", hand.size * 2)
    assert_same_points(result.points, fpcore.detect(pixels, dpi).points, 1)
    assert (mask != fpcore.segment(pixels, dpi).mask).mean() < 0.005


def test_a_print_crossed_by_a_stroke_stays_in_one_window(glance, loop):
    page = np.pad(loop, 400, "edge")
    page[640:680] = 0
    assert len(glance(page).frames) == 1


@pytest.mark.parametrize("seed", range(5))
def test_every_box_is_in_one_group_and_no_group_holds_another(seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(0, 3000, (60, 2))
    boxes = np.hstack([starts, starts + rng.integers(32, 700, (60, 2))])
    groups = windows.grouped([tuple(box) for box in boxes.tolist()])
    assert sorted(index for _, members in groups for index in members) == list(range(60))
    for box, members in groups:
        assert box == (*boxes[members, :2].min(0), *boxes[members, 2:].max(0))
    for (a, _), (b, _) in combinations(groups, 2):
        assert (*np.minimum(a, b)[:2], *np.maximum(a, b)[2:]) not in (a, b)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40000), (40000, 1), (3, 7000), (129, 129)])
@pytest.mark.parametrize("dpi", [None, 100, 700, 10000, (200, 3000)])
def test_windows_lie_within_an_image_of_any_shape(glance, loop, shape, dpi):
    sight = glance(np.resize(loop[200:329, 100:229], shape), dpi)
    width, height = sight.whole.working_size
    bounds = np.array([frame.bounds for frame in sight.frames]).reshape(-1, 2, 2)
    assert ((bounds >= 0) & (bounds <= (width, height))).all()
    assert (bounds[:, 0] < bounds[:, 1]).all()
