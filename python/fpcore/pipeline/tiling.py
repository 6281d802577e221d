"""Chooses what the backbone reads: no blank margins, and a large image in overlapping tiles."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from fpcore import kernels
from fpcore.pipeline.conventions import CELL_PX, INPUT_MULTIPLE_PX
from fpcore.reading.scan import Pixels

MAX_TILE_PX = 1792
# As far as the network sees from a cell. Tiles also start on its coarsest grid, so a cell gets the
# same answer in a tile as in the whole image.
_MARGIN_PX = 224
# A row or column with fewer marked pixels has no more than a speck; one ridge marks about four.
_LEAST_MARKED, _BLANK_KEPT_PX = 10, 8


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

    def cut_to(self, begin: int, end: int) -> Span:
        """Reads little more than the pixels from `begin` to `end`, which count from `start`."""
        step = INPUT_MULTIPLE_PX
        start = self.start + max(begin - _BLANK_KEPT_PX, 0) // step * step
        stop = min(self.start + math.ceil((end + _BLANK_KEPT_PX) / step) * step, self.stop)
        return Span(start, stop, max(self.first, start), min(self.last, stop))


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
    """(rows, columns) of each tile, without its blank margins. A blank tile is left out."""
    for rows, columns in product(*map(_spans, grey.shape)):
        tile = grey[rows.start : rows.stop, columns.start : columns.stop]
        left, top, right, bottom = kernels.marked_extent(tile, _LEAST_MARKED)
        spans = rows.cut_to(top, bottom), columns.cut_to(left, right)
        if right and all(span.first < span.last for span in spans):
            yield spans
