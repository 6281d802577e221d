"""`warps.json`: for each image, a map into a 500 dpi frame that its finger's impressions share."""

from __future__ import annotations

import json
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpcore.errors import InputError, excerpt

_UNIT_PX = 256
_POWERS = [(of_x, of_y) for of_x in range(4) for of_y in range(4 - of_x)]


@dataclass(frozen=True)
class Warp:
    """A cubic in x and y. Positions and coefficients are x + iy."""

    coefficients: tuple[complex, ...]

    @classmethod
    def similarity(cls, factor: complex, shift: complex) -> Warp:
        """The warp that takes a position to `factor * position + shift`."""
        terms = {(0, 0): shift, (1, 0): factor * _UNIT_PX, (0, 1): 1j * factor * _UNIT_PX}
        return cls(tuple(terms.get(powers, 0j) for powers in _POWERS))

    def __call__(self, at: complex) -> complex:
        x, y = at.real / _UNIT_PX, at.imag / _UNIT_PX
        return sum(c * x**a * y**b for c, (a, b) in zip(self.coefficients, _POWERS, strict=True))


def read(path: Path, names: Container[str]) -> dict[str, Warp]:
    """The warps of the images named."""
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes()).items()
        arrays = {name: np.array(rows, np.float64) for name, rows in stored if name in names}
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is no object of warps by image: {excerpt(error)}") from error
    if stored and not arrays:
        raise InputError(f"{path} names none of the folder's images; use their names as keys")
    for name, rows in arrays.items():
        if rows.shape != (2, len(_POWERS)) or not np.isfinite(rows).all():
            raise InputError(f"{path}: the warp of {name} is not two lists of ten numbers")
    return {name: Warp(tuple((x + 1j * y).tolist())) for name, (x, y) in arrays.items()}


def write(path: Path, warps: Mapping[str, Warp]) -> None:
    stored = {
        name: [[c.real for c in warp.coefficients], [c.imag for c in warp.coefficients]]
        for name, warp in warps.items()
    }
    path.write_text(json.dumps(stored) + "\n", encoding="utf-8")
