import json
import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw

import fpcore
from helpers import at_dpi

methods = pytest.mark.parametrize("method", ["network", "cascade"])


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@methods
def test_a_live_scan_is_ridge_where_it_is_inked(loop, method):
    area = fpcore.segment(loop, method=method)
    (region,) = area.regions
    assert area.mask[loop < 100].mean() > 0.97
    assert not area.mask[:30].any()
    assert region.area == pytest.approx(area.mask.sum(), rel=0.01)
    assert region.box == pytest.approx(Image.fromarray(area.mask).getbbox(), abs=2)
    drawn = Image.new("1", loop.shape[::-1])
    ImageDraw.Draw(drawn).polygon(region.outline, 1)
    assert iou(np.asarray(drawn), area.mask) > 0.96
    assert area.probability.shape == loop.shape
    assert 0 <= area.probability.min() < area.probability.max() <= 1


@methods
def test_a_latent_is_cut_out_of_its_clutter(latent, method):
    mask = fpcore.segment(latent, method=method).mask
    assert mask[190:290, 210:290].mean() > 0.95
    assert 0.1 < mask.mean() < 0.35


@methods
@pytest.mark.parametrize(
    "image", [np.full((300, 300), 200), np.random.default_rng(0).random((300, 300))]
)
def test_no_print_gives_no_region(image, method):
    area = fpcore.segment(image, method=method)
    assert area.regions == ()
    assert not area.mask.any()


@methods
def test_masks_come_back_at_the_callers_size(loop, method):
    fine = fpcore.segment(at_dpi(loop, 1000), method=method)
    assert fine.dpi_source == "ridges"
    assert iou(fine.mask[::2, ::2], fpcore.segment(loop, method=method).mask) > 0.93


@methods
def test_colour_gives_the_mask_of_grey(latent, method):
    colour = fpcore.segment(np.dstack([latent] * 3), method=method)
    np.testing.assert_array_equal(colour.mask, fpcore.segment(latent, method=method).mask)


def test_regions_are_largest_first_and_clear_ridges_rate_higher(loop, latent):
    small, large = fpcore.segment(np.hstack([latent, loop])).regions[:2][::-1]
    assert large.box.left > 512 > small.box.right
    assert 0 < small.quality < large.quality <= 1


def test_no_point_lies_off_the_mask(composed_folder):
    count = 0
    for path in (composed_folder / "images").iterdir():
        mask, points = fpcore.segment(path).mask, fpcore.detect(path).points
        assert all(mask[round(p.y), round(p.x)] for p in points)
        count += len(points)
    assert count > 5


def test_an_area_is_read_only_and_pickles(loop):
    area = fpcore.segment(loop)
    copy = pickle.loads(pickle.dumps(area))
    np.testing.assert_array_equal(copy.mask, area.mask)
    assert not (area.mask.flags.writeable or copy.probability.flags.writeable)
    assert json.loads(copy.to_json())["regions"][0]["area"] == area.regions[0].area


def test_an_unknown_method_is_refused(loop):
    with pytest.raises(fpcore.InputError, match=r"'otsu'.*'cascade'"):
        fpcore.segment(loop, method="otsu")
