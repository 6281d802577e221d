import numpy as np
import pytest
import references
from scipy import ndimage
from skimage.measure import points_in_poly

from fpcore import kernels


def blobs(rng):
    field = ndimage.gaussian_filter(rng.normal(size=rng.integers(1, 50, 2)), rng.uniform(0, 2))
    return field > rng.normal(0, 0.5) * field.std()


@pytest.mark.parametrize("seed", range(40))
def test_label_regions_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    mask, rules = blobs(rng), rng.integers([0, 0, 1], [3, 30, 20]).tolist()
    np.testing.assert_array_equal(
        kernels.label_regions(mask, *rules), references.label_regions(mask, *rules)
    )


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_encloses_exactly_its_region(seed):
    labels = kernels.label_regions(blobs(np.random.default_rng(seed)), largest_hole=10**6)
    centres = np.argwhere(labels >= 0)[:, ::-1] + 0.5
    outlines = kernels.outlines(labels, int(labels.max()))
    painted = sum(n * points_in_poly(centres, corners) for n, corners in enumerate(outlines, 1))
    np.testing.assert_array_equal(painted, labels.ravel())


def test_outlines_pass_over_labels_that_are_absent_or_out_of_range():
    absent, present = kernels.outlines(np.array([[2, -5, 99]], np.int32), 2)
    assert absent.shape == (0, 2)
    assert present.tolist() == [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.mark.parametrize("join", [2, 4, 5, 12, 14])
def test_wide_gaps_close_as_in_scipy(join):
    mask = np.random.default_rng(join).random((70, 90)) < 0.4 / join**2
    np.testing.assert_array_equal(
        kernels.label_regions(mask, join), references.label_regions(mask, join, 0, 1)
    )


def test_a_smooth_outline_cuts_across_stairs_and_keeps_a_notch():
    stairs, notch = np.tril(np.ones((3, 3), np.int32)), np.ones((4, 4), np.int32)
    notch[:2, 2:] = 0
    slope = [[0, 0], [1, 0], [2, 1], [3, 2], [3, 3], [0, 3]]
    assert kernels.outlines(stairs, 1, smooth=True)[0].tolist() == slope
    assert [2, 2] in kernels.outlines(notch, 1, smooth=True)[0].tolist()


@pytest.mark.parametrize("seed", range(10))
def test_region_sums_match_bincount(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, 6, (20, 9), np.int32).repeat(seed + 1, axis=1)
    values = rng.random(labels.shape, np.float32)
    wanted = [np.bincount(labels.ravel() + 1, weights)[2:6] for weights in (None, values.ravel())]
    np.testing.assert_allclose(kernels.region_sums(labels, values, 4).T, wanted, rtol=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_marked_extent_matches_numpy(seed):
    rng = np.random.default_rng(seed)
    grey = np.pad(blobs(rng) * rng.integers(256), rng.integers(0, 40, (2, 2))).astype(np.uint8)
    grey |= rng.integers(0, 2, grey.shape, np.uint8)
    least = int(rng.integers(1, 9))
    assert kernels.marked_extent(grey, least) == references.marked_extent(grey, least)


@pytest.mark.parametrize("seed", range(10))
def test_the_sharpest_bend_of_nested_bells_lies_on_their_axis(seed):
    rng = np.random.default_rng(seed)
    top, turn = complex(*rng.uniform(20, 30, 2)), np.exp(2j * np.pi * rng.random())
    rows, columns = np.indices((50, 54))
    at = (columns + 1j * rows - top) / turn
    slope = -at.real / 3 * np.exp(-(at.real**2) / 70 - at.imag**2 / 60)
    flow = np.exp(2j * np.arctan(slope)) * turn**2
    planes = np.stack([flow.real, flow.imag, np.ones(flow.shape)], dtype=np.float32)
    planes *= abs(at + rng.normal()) < 24
    found = kernels.sharpest_bend(planes)
    assert abs(((found - top) / turn).real) < 0.2
    assert found == pytest.approx(references.sharpest_bend(planes), abs=0.01)
    assert kernels.sharpest_bend(planes * 0) == 0
