"""Stray values cost a deep image none of its levels, and real ones are never taken for them."""

import numpy as np
import pytest

from fpcore import reading

DEPTHS = {
    "9 bit": (lambda g: g.astype(np.uint16) * 2, 65535),
    "12 bit": (lambda g: g.astype(np.uint16) * 16, 65535),
    "narrow, dead": (lambda g: g.astype(np.uint16) + 30000, 0),
    "narrow, hot": (lambda g: g.astype(np.uint16) + 30000, 65535),
    "signed": (lambda g: g.astype(np.int16) - 128, -32768),
    "32 bit": (lambda g: g.astype(np.int32), 2**31 - 1),
    "float, filled": (lambda g: g / 255, -9999),
    "float, hot": (lambda g: (g / 255).astype(np.float32), 3e38),
    "colour": (lambda g: np.dstack([g.astype(np.uint16) * 4] * 3), 65535),
}
STRAYS = {
    "pixel": lambda y, x: (y == 4) & (x == 4),
    "salt": lambda y, x: np.random.default_rng(0).random(x.shape) < 0.02,
    "column": lambda y, x: x // 2 == 100,
    "border": lambda y, x: (np.minimum(x, y) < 21) | (x > x.max() - 9),
    "most of it": lambda y, x: np.hypot(x - 200, y - 250) > 70,
}


def likeness(found, expected):
    """Also fails where the levels are few."""
    assert len(np.unique(found)) > 0.9 * len(np.unique(expected))
    return np.corrcoef(found.ravel(), expected.ravel())[0, 1]


@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize("stray", STRAYS)
def test_stray_values_leave_the_rest_as_it_was(loop, depth, stray):
    deepen, value = DEPTHS[depth]
    deep, where = deepen(loop), STRAYS[stray](*np.indices(loop.shape))
    clean = reading.load(deep).pixels
    deep[where] = value
    found = reading.load(deep).pixels
    assert likeness(found[~where], clean[~where]) > 0.999
    assert found[where].min() >= found[~where].max() or found[where].max() <= found[~where].min()


@pytest.mark.parametrize("width", range(33, 65, 2))
@pytest.mark.parametrize("noise", [0, 3, 100])
def test_a_border_of_any_width_flat_or_noisy(loop, width, noise):
    part, inside = loop[150:350, 60:260], np.s_[width:-width, width:-width]
    framed = np.random.default_rng(0).normal(65000, noise, np.add(part.shape, 2 * width))
    framed[inside] = part * 2.0
    found = reading.load(framed.astype(np.uint16)).pixels[inside]
    assert np.ptp(found) > 60
    assert np.corrcoef(found.ravel(), part.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("noise", [0, 40, 400])
def test_a_small_print_on_a_large_page_is_no_stray(loop, noise):
    part = loop[200:260, 170:230]
    page = np.random.default_rng(0).normal(60000, noise, (1500, 1500))
    page[701:761, 803:863] = part * 230.0
    assert likeness(reading.load(page.astype(np.uint16)).pixels[701:761, 803:863], part) > 0.999


def test_a_print_of_two_levels_keeps_both(loop):
    page = np.pad(loop > 128, 300, constant_values=True)
    np.testing.assert_array_equal(reading.load(page * np.uint16(65535)).pixels, page * 255)


def test_a_scan_is_loaded_as_it_was_read(loop):
    deep = loop.astype(np.uint16)
    deep[3, 3] = 65535
    once = reading.load(deep)
    np.testing.assert_array_equal(reading.load(once).pixels, once.pixels)
