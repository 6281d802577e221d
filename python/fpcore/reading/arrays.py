"""Arrays of any type, range and layout as eight-bit grey or RGB."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from fpcore.errors import InputError, excerpt
from fpcore.reading import strays
from fpcore.reading.scan import Pixels, check_size

_FULL_SCALES = (1, 255, 1023, 4095, 16383, 65535)
# An image that spans less of its scale than this would lose its ridges to rounding.
_LEAST_SPAN = 1 / 8
_BAND_VALUES = 1 << 20


def check_array(array: NDArray[Any]) -> None:
    if array.dtype.kind not in "buif":
        raise InputError(f"the array's type is {excerpt(array.dtype)}; pass integers or floats")
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise InputError(
            f"the array's shape is {array.shape}; pass (height, width), or (height, width, "
            "channels) with 1 to 4 channels. A file's contents go in as bytes"
        )
    check_size(array.shape[1], array.shape[0])


def eight_bit(array: NDArray[Any]) -> Pixels:
    """May return the caller's own array, so nothing may write to the result."""
    check_array(array)
    if array.ndim == 2:
        return _scaled(array)
    channels = array.shape[2]
    colour = _scaled(array[..., 0] if channels < 3 else array[..., :3])
    return colour if channels % 2 else _flattened(colour, _scaled(array[..., -1], stretch=False))


def _scaled(array: NDArray[Any], stretch: bool = True) -> Pixels:
    low, high = float(array.min()), float(array.max())
    if not (math.isfinite(low) and math.isfinite(high)):
        raise InputError("the array holds NaN or infinity; replace them with the background value")
    if low == high:
        return np.full(array.shape, high if 1 < high < 255 else 255 * (high > 0), np.uint8)
    deep = array.dtype.kind == "f" or high - low > 255
    ranges = strays.ranges(array, low, high) if stretch and deep else [(low, high)]
    low, high = ranges[0][0], ranges[-1][1]
    if len(ranges) == 1 and low >= 0:
        full = next((scale for scale in _FULL_SCALES if high <= scale), high)
        if not stretch:
            ranges = [(0, high)]
        elif high - low >= full * _LEAST_SPAN:
            ranges = [(0, full)]
    if ranges == [(0, 255)] and array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    return _spread(array, ranges)


def _spread(array: NDArray[Any], ranges: list[tuple[float, float]]) -> Pixels:
    """Over 0 to 255, end to end. In bands, so that a large image never exists in floating point."""
    halves = [(low / 2, high / 2) for low, high in ranges]  # which cannot overflow
    span = sum(high - low for low, high in halves)
    result, rows = np.empty(array.shape, np.uint8), max(_BAND_VALUES // array[0].size, 1)
    for top in range(0, len(array), rows):
        values = np.multiply(array[top : top + rows], 0.5, dtype=np.float64)
        band = reduce(np.add, (values.clip(low, high) - low for low, high in halves))
        band /= span
        band *= 255
        result[top : top + rows] = np.rint(band, out=band)
    return result


def _flattened(colour: Pixels, alpha: Pixels) -> Pixels:
    """On white, with ink that is all light turned dark. A uniform alpha is padding."""
    if alpha.min() == alpha.max():
        return colour
    ink, opacity = Image.fromarray(colour), Image.fromarray(alpha)
    has_dark_ink = any(ink.convert("L").histogram(opacity)[:224])
    paper = Image.new(ink.mode, ink.size, "white")
    paper.paste(ink if has_dark_ink else ImageOps.invert(ink), mask=opacity)
    return _scaled(np.asarray(paper))
