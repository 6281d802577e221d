"""Splits a large window into overlapping tiles, which bounds the backbone's memory."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from fpcore.pipeline.conventions import CELL_PX, INPUT_MULTIPLE_PX
from fpcore.reading.scan import Pixels

MAX_TILE_PX = 1792
# As far as the network sees from a cell. Tiles also start on its coarsest grid, so a cell gets the
# same answer in a tile as in the whole image.
_MARGIN_PX = 224


@dataclass(frozen=True)
class Span:
    """Along one axis: pixels from `start` to `stop` are read to answer for `first` to `last`."""

    start: int
    stop: int
    first: int
    last: int

    @property
    def own_cells(self) -> slice:
        return slice(self.first // CELL_PX, -(-self.last // CELL_PX))

    @property
    def own_cells_in_tile(self) -> slice:
        return slice((self.first - self.start) // CELL_PX, -(-(self.last - self.start) // CELL_PX))


def _spans(length: int) -> list[Span]:
    if length <= MAX_TILE_PX:
        return [Span(0, length, 0, length)]
    count = math.ceil(length / (MAX_TILE_PX - 2 * _MARGIN_PX))
    step = math.ceil(length / count / INPUT_MULTIPLE_PX) * INPUT_MULTIPLE_PX
    return [
        Span(
            max(at - _MARGIN_PX, 0), min(at + step + _MARGIN_PX, length), at, min(at + step, length)
        )
        for at in range(0, length, step)
    ]


def tiles(grey: Pixels) -> Iterator[tuple[Span, Span]]:
    """(rows, columns) of each tile."""
    return product(_spans(grey.shape[0]), _spans(grey.shape[1]))
