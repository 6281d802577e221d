import dataclasses
import io
import json
import pickle

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw, ImageSequence
from scipy import ndimage

import fpcore
from fpcore.pipeline import parameters, tiling
from fpcore.pipeline.candidates import Candidate
from fpcore.pipeline.coordinates import degrees, direction
from fpcore.training.synthesis.fingers import synthesise
from fpcore.training.synthesis.ridges import grow
from helpers import assert_same_points, degrees_apart, encoded, position


@pytest.mark.parametrize("pattern", ["left_loop", "right_loop", "whorl", "arch"])
@pytest.mark.parametrize("seed", [1001, 1002])
def test_a_synthetic_print_gives_its_own_points_roles_and_pattern(pattern, seed):
    master = synthesise(pattern, True, np.random.default_rng(seed))
    result = fpcore.detect(master.grey)
    assert result.pattern == pattern
    assert sorted(p.role for p in result.points) == sorted(m.role for m in master.marks)
    for mark in master.marks:
        point = next(p for p in result.points if p.role == mark.role)
        assert abs(position(point) - mark.at) < 10
        found = point.arms or [point.angle]
        for heading in mark.directions:
            assert min(degrees_apart(angle, degrees(heading)) for angle in found) < 20


def test_an_upright_left_loop_opens_down_and_to_the_left(loop_result):
    (core,), (delta,) = loop_result.cores, loop_result.deltas
    assert 220 < core.angle < 275
    assert (core.role, core.arms, delta.role, delta.angle) == ("upper", None, "right", None)
    up, left, right = delta.arms
    assert 45 < up < 135 < left < 270 < right + 360 * (right < 45)


@pytest.mark.parametrize("angle", [30, 90, 145, 180, 260])
def test_turning_a_print_turns_its_points_and_keeps_their_roles(whorl, angle):
    turned = Image.fromarray(whorl).rotate(
        angle, Image.Resampling.BICUBIC, fillcolor=int(whorl[0, 0])
    )
    before, after, centre = fpcore.detect(whorl), fpcore.detect(turned), 255.5 + 255.5j
    assert len(after.points) == 4
    for point in before.points:
        twin = next(p for p in after.points if p.role == point.role)
        assert abs(position(twin) - centre - (position(point) - centre) * direction(angle)) < 6
        assert point.angle is None or degrees_apart(twin.angle, point.angle + angle) < 12
    assert degrees_apart(after.reference.angle, before.reference.angle + angle) < 15


def test_light_ridges_give_the_same_points(loop, loop_result):
    assert_same_points(fpcore.detect(255 - loop).points, loop_result.points, px=3)


def test_a_mirrored_loop_changes_side(loop, loop_result):
    mirrored = fpcore.detect(loop[:, ::-1])
    assert (loop_result.pattern, mirrored.pattern) == ("left_loop", "right_loop")
    assert mirrored.deltas[0].role == "left"


def test_a_loop_is_classed_without_its_delta(loop, loop_result):
    delta = loop_result.deltas[0]
    result = fpcore.detect(loop[: round(delta.y) - 15])
    assert (result.pattern, result.deltas) == ("left_loop", ())


@pytest.mark.parametrize("seed", range(20))
def test_two_cores_of_a_tight_whorl_stay_two(seed):
    gap, (y, x) = (3, 8, 14)[seed % 3], np.indices((300, 300)) - 150.0
    rings = np.hypot(x, np.maximum(abs(y) - gap / 2, 0))
    rng = np.random.default_rng(seed)
    flow = -np.exp(1j * (np.angle(x + 1j * (y - gap / 2)) + np.angle(x + 1j * (y + gap / 2))))
    result = fpcore.detect(np.where(rings < 140, np.tanh(2 * grow(flow, 9, 0 * x, rng)), 1))
    assert sorted(core.role for core in result.cores) == ["lower", "upper"]
    assert degrees_apart(*(core.angle for core in result.cores)) > 135


def page_of_text():
    page = Image.new("L", (600, 500), 255)
    for line, size in enumerate([10, 12, 14, 18, 24, 30] * 3):
        ImageDraw.Draw(page).text(
            (5, 27 * line), "Exhibit 608: COOL ooze & good goods " * 3, 0, font_size=size
        )
    return np.asarray(page)


NO_PRINT = {
    "white": lambda: np.full((400, 400), 255, np.uint8),
    "black": lambda: np.zeros((400, 400), np.uint8),
    "noise": lambda: np.random.default_rng(0).integers(0, 256, (500, 500), np.uint8),
    "blurred noise": lambda: ndimage.gaussian_filter(
        np.random.default_rng(1).random((500, 500)), 2
    ),
    "text": page_of_text,
    **{
        name: getattr(skimage.data, name)
        for name in ("astronaut", "camera", "chelsea", "coffee", "coins", "page")
    },
}


