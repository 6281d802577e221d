import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import fpcore
from fpcore._core import glance

SHIFTS = [
    *[(1, 0), (0, 1), (1, 1), (-1, 1), (2, 0), (0, 2), (2, 1), (-2, 1), (1, 2), (-1, 2)],
    *[(2, 2), (-2, 2), (3, 0), (0, 3), (3, 1), (-3, 1), (1, 3), (-1, 3), (4, 0), (0, 4)],
    *[(3, 3), (-3, 3), (4, 2), (-4, 2), (2, 4), (-2, 4), (6, 0), (0, 6)],
]
SHAPES = [(1, 1), (1, 70), (70, 1), (8, 32), (9, 33), (37, 63), (64, 64), (83, 131)]
GREY, WEIGHTS = np.zeros((20, 30), np.uint8), np.zeros(glance.WEIGHTS, np.float32)


def picture(shape, seed=0):
    """Noise whose contrast runs from none to full."""
    rng = np.random.default_rng([seed, *shape])
    contrast = np.geomspace(0.1, 400, np.prod(shape)).reshape(shape)
    return rng.normal(128, contrast).clip(0, 255).astype(np.uint8)


def block_sums(values):
    padded = np.pad(values, [(0, -n % 8) for n in values.shape])
    return padded.reshape(len(padded) // 8, 8, -1, 8).sum((1, 3)).astype(np.float32)


def reference_textures(grey):
    def by_pixel(blocks):
        return blocks.astype(int).repeat(8, 0).repeat(8, 1)[: len(grey), : grey.shape[1]]

    grey = grey.astype(int)
    area = block_sums(np.ones_like(grey))
    detail = 25 * grey - ndimage.convolve(grey, np.ones((5, 5), int), mode="nearest")
    contrast, brightness = block_sums(abs(detail)) / area, block_sums(grey) / area
    spread = block_sums(abs(grey - by_pixel(brightness + 0.5))) / area
    levels = (2 * detail * by_pixel(9 * 32768 / (contrast + 10)) >> 16).clip(-16, 15)
    levels = np.pad(levels, [(3, 3 + -n % 8) for n in grey.shape])

    def moved(x, y):
        return np.roll(levels, (-y, -x), (0, 1))[3:-3, 3:-3]

    pairs = [(moved(-int(x / 2), -(y // 2)), moved(x - int(x / 2), y - y // 2)) for x, y in SHIFTS]
    summed = [block_sums(abs(a - b)) / 512 for a, b in [*pairs, (moved(0, 0), -16)]]
    return np.array([*summed, (contrast / 25) ** 0.25, spread**0.25, brightness / 128])


@pytest.mark.parametrize("shape", SHAPES)
def test_textures_match_numpy(shape):
    grey = picture(shape)
    np.testing.assert_allclose(glance.textures(grey), reference_textures(grey), atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_ridge_map_matches_scipy(shape):
    weights = np.random.default_rng(1).normal(0, 0.3, glance.WEIGHTS).astype(np.float32)
    unread = iter(weights.tolist())

    def take(*sizes):
        return np.fromiter(unread, float, np.prod(sizes)).reshape(sizes)

    blocks = glance.textures(picture(shape))
    for width in glance.WIDTHS:
        mixed, taps = np.tensordot(take(len(blocks), width), blocks, (0, 0)), take(3, 3, width)
        filtered = [
            ndimage.correlate(mixed[c], taps[..., c], mode="constant") for c in range(width)
        ]
        blocks = np.maximum(filtered + take(width, 1, 1), 0)
    expected = np.tensordot(take(len(blocks), 2), blocks, (0, 0)) + take(2, 1, 1)
    assert list(unread) == []
    np.testing.assert_allclose(glance.ridge_map(picture(shape), weights), expected, atol=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_patches_match_scipy(seed):
    rng = np.random.default_rng(seed)
    odds, periods = both = rng.normal(size=(2, *rng.integers(1, 30, 2))).astype(np.float32)
    expected, _ = ndimage.label(odds > 0.5, np.ones((3, 3)))
    boxes = enumerate(ndimage.find_objects(expected), 1)
    kept = [(expected == n, box) for n, box in boxes if odds[expected == n].max() > 1.2]
    found, labels = glance.patches(both, 0.5, 1.2)
    np.testing.assert_array_equal(labels, sum(n * own for n, (own, _) in enumerate(kept, 1)))
    for (box, blocks, (x, y), period), (own, (rows, columns)) in zip(found, kept, strict=True):
        assert box == (columns.start, rows.start, columns.stop, rows.stop)
        assert (blocks, odds[y, x]) == (own.sum(), odds[own].max())
        assert period == pytest.approx(periods[own].mean(), abs=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_halving_matches_scipy(shape):
    grey, taps = picture(shape), np.outer([1, 3, 3, 1], [1, 3, 3, 1])
    sums = ndimage.correlate(grey.astype(int), taps, mode="nearest", origin=-1)
    np.testing.assert_array_equal(glance.halve(grey), (sums[::2, ::2] + 32) // 64)


def test_luma_matches_pillow():
    rgb = np.random.default_rng(0).integers(256, size=(67, 131, 3), dtype=np.uint8)
    np.testing.assert_array_equal(glance.luma(rgb), Image.fromarray(rgb).convert("L"))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(4))
def test_resampling_matches_pillow(shape, seed):
    rng = np.random.default_rng([seed, *shape])
    size = tuple(np.exp(rng.uniform(0, 5.3, 2)).astype(int).tolist())
    box = (
        (0, 0, *shape[::-1])
        if seed
        else tuple(np.sort(rng.random((2, 2)), 0).ravel() * (shape[::-1] * 2))
    )
    planes = [picture(shape, channel) for channel in range(3)]
    expected = [
        Image.fromarray(plane).convert("F").resize(size, Image.Resampling.BICUBIC, box)
        for plane in planes
    ]
    coloured = glance.resample(np.dstack(planes), size, box)
    np.testing.assert_allclose(coloured, np.dstack(expected).clip(0, 255), atol=0.51)
    np.testing.assert_array_equal(glance.resample(planes[1], size, box), coloured[..., 1])


@pytest.mark.parametrize(
    ("kernel", "arguments", "named"),
    [
        (glance.luma, [GREY], "rgb"),
        (glance.halve, [GREY[:0]], "grey"),
        (glance.textures, [GREY.astype(float)], "grey"),
        (glance.ridge_map, [GREY, WEIGHTS[1:]], "weights"),
        (glance.patches, [np.zeros((1, 4, 4), np.float32), 0, 0], "ridge_map"),
        (glance.resample, [GREY, (0, 5), (0, 0, 30, 20)], "size"),
        (glance.resample, [GREY, (5, 5), (0, 0, 20, 30)], "box"),
        (glance.resample, [GREY, (5, 5), (np.nan, 0, 30, 20)], "box"),
        (glance.resample, [GREY, (5, 5), (9, 0, 8, 20)], "box"),
    ],
)
def test_a_wrong_argument_is_named(kernel, arguments, named):
    with pytest.raises(fpcore.InputError, match=named):
        kernel(*arguments)
