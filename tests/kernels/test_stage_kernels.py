"""The kernels around the networks, against NumPy and SciPy."""

import numpy as np
import pytest
import references
from scipy import ndimage, special

from fpcore import InputError
from fpcore._core import stages
from fpcore.pipeline.conventions import GRID_STEPS

seeds = pytest.mark.parametrize("seed", range(12))
STEPS = np.array(GRID_STEPS, np.float32)


def bilinear(plane, y, x):
    return ndimage.map_coordinates(
        plane.astype(float), np.broadcast_arrays(y, x), order=1, mode="nearest"
    )


@seeds
def test_stem_input_gathers_the_normalised_image_and_its_tone(seed):
    rng = np.random.default_rng(seed)
    grey = rng.integers(0, rng.integers(1, 257), rng.integers(1, 80, 2), np.uint8)
    groups, spare = stages.stem_input(grey, 32).astype(int), [(2, -n % 32 + 2) for n in grey.shape]
    levels = np.pad(
        np.minimum(128 + 32 * references.normalise(grey), 255), spare, constant_values=128
    )
    windows = np.lib.stride_tricks.sliding_window_view(levels, (5, 12))[::2, ::8]
    assert np.abs(groups[..., :60] - windows.reshape(*groups.shape[:2], 60)).max() < 0.51

    mean = ndimage.uniform_filter(grey.astype(float), 15, mode="nearest")
    spread = ndimage.uniform_filter(abs(grey - mean), 31, mode="nearest")
    for first, wanted in ((60, mean), (62, 255 * spread / (spread + 16))):
        tone, wanted = (
            groups[::2, :, first : first + 2].reshape(len(groups) // 2, -1),
            wanted[2::4, 2::4],
        )
        wanted = np.pad(
            wanted,
            [(0, a - b) for a, b in zip(tone.shape, wanted.shape, strict=True)],
            constant_values=128,
        )
        assert np.abs(tone - wanted).max() <= 1.01


@seeds
def test_read_grid_interpolates_the_maps_and_lists_the_proposals(seed):
    rng = np.random.default_rng(seed)
    grid = rng.integers(0, 256, (*rng.integers(1, 12, 2), 32), np.uint8)
    rows, columns = (int(rng.integers(1, 2 * n + 1)) for n in grid.shape[:2])
    maps, proposals = stages.read_grid(grid, STEPS, rows, columns, 0.3)
    values, (y, x) = (grid[..., :21] - 128.0) * STEPS, np.ogrid[:rows, :columns]
    wanted = [bilinear(values[..., k], y / 2 - 0.25, x / 2 - 0.25) for k in range(16, 21)]
    np.testing.assert_allclose(
        maps, [special.expit(wanted[0]), *wanted[1:4], wanted[4].clip(0, 1)], atol=2e-4
    )

    score = special.expit(np.maximum(values[..., :4], values[..., 4:8]))
    row, column, cell = np.nonzero((score >= 0.3) & (values[..., 16:17] > 0))
    xs = (2 * column + cell % 2) * 4 + 1.5 + values[row, column, 8 + cell]
    ys = (2 * row + cell // 2) * 4 + 1.5 + values[row, column, 12 + cell]
    np.testing.assert_allclose(
        proposals, np.column_stack([xs, ys, score[row, column, cell]]), atol=2e-4
    )


@seeds
def test_merged_patches_are_the_sum_of_two_bilinear_readings(seed):
    rng = np.random.default_rng(seed)
    channels = int(rng.integers(1, 40))
    fine, coarse = (rng.integers(0, 256, (n, n + n // 2, channels), np.uint8) for n in (24, 12))
    corners = rng.uniform(0, 45, (3, 2))
    got = stages.merged_patches(
        fine, coarse, np.float32(np.hstack([corners, corners + 48])), 12, 0.25, 0.5
    )
    for patch, (left, top) in zip(got, corners, strict=True):
        y, x = (
            start + 2 + 4 * steps
            for start, steps in zip((top, left), np.ogrid[:12, :12], strict=True)
        )
        wanted = sum(
            bilinear(level[..., -1], y / px - 0.5, x / px - 0.5)
            for level, px in ((fine, 4), (coarse, 8))
        )
        np.testing.assert_allclose(patch[..., -1], wanted / 2, atol=0.01)


@seeds
def test_print_view_samples_one_region_and_turns_its_directions(seed):
    rng = np.random.default_rng(seed)
    maps, labels = rng.random((5, 20, 30), np.float32) + 0.1, rng.integers(0, 3, (20, 30), np.int32)
    origin, step, number = complex(*rng.uniform(0, 20, 2)), complex(*rng.normal(0, 1, 2)), seed % 3
    mark = origin + step * (4.25 + 6.5j)
    marks = np.float32([[mark.real, mark.imag, 0.5, 0.6, 0.8], [-1e5, 3, 1, 0, 0]])
    view = stages.print_view(maps, labels, number, marks, origin, step, 14, 11, 2)

    rows, columns = np.indices((14, 11))
    at, back = origin + step * (columns + 1j * rows), abs(step) / step
    label = ndimage.map_coordinates(labels, [at.imag, at.real], order=0, mode="grid-constant")
    inside = label == number if number else label > 0
    _, cos, sin, period, quality = (bilinear(plane, at.imag, at.real) for plane in maps)
    flow, heading = (cos + 1j * sin) * back**2, (0.6 + 0.8j) * back
    blob = np.maximum(1 - abs(columns - 4.25) / 2, 0) * np.maximum(1 - abs(rows - 6.5) / 2, 0)
    wanted = [*(inside * v for v in (flow.real, flow.imag, 1, quality, period / 2 - 1))]
    wanted += [blob, 0 * blob, blob * heading.real, blob * heading.imag]
    np.testing.assert_allclose(view, wanted, atol=1e-3)


@seeds
def test_enlarge_fills_a_window_of_a_larger_image(seed):
    rng = np.random.default_rng(seed)
    cells, (y, x) = rng.random(rng.integers(1, 9, 2), np.float32), np.ogrid[:17, :23]
    first, step = complex(*rng.uniform(-1, 1, 2)), complex(*rng.uniform(0.05, 1.5, 2))
    wanted = bilinear(cells, first.imag + y * step.imag, first.real + x * step.real)
    values, mask = np.zeros((20, 30), np.float32), np.zeros((20, 30), bool)
    for image in (values, mask):
        stages.enlarge(cells, first, step, image[3:, 5:28])
    np.testing.assert_allclose(values, np.pad(wanted, ((3, 0), (5, 2))), atol=1e-5)
    np.testing.assert_array_equal(mask, values > 0.5)


BYTES, MAPS, LABELS = (
    np.zeros((4, 4, 32), np.uint8),
    np.zeros((5, 4, 4), "f"),
    np.zeros((4, 4), "i"),
)


@pytest.mark.parametrize(
    "call",
    [
        lambda: stages.stem_input(BYTES[0], 12),
        lambda: stages.read_grid(BYTES, STEPS, 9, 8, 0.5),
        lambda: stages.read_grid(BYTES[..., :20], STEPS, 8, 8, 0.5),
        lambda: stages.merged_patches(BYTES, BYTES[..., :8], np.zeros((1, 4), "f"), 12, 0.25, 1),
        lambda: stages.print_view(MAPS, LABELS[1:], 0, np.zeros((0, 5), "f"), 0, 1, 4, 4, 9),
        lambda: stages.print_view(MAPS, LABELS, 0, np.full((1, 5), np.nan, "f"), 0, 1, 4, 4, 9),
        lambda: stages.enlarge(MAPS[0], 0, 1, np.zeros((8, 8), "f")[:, ::2]),
    ],
)
def test_arguments_that_do_not_fit_are_refused(call):
    with pytest.raises(InputError):
        call()
