from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.results import Finger, Slap
from fpcore.training.synthesis.fingers import synthesise
from helpers import assert_same_points, at_dpi, degrees_apart, position


def turned(pixels, angle):
    return np.asarray(
        Image.fromarray(pixels).rotate(
            angle, Image.Resampling.BICUBIC, True, fillcolor=int(pixels[0, 0])
        )
    )


@pytest.mark.parametrize(("angle", "dpi"), [(0, 500), (70, 500), (200, 1000), (310, 400)])
def test_an_aligned_print_has_its_reference_in_the_middle_pointing_down(loop, angle, dpi):
    image = at_dpi(turned(loop, angle), dpi)
    result = fpcore.detect(image, dpi)
    aligned, transform = fpcore.align(image, result)
    assert transform.apply(result.reference) == pytest.approx([255.5, 255.5, 270])
    again = fpcore.detect(aligned)
    assert abs(position(again.reference) - (255.5 + 255.5j)) < 5
    assert degrees_apart(again.reference.angle, 270) < 8
    assert transform.apply([position(result.deltas[0]).real, result.deltas[0].y]) == pytest.approx(
        [again.deltas[0].x, again.deltas[0].y], abs=5
    )


def at_resolutions(pixels, across, down):
    size = round(pixels.shape[1] * across / 500), round(pixels.shape[0] * down / 500)
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS))


@pytest.mark.parametrize("dpi", [(600, 1200), (1000, 500)])
def test_unequal_resolutions_align_to_the_same_picture(loop, dpi):
    square = turned(loop, 40)
    image = at_resolutions(square, *dpi)
    result = fpcore.detect(image, dpi)
    aligned, transform = fpcore.align(image, result)
    assert transform.apply(result.reference) == pytest.approx([255.5, 255.5, 270])
    expected = fpcore.detect(fpcore.align(square, fpcore.detect(square, 500)).image, 500)
    assert_same_points(fpcore.detect(aligned, 500).points, expected.points, px=6)
    (delta,) = result.deltas
    arms = transform.apply([(delta.x, delta.y, arm) for arm in delta.arms])[:, 2]
    assert max(map(degrees_apart, arms, expected.deltas[0].arms)) < 10


@pytest.mark.parametrize("dpi", [(500, 500), (1000, 1000), (1600, 1600), (600, 1200)])
def test_the_transform_moves_points_exactly_as_it_moves_pixels(loop, dpi):
    image = at_resolutions(turned(loop, 30), *dpi)
    result = fpcore.detect(image, dpi)
    y, x = np.indices(image.shape)
    spot = np.array([0.4 * image.shape[1], 0.6 * image.shape[0]])
    dot = 255 * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / (max(dpi) / 100) ** 2)
    aligned, transform = fpcore.align(dot, result)
    centre = [np.average(axis, weights=aligned) for axis in np.indices(aligned.shape)[::-1]]
    assert centre == pytest.approx(transform.apply(spot), abs=0.1)
    assert transform.inverse.apply(transform.apply([[*spot, 10]]))[0] == pytest.approx([*spot, 10])


def test_arches_have_references_that_follow_the_finger():
    moved, turns = [], []
    for seed in range(1000, 1012):
        arch = synthesise("arch", seed % 2 == 0, np.random.default_rng(seed)).grey
        upright, sideways = fpcore.detect(arch), fpcore.detect(np.rot90(arch))
        assert upright.points == ()
        x, y, angle = upright.reference
        moved.append(abs(position(sideways.reference) - complex(y, arch.shape[1] - 1 - x)))
        turns.append(
            [degrees_apart(angle, 270), degrees_apart(sideways.reference.angle, angle + 90)]
        )
    assert np.median(moved) < 12
    assert np.median(turns, axis=0).max() < 8


def test_a_loop_cut_off_at_its_core_keeps_its_reference(loop, loop_result):
    result = fpcore.detect(loop[: round(loop_result.reference.y) - 4])
    assert result.cores == ()
    assert abs(position(result.reference) - position(loop_result.reference)) < 15


def test_align_and_draw_refuse_what_does_not_belong_together(loop, whorl, loop_result):
    for call in (fpcore.align, fpcore.draw):
        with pytest.raises(fpcore.InputError, match="image that the result came from"):
            call(whorl, loop_result)
    with pytest.raises(fpcore.InputError, match="no print"):
        fpcore.align(loop * 0, fpcore.detect(loop * 0))
    with pytest.raises(fpcore.InputError, match=r"result\.prints"):
        fpcore.align(loop, loop_result, fpcore.detect(whorl).prints[0])


