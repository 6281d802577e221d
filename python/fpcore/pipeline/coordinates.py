"""The one place that converts positions and angles."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpcore.pipeline.conventions import DPI


def degrees(direction: complex) -> float:
    """A direction x + iy, y down, as an angle in [0, 360) counter-clockwise on screen."""
    return (360 - math.degrees(cmath.phase(direction))) % 360


def rounded_degrees(heading: complex) -> float:
    return round(degrees(heading), 1) % 360


def direction(angle: float) -> complex:
    return cmath.rect(1, -math.radians(angle))


@dataclass(frozen=True)
class Frame:
    """The caller's image and its 500 dpi copy. Their outer edges coincide."""

    width: int
    height: int
    dpi: float

    @property
    def working_size(self) -> tuple[int, int]:
        """Width and height at 500 dpi."""
        scale = DPI / self.dpi
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)

    def to_caller(self, at: complex) -> complex:
        width, height = self.working_size
        return _stretch(at, self.width / width, self.height / height)

    def edges_to_caller(self, edges: NDArray[Any]) -> NDArray[np.float64]:
        """Rows of (x, y) measured from the image's top-left corner, kept inside it."""
        width, height = self.working_size
        scaled = edges * np.array([self.width / width, self.height / height])
        return np.asarray(np.minimum(scaled, (self.width, self.height)))

    def to_working(self, at: complex) -> complex:
        width, height = self.working_size
        return _stretch(at, width / self.width, height / self.height)


def _stretch(at: complex, across: float, down: float) -> complex:
    return complex((at.real + 0.5) * across - 0.5, (at.imag + 0.5) * down - 0.5)
