import numpy as np
import pytest

from fpcore import kernels

RNG = np.random.default_rng(0)
CELLS = RNG.random((32, 128, 128), np.float32)
ROWS = RNG.uniform(0, 460, (500, 3)).astype(np.float32)
BOXES = np.hstack([ROWS[:100, :2], ROWS[:100, :2] + 48])
DISC = np.hypot(*(np.indices((128, 128)) - 64)) + 8 * CELLS[0] < 56


@pytest.mark.parametrize("kernel", [kernels.normalise, kernels.block_features])
def test_on_pixels(benchmark, image, kernel):
    assert len(benchmark(kernel, image))


def test_marked_extent(benchmark, image):
    assert any(benchmark(kernels.marked_extent, image, 10))


def test_glcm(benchmark, rolled):
    assert benchmark(kernels.block_features, rolled, 32, names=["glcm_idm", "glcm_energy"])


def test_ridge_periods(benchmark, rolled):
    assert len(benchmark(kernels.ridge_periods, rolled, ROWS[:24]))


@pytest.mark.parametrize(
    ("kernel", "arguments"),
    [
        (kernels.decode_grid, (CELLS[:3], 0.99)),
        (kernels.nms, (ROWS, 6)),
        (kernels.roi_align, (CELLS, BOXES)),
        (kernels.label_regions, (DISC, 1, 100, 100)),
        (kernels.outlines, (DISC.astype(np.int32), 1)),
        (kernels.region_sums, (DISC.astype(np.int32), CELLS[0], 1)),
        (kernels.sharpest_bend, (CELLS[:3, :64, :64].copy(),)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_on_cells(benchmark, kernel, arguments):
    assert np.size(benchmark(kernel, *arguments))
