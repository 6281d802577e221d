"""Maps of the ridges, kept by cell and enlarged to the caller's pixels when they are read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpcore._core import stages

# Maps of cells on part of an image: its box, where its first pixel lies among the cells, the step
# from a pixel to the next as across + i down, and the maps.
Placed = tuple[tuple[int, int, int, int], complex, complex, NDArray[np.float32]]


def enlarged(
    shape: tuple[int, int], windows: Iterable[Placed], plane: int, kind: type
) -> NDArray[Any]:
    """One plane of each window, read at every pixel. As bool, whether it is over one half.

    Plane 0 is a window's mask, and where windows overlap, the one with ridges there prevails.
    """
    result: NDArray[Any] = np.zeros(shape, kind)
    for number, ((left, top, right, bottom), first, step, planes) in enumerate(windows):
        target = result[top:bottom, left:right]
        if not (number and target.any()):
            stages.enlarge(planes[plane], first, step, target)
            continue
        values, own = np.empty_like(target), np.empty(target.shape, bool)
        stages.enlarge(planes[plane], first, step, values)
        stages.enlarge(planes[0], first, step, own)
        np.copyto(target, values, where=own)
    return result


@dataclass(frozen=True, repr=False, eq=False)
class Ridges:
    """Read-only maps of the image's height and width, each enlarged when it is first read."""

    _shape: tuple[int, int]
    _windows: tuple[Placed, ...]

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        mask = enlarged(self._shape, self._windows, 0, bool)
        mask.flags.writeable = False
        return mask

    @cached_property
    def orientation(self) -> NDArray[np.float32]:
        """Degrees in [0, 180), counter-clockwise on screen from +x; NaN off the mask."""
        angle = np.arctan2(self._plane(2)[self.mask], -self._plane(1)[self.mask])
        degrees = angle * np.float32(90 / np.pi) + 90
        return self._on_mask(np.where((degrees >= 180) | (degrees < 0), 0, degrees), np.nan)

    @cached_property
    def period(self) -> NDArray[np.float32]:
        """The caller's pixels from a ridge to the next; NaN off the mask."""
        return self._on_mask(self._plane(3)[self.mask], np.nan)

    @cached_property
    def quality(self) -> NDArray[np.float32]:
        """Ridge clarity from 0 to 1; 0 off the mask."""
        return self._on_mask(self._plane(4)[self.mask], 0)

    def _plane(self, plane: int) -> NDArray[np.float32]:
        return enlarged(self._shape, self._windows, plane, np.float32)

    def _on_mask(self, values: NDArray[np.float32], elsewhere: float) -> NDArray[np.float32]:
        result = np.full(self._shape, elsewhere, np.float32)
        result[self.mask] = values
        result.flags.writeable = False
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return Ridges, (self._shape, self._windows)

    def __repr__(self) -> str:
        return f"Ridges(shape={self._shape})"
