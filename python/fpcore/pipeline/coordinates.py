"""The one place that converts between the caller's pixels, pixels at 500 dpi, and cells.

A position is x + iy with y down. In every grid, 0 is the centre of the first pixel or cell, and the
grids' outer edges coincide.
"""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from numpy.typing import NDArray

from fpcore.pipeline.conventions import CELL_PX, DPI

Position = TypeVar("Position", complex, NDArray[Any])

# From the centre of a pixel or a cell to its lower right corner.
HALF = 0.5 + 0.5j


def degrees(direction: complex) -> float:
    """A direction x + iy, y down, as an angle in [0, 360) counter-clockwise on screen."""
    return (360 - math.degrees(cmath.phase(direction))) % 360


def direction(angle: float) -> complex:
    return cmath.rect(1, -math.radians(angle))


def to_cells(at: Position, step: int = CELL_PX) -> Position:
    """From pixels to a grid of squares that are `step` pixels wide."""
    cells: Position = (at + HALF) / step - HALF
    return cells


def from_cells(at: Position, step: int = CELL_PX) -> Position:
    pixels: Position = (at + HALF) * step - HALF
    return pixels


def cell_count(pixels: int, step: int = CELL_PX) -> int:
    return -(-pixels // step)


def nearest_cell(at: complex, shape: tuple[int, ...], step: int = CELL_PX) -> tuple[int, int]:
    """The row and the column of a map's cell that holds a position, or that is closest to it."""
    cell = to_cells(at, step) + HALF
    return min(max(int(cell.imag), 0), shape[0] - 1), min(max(int(cell.real), 0), shape[1] - 1)


@dataclass(frozen=True)
class Frame:
    """The caller's image, and a window on its 500 dpi copy.

    `dpi` is across and `dpi_y` down. `window` is (left, top, right, bottom) in the copy's whole
    pixels, or None for all of it. Working positions count from the window's first pixel.
    """

    width: int
    height: int
    dpi: float
    dpi_y: float
    window: tuple[int, int, int, int] | None = None

    @cached_property
    def working_size(self) -> tuple[int, int]:
        """Width and height of the whole copy."""
        across, down = self.width * DPI / self.dpi, self.height * DPI / self.dpi_y
        return max(round(across), 1), max(round(down), 1)

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The caller's pixels in one working pixel, across and down."""
        return self.width / self.working_size[0], self.height / self.working_size[1]

    @cached_property
    def bounds(self) -> tuple[int, int, int, int]:
        return self.window or (0, 0, *self.working_size)

    @cached_property
    def origin(self) -> complex:
        """The window's first pixel, on the whole copy."""
        return complex(*self.bounds[:2])

    def showing(self, window: tuple[int, int, int, int]) -> Frame:
        return replace(self, window=window)

    def stretched(self, step: Position) -> Position:
        """A displacement, in the caller's pixels."""
        longer: Position = step.real * self.scale[0] + 1j * step.imag * self.scale[1]
        return longer

    def to_caller(self, at: Position) -> Position:
        theirs: Position = self.stretched(at + self.origin + HALF) - HALF
        return theirs

    def to_working(self, at: Position) -> Position:
        across, down = (at.real + 0.5) / self.scale[0], (at.imag + 0.5) / self.scale[1]
        ours: Position = across + 1j * down - HALF - self.origin
        return ours

    def angle(self, heading: complex) -> float:
        """A working direction as the caller's angle, to a tenth of a degree."""
        return round(degrees(self.stretched(heading)), 1) % 360

    def length(self, px: float) -> float:
        """A working length in the caller's pixels, along the finer axis if the two differ."""
        return px * max(self.scale)