@pytest.mark.parametrize("name", NO_PRINT)
def test_an_image_without_a_print_has_no_points(name):
    assert fpcore.detect(NO_PRINT[name]()).points == ()


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (3, 2), (31, 33)])
def test_tiny_images_are_valid_and_empty(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    result = fpcore.detect(image)
    assert (result.points, result.prints, result.pattern, result.reference) == ((), (), None, None)
    for method in ("network", "cascade"):
        assert fpcore.segment(image, method=method).mask.shape == shape


def test_a_small_crop_still_gives_its_core(loop, loop_result):
    left, top = round(loop_result.cores[0].x) - 48, round(loop_result.cores[0].y) - 48
    result = fpcore.detect(loop[top : top + 96, left : left + 96])
    assert_same_points(result.cores, loop_result.cores, 6, lambda at: at - complex(left, top))
    assert result.pattern is None


def test_results_are_immutable_readable_picklable_and_json(whorl):
    result = fpcore.detect(whorl)
    scores = [point.score for point in result.points]
    assert scores == sorted(scores, reverse=True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.points[0].x = 0
    assert pickle.loads(pickle.dumps(result)) == result
    assert "pattern='whorl'" in repr(result)
    plain = json.loads(result.to_json())
    assert plain == result.to_dict()
    assert (plain["pattern"], plain["points"][0]["x"]) == ("whorl", result.points[0].x)
    assert sum(plain["prints"][0]["pattern_probabilities"].values()) == pytest.approx(1, abs=1e-3)


def test_the_threshold_drops_weaker_points(whorl):
    grainy = (whorl + np.random.default_rng(0).normal(0, 150, whorl.shape)).clip(0, 255) / 255
    points = fpcore.detect(grainy).points
    between = (points[1].score + points[2].score) / 2
    assert_same_points(fpcore.Detector(threshold=between).detect(grainy).points, points[:2], 0.01)


def test_every_print_of_a_crowded_card_gets_its_points(whorl):
    result = fpcore.detect(np.tile(np.pad(whorl, 16, "edge"), (3, 5)))
    assert [(len(p.cores), len(p.deltas), p.pattern) for p in result.prints] == [
        (2, 2, "whorl")
    ] * 15


def test_prints_that_touch_are_told_apart(loop):
    result = fpcore.detect(np.hstack([loop[:, :-50], loop[:, 50:-50], loop[:, 50:]]))
    assert [len(one.cores) for one in result.prints] == [1, 1, 1]


def test_a_print_rolled_from_nail_to_nail_stays_one(whorl):
    wide = np.pad(np.asarray(Image.fromarray(whorl).resize((700, 560))), 60, "edge")
    assert [len(one.points) for one in fpcore.detect(wide, 500).prints] == [4]


def test_two_touching_arches_are_two_prints():
    a, b = (synthesise("arch", False, np.random.default_rng(seed)).grey for seed in (1001, 1002))
    result = fpcore.detect(
        np.minimum(*(np.pad(g, ((0, 0), pad), "edge") for g, pad in ((a, (0, 265)), (b, (265, 0)))))
    )
    assert [one.pattern for one in result.prints] == ["arch", "arch"]
    assert sorted(one.reference.x < 292 for one in result.prints) == [False, True]


@pytest.mark.parametrize("seed", range(1001, 1005))
@pytest.mark.parametrize("angle", [40, 130, 250])
def test_the_reference_of_a_turned_arch_stays_on_the_same_spot(seed, angle):
    arch = Image.fromarray(synthesise("arch", True, np.random.default_rng(seed)).grey)
    turned = arch.rotate(angle, Image.Resampling.BICUBIC, fillcolor=245)
    before, after, middle = (
        fpcore.detect(arch).reference,
        fpcore.detect(turned).reference,
        255.5 + 255.5j,
    )
    assert abs(position(after) - middle - (position(before) - middle) * direction(angle)) < 15
    assert degrees_apart(after.angle, before.angle + angle) < 15


def test_a_fingertip_alone_has_no_pattern(loop, loop_result):
    result = fpcore.detect(loop[: round(loop_result.cores[0].y) - 60])
    assert (len(result.prints), result.pattern) == (1, None)


def test_one_array_is_no_batch_but_a_stack_of_them_is(loop, loop_result):
    detector = fpcore.Detector()
    for one in (loop, np.dstack([loop] * 3), Image.fromarray(loop), bytearray(b"file")):
        with pytest.raises(fpcore.InputError, match="pass a list"):
            detector.detect_many(one)
    assert list(detector.detect_many(np.stack([loop, loop]))) == [loop_result] * 2


def test_frames_and_scans_that_share_their_pixels_each_get_their_own_result(loop):
    frames = [np.roll(loop, shift, axis=0) for shift in range(0, 60, 10)]
    wanted, detector = [fpcore.detect(frame).points for frame in frames], fpcore.Detector()
    first, *others = map(Image.fromarray, frames)
    tiff, buffer = encoded(first, "TIFF", save_all=True, append_images=others), loop.copy()
    scans = (np.copyto(buffer, frame) or fpcore.Scan(buffer) for frame in frames)
    for images in (ImageSequence.Iterator(Image.open(io.BytesIO(tiff))), scans):
        assert [result.points for result in detector.detect_many(images, jobs=2)] == wanted


def test_tiles_leave_no_seam(whorl, monkeypatch):
    card = np.tile(whorl, (2, 3))[100:, 37:]
    whole, whole_area = fpcore.detect(card), fpcore.segment(card)
    monkeypatch.setattr(tiling, "MAX_TILE_PX", 736)
    assert len(list(tiling.tiles(card))) > 12
    assert_same_points(fpcore.detect(card).points, whole.points, px=0.05)
    # A rounding in eight bits may fall the other way.
    np.testing.assert_allclose(fpcore.segment(card).probability, whole_area.probability, atol=0.06)


def test_each_print_has_its_own_quota_of_proposals(whorl, monkeypatch):
    monkeypatch.setattr(parameters, "PROPOSALS_PER_PRINT", 1)
    result = fpcore.detect(np.tile(np.pad(whorl, 16, "edge"), (1, 3)))
    assert [len(one.points) for one in result.prints] == [1, 1, 1]


@pytest.mark.parametrize("angles", [(90, 210, 330), (95, 221, 335), (10, 80, 200), (100, 190, 355)])
def test_arms_come_back_from_their_sum_and_product(angles):
    arms = [direction(angle) for angle in angles]
    delta = Candidate("delta", 0, 1, 0.5, 0, sum(arms), np.prod(arms))
    assert sorted(map(degrees, delta.arms())) == pytest.approx(angles, abs=0.5)
