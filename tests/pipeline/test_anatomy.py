"""What the model says of a print that is only partly there, or of what is no fingertip."""

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.pipeline import roles
from fpcore.pipeline.candidates import Candidate
from fpcore.training.render import clutter
from fpcore.training.synthesis.fingers import joint, synthesise
from helpers import assert_same_points, at_dpi, degrees_apart, position


def test_a_whole_loop_is_a_fingertip_with_a_tight_bound_on_its_core(loop_result):
    (one,), (core,) = loop_result.prints, loop_result.cores
    assert (one.part, one.reference_source, one.centre) == ("fingertip", "core", (core.x, core.y))
    assert 0 < one.reference_radius == core.radius < 6
    assert abs(one.rotation) < 15 and 0 < one.rotation_margin < 30


def test_the_radius_is_in_the_callers_pixels(loop, loop_result):
    fine = fpcore.detect(at_dpi(loop, 1000), 1000).prints[0]
    assert fine.reference_radius == pytest.approx(
        2 * loop_result.prints[0].reference_radius, rel=0.2
    )


@pytest.mark.parametrize("quarters", range(4))
def test_rotation_is_counter_clockwise(loop, loop_result, quarters):
    turned = fpcore.detect(np.rot90(loop, quarters)).prints[0]
    assert degrees_apart(turned.rotation, loop_result.prints[0].rotation + 90 * quarters) < 12


def test_a_fingertips_end_tells_where_its_pattern_lies_and_that_this_is_a_guess(loop, loop_result):
    core = loop_result.cores[0]
    result = fpcore.detect(loop[: round(core.y) - 40], 500)
    (one,) = result.prints
    assert (one.pattern, one.reference_source, one.part) == (None, "estimate", "fingertip")
    assert one.centre[1] > result.height and abs(complex(*one.centre) - position(core)) < 40
    assert abs(position(one.reference) - position(core)) < one.reference_radius
    assert fpcore.standards.to_efs(result)["9.307"] == "UC"


def test_an_arch_names_its_reference_for_what_it_is():
    (one,) = fpcore.detect(synthesise("arch", True, np.random.default_rng(1001)).grey).prints
    assert (one.pattern, one.reference_source) == ("arch", "arch")
    assert one.reference_radius > 6


@pytest.mark.parametrize("seed", range(1001, 1005))
def test_a_lower_joint_is_no_fingertip(seed):
    (one,) = fpcore.detect(joint(np.random.default_rng(seed)).grey, vectors=True).prints
    assert (one.part, one.pattern, one.centre, one.vector) == ("other", None, None, None)


def stripes():
    y, x = np.indices((256, 256))
    return np.uint8(128 + 110 * np.sin((0.6 * x + 0.8 * y) * 2 * np.pi / 9.2))


@pytest.mark.xfail(reason="the mask holds 92% of them")
def test_perfectly_straight_ridges_are_ridges_all_over():
    assert fpcore.segment(stripes(), 500).mask.mean() > 0.95


def test_perfectly_straight_ridges_are_a_print_with_no_pattern():
    (one,) = fpcore.detect(stripes(), 500).prints
    assert one.pattern is None


@pytest.mark.parametrize("light", [False, True])
def test_binarised_ridges_have_a_high_quality(loop, light):
    (one,) = fpcore.detect((loop > 140) ^ light).prints
    assert (one.pattern, one.quality > 0.7) == ("left_loop", True)


def test_level_lines_and_knots_are_not_whorls():
    drawn = (
        1 - clutter.contours((400, 400), np.random.default_rng(seed)) for seed in range(1001, 1013)
    )
    assert [fpcore.detect(image).points for image in drawn] == [()] * 12


@pytest.mark.parametrize("gap", [0, 600])
def test_a_clear_but_faint_print_is_kept_beside_a_bold_one(loop, gap):
    faint = np.uint8(loop.max() - (loop.max() - loop) * (20 / np.ptp(loop)))
    result = fpcore.detect(np.hstack([faint, np.pad(loop, ((0, 0), (gap, 0)), "edge")]))
    assert [len(one.cores) for one in result.prints] == [1, 1]


def test_a_small_second_print_is_kept(loop, latent):
    scene = np.pad(latent, ((0, 0), (0, 200)), "symmetric").copy()
    scene[:, 512:] = np.median(latent)
    scene[60:160, 570:670] = scene[60:160, 570:670] * (0.5 + loop[100:200, 110:210] / 510)
    area = fpcore.segment(scene)
    assert area.mask[60:160, 570:670].mean() > 0.8
    assert all(0.5 <= region.confidence <= 1 for region in area.regions)


def test_a_score_does_not_depend_on_the_threshold(composed_folder):
    loose, strict, compared = fpcore.Detector(threshold=0.1), fpcore.Detector(threshold=0.6), 0
    for path in (composed_folder / "images").iterdir():
        scores = {(p.x, p.y): p.score for p in loose.detect(path).points}
        for point in strict.detect(path).points:
            assert scores[point.x, point.y] == point.score >= 0.6
            compared += 1
    assert compared > 3


@pytest.mark.parametrize("down", [1j, -1, (1 - 1j) / 2**0.5])
def test_roles_are_on_the_finger(down):
    def made(kind, at, direction=0):
        return Candidate(kind, at * down / 1j, 1, 0.5, direction * down / 1j)

    whorl = [
        made("core", 30j, -1j),
        made("core", 0, 1j),
        made("delta", 90 + 90j),
        made("delta", -90 + 90j),
    ]
    assert dict(roles.assign(whorl, down)) == dict(
        zip(whorl, ("lower", "upper", "right", "left"), strict=True)
    )
    assert dict(roles.assign(whorl[1:3], down))[whorl[2]] == "right"
    assert roles.assign(whorl[2:3], down) == []
    assert roles.assign(whorl[2:3], down, 0j, "right_loop") == [(whorl[2], "left")]


def test_a_dithered_scan_gives_the_points_of_a_grey_one(loop, loop_result):
    paler = Image.fromarray(90 + loop // 2 + loop // 8)
    assert_same_points(fpcore.detect(paler.convert("1")).points, loop_result.points, px=5)
