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
