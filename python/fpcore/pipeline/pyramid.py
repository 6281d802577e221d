"""Ever smaller copies of an image, and what the glance's network sees in each."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpcore._core.glance import BLOCK_PX, halve, patches, resample, ridge_map
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.parameters.glance import LEVEL_DPI
from fpcore.reading.scan import Pixels


class Patch(NamedTuple):
    """Blocks that touch. Positions and `period` are in the caller's pixels, the latter across."""

    box: tuple[float, float, float, float]
    blocks: int
    peak: complex
    period: float


class Pyramid:
    """Level n is 2 ** (n / 2) times smaller than level 0, and is made when it is first needed.

    Level 0 is the image, with square pixels if `dpi`, across and down, says that it has none.
    """

    def __init__(
        self, grey: Pixels, weights: NDArray[np.float32], dpi: tuple[float, float] = (DPI, DPI)
    ) -> None:
        self.grey, self._weights, self._dpi = grey, weights, dpi
        square = min(max(*dpi), max(min(*dpi), LEVEL_DPI))
        self._pixel = dpi[0] / square, dpi[1] / square
        self._copies = {0: grey if dpi[0] == dpi[1] else _shrunk(grey, *self._pixel)}
        self._maps: dict[int, NDArray[np.float32]] = {}

    def frame(self, dpi: float) -> Frame:
        """The image at a resolution across."""
        height, width = self.grey.shape
        return Frame(width, height, dpi, dpi / self._dpi[0] * self._dpi[1])

    def level(self, dpi: float) -> float:
        """Where ridges are the network's size, if the image has this resolution across."""
        return max(2 * math.log2(dpi / self._pixel[0] / LEVEL_DPI), 0)

    def block(self, level: int) -> tuple[float, float]:
        """A block's width and height in the caller's pixels."""
        side = BLOCK_PX * 2 ** (level / 2)
        return side * self._pixel[0], side * self._pixel[1]

    def patches(
        self, level: int, odds: float, peak_odds: float
    ) -> tuple[list[Patch], NDArray[np.int32]]:
        """Those over `odds` that somewhere pass `peak_odds`, and their blocks numbered from 1."""
        if level not in self._maps:
            self._maps[level] = ridge_map(self._copy(level), self._weights)
        across, down = self.block(level)
        rows, labels = patches(self._maps[level], odds, peak_odds)
        found = [
            Patch(
                (left * across, top * down, right * across, bottom * down),
                blocks,
                complex((x + 0.5) * across, (y + 0.5) * down),
                across / BLOCK_PX * 2**log_period,
            )
            for (left, top, right, bottom), blocks, (x, y), log_period in rows
        ]
        return found, labels

    def _copy(self, level: int) -> Pixels:
        if level not in self._copies:
            self._copies[level] = (
                _shrunk(self._copy(level - 1), math.sqrt(2), math.sqrt(2))
                if level % 2
                else halve(self._copy(level - 2))
            )
        return self._copies[level]


def _shrunk(grey: Pixels, across: float, down: float) -> Pixels:
    height, width = grey.shape
    size = math.ceil(width / across), math.ceil(height / down)
    return resample(grey, size, (0, 0, width, height))
