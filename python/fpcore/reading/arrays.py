"""Arrays of any type, range and layout as eight-bit grey or RGB."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from fpcore.errors import InputError, excerpt
from fpcore.reading.scan import Pixels, check_size

_FULL_SCALES = (1, 255, 1023, 4095, 16383, 65535)
# An image that spans less of its scale than this would lose its ridges to rounding.
_LEAST_SPAN = 1 / 8
_BAND_VALUES = 1 << 20
# Texture is judged in blocks of 8 by 8 samples, 4 px apart: about half a ridge period.
_STEP, _BLOCK = 4, 8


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
    if stretch and array.itemsize > 1 and low < high:
        low, high = _without_strays(array, low, high)
    if low == high:
        return np.full(array.shape, high if 1 < high < 255 else 255 * (high > 0), np.uint8)
    full = next((scale for scale in _FULL_SCALES if high <= scale), high)
    if low >= 0 and not stretch:
        low = 0
    elif low >= 0 and high - low >= full * _LEAST_SPAN:
        low, high = 0, full
    if (low, high) == (0, 255) and array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    # In bands, so that a large image never exists in floating point. Halving avoids overflow.
    result, rows = np.empty(array.shape, np.uint8), max(_BAND_VALUES // array[0].size, 1)
    for top in range(0, len(array), rows):
        band = np.multiply(array[top : top + rows], 0.5, dtype=np.float64)
        band.clip(low / 2, high / 2, out=band)
        band -= low / 2
        band /= high / 2 - low / 2
        band *= 255
        result[top : top + rows] = np.rint(band, out=band)
    return result


def _without_strays(array: NDArray[Any], low: float, high: float) -> tuple[float, float]:
    """The range of the picture itself, where other values would leave it few of the 256 levels.

    Hot and dead pixels, borders and fill values have no texture. A percentile would not do: a
    border can be most of an image, and a print a thousandth of it.
    """
    if array.dtype.kind != "f" and high - low <= 255:
        return low, high
    levels, textures = _blocks(array[::_STEP, ::_STEP])
    if not textures.any():
        return low, high
    textured = textures >= textures.max() / 16
    levels, textures = levels[textured], textures[textured]
    with np.errstate(over="ignore"):
        if (levels + textures / 2).max() - (levels - textures / 2).min() > high / 8 - low / 8:
            return low, high
        least, most = 2 * (levels - 4 * textures).min(), 2 * (levels + 4 * textures).max()
    kept = array[(array >= least) & (array <= most)]
    return float(kept.min()), float(kept.max())


def _blocks(samples: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each block's median value, and its median step to a neighbour; both halved."""
    rows, columns = (len(samples) - 1) // _BLOCK, (samples.shape[1] - 1) // _BLOCK
    halved = np.multiply(samples[: rows * _BLOCK + 1, : columns * _BLOCK + 1], 0.5, dtype=float)
    values = halved[:-1, :-1]
    steps = np.maximum(abs(halved[1:, :-1] - values), abs(halved[:-1, 1:] - values))

    def medians(plane: NDArray[np.float64]) -> NDArray[np.float64]:
        channels = math.prod(plane.shape[2:])
        blocks = plane.reshape(rows, _BLOCK, columns, _BLOCK, channels).transpose(0, 2, 4, 1, 3)
        return np.sort(blocks.reshape(-1, _BLOCK**2))[:, _BLOCK**2 // 2]

    return medians(values), medians(steps)


def _flattened(colour: Pixels, alpha: Pixels) -> Pixels:
    """On white, with ink that is all light turned dark. A uniform alpha is padding."""
    if alpha.min() == alpha.max():
        return colour
    ink, opacity = Image.fromarray(colour), Image.fromarray(alpha)
    has_dark_ink = any(ink.convert("L").histogram(opacity)[:224])
    paper = Image.new(ink.mode, ink.size, "white")
    paper.paste(ink if has_dark_ink else ImageOps.invert(ink), mask=opacity)
    return _scaled(np.asarray(paper))