@pytest.mark.parametrize("dpi", [250, 500, 2000])
def test_a_core_is_drawn_with_its_direction_at_any_size(loop, dpi):
    image = at_dpi(loop, dpi)
    result = fpcore.detect(image, dpi)
    red, green, blue = np.asarray(fpcore.draw(image, result), int).transpose(2, 0, 1)
    ys, xs = np.nonzero((red > 200) & (green < 80) & (blue < 30))
    core = result.cores[0]
    from_core = xs - core.x - 1j * (ys - core.y)
    tip = from_core[np.argmax(abs(from_core))]
    assert abs(tip) > 0.05 * dpi
    assert degrees_apart(np.angle(tip, deg=True), core.angle) < 10


def test_an_area_is_drawn_as_a_tint_over_its_mask(latent):
    area = fpcore.segment(latent)
    picture = np.asarray(fpcore.draw(latent, area), int)
    assert ((picture[..., 0] > picture[..., 2]) == area.mask).mean() > 0.98


def slap_with(result, *corners):
    return Slap("right", "image", False, (Finger(3, corners, result.prints[0]),), result)


@pytest.mark.parametrize("down", [1, 2])
def test_a_finger_is_cropped_upright(loop, loop_result, down):
    sideways = np.rot90(loop).repeat(down, axis=0)  # its tip points left
    result = replace(loop_result, width=512, height=320 * down, dpi=500, dpi_y=500 * down)
    box = [(40, 300), (40, 60), (400, 60), (400, 300)]
    slap = slap_with(result, *((x - 0.5, y * down - 0.5) for x, y in box))
    crop, transform = fpcore.align(sideways, slap, slap.fingers[0])
    assert np.abs(crop - loop[40:400, 20:260].astype(int)).max() <= 1
    assert transform.apply(slap.fingers[0].corners[2]) == pytest.approx([239.5, 359.5])
    square = fpcore.align(sideways, slap, slap.fingers[0], 100).image
    assert np.abs(square - loop[170:270, 90:190].astype(int)).max() <= 1


def test_a_slap_is_drawn_with_its_boxes_and_positions(loop, loop_result):
    slap = slap_with(loop_result, (50, 40), (250, 40), (250, 400), (50, 400))
    picture = np.asarray(fpcore.draw(loop, slap))
    assert (picture[400, 60:240] == (0, 158, 115)).all()
    other = replace(slap, fingers=(replace(slap.fingers[0], position=4),))
    ys, xs = np.nonzero((picture != np.asarray(fpcore.draw(loop, other))).any(axis=2))
    assert 50 < xs.min() < xs.max() < 70 and 40 < ys.min() < ys.max() < 70


def test_flow_is_drawn_along_the_ridges(loop):
    result = fpcore.detect(loop, ridges=True)
    plain, shown = (np.asarray(fpcore.draw(loop, result, show)) for show in ((), ["flow"]))
    strokes, apart = (plain != shown).any(axis=2), []
    for top, left in np.ndindex(loop.shape[0] // 16, loop.shape[1] // 16):
        ys, xs = np.nonzero(strokes[16 * top :, 16 * left :][:16, :16])
        if len(ys) > 16:
            steps = xs - xs.mean() - 1j * (ys - ys.mean())
            angle = result.ridges.orientation[16 * top + 8, 16 * left + 8]
            apart.append(degrees_apart(np.angle(np.sum(steps**2), deg=True), 2 * angle) / 2)
    assert len(apart) > 100 and np.percentile(apart, 90) < 8


def test_quality_is_drawn_from_red_to_blue(latent):
    result = fpcore.detect(latent, ridges=True)
    paper, ridges = np.full_like(latent, 200), result.ridges
    paper[0, 0] = 0
    bare = replace(result, points=(), prints=())
    red, _, blue = np.asarray(fpcore.draw(paper, bare, ["quality"]), int).transpose(2, 0, 1)
    assert (red == blue)[~ridges.mask].all()
    assert np.corrcoef(blue[ridges.mask], ridges.quality[ridges.mask])[0, 1] > 0.9


def test_maps_are_drawn_only_from_a_result_that_has_them(loop, loop_result):
    for show, message in ((["flow"], "ridges=True"), (["period"], "'flow', 'quality'")):
        with pytest.raises(fpcore.InputError, match=message):
            fpcore.draw(loop, loop_result, show)
