"""Which values of a deep image are picture, where others would leave it few of the 256 levels.

Hot and dead pixels, flat borders and fill values have no texture. A percentile would not do: a
border can be most of an image, and a print a thousandth of it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Texture is judged in blocks of 8 by 8 samples, 4 px apart: about half a ridge period.
_STEP, _BLOCK = 4, 8
# A block counts with this share of the strongest texture, and its values lie within this many
# times its own.
_WEAKEST, _REACH = 1 / 16, 8
_MOST_RANGES = 4


def ranges(array: NDArray[Any], low: float, high: float) -> list[tuple[float, float]]:
    """Ascending and apart: a noisy border has one of its own. `low` and `high` are the extremes."""
    levels, textures = _blocks(array[::_STEP, ::_STEP])
    # The picture keeps enough levels as it is.
    if not 0 < textures.max(initial=0) < high / 32 - low / 32:
        return [(low, high)]
    counted = textures >= textures.max() * _WEAKEST
    levels, reaches = levels[counted], textures[counted] * _REACH
    with np.errstate(over="ignore"):
        starts, ends = 2 * np.sort(levels - reaches), 2 * np.sort(levels + reaches)
    gaps = np.flatnonzero(starts[1:] > ends[:-1])
    if len(gaps) >= _MOST_RANGES:
        gaps = gaps[:0]
    bounds = zip(starts[[0, *gaps + 1]], ends[[*gaps, -1]], strict=True)
    kept = (array[(array >= start) & (array <= end)] for start, end in bounds)
    found = [(float(values.min()), float(values.max())) for values in kept if values.size]
    return [(least, most) for least, most in found if least < most] or [(low, high)]


def _blocks(samples: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each block's median, and the step to a neighbour that three in four samples reach; halved.

    So a block with any texture is mostly picture, and has the picture's level.
    """
    rows, columns = (len(samples) - 1) // _BLOCK, (samples.shape[1] - 1) // _BLOCK
    halved = np.multiply(samples[: rows * _BLOCK + 1, : columns * _BLOCK + 1], 0.5, dtype=float)
    values = halved[:-1, :-1]
    steps = np.maximum(abs(halved[1:, :-1] - values), abs(halved[:-1, 1:] - values))

    def ranked(plane: NDArray[np.float64]) -> NDArray[np.float64]:
        channels = math.prod(plane.shape[2:])
        blocks = plane.reshape(rows, _BLOCK, columns, _BLOCK, channels).transpose(0, 2, 4, 1, 3)
        return np.sort(blocks.reshape(-1, _BLOCK**2))

    return ranked(values)[:, _BLOCK**2 // 2], ranked(steps)[:, _BLOCK**2 // 4]
