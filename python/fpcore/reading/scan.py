"""A decoded image, and the limits on its size and resolution."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from fpcore.errors import InputError
from fpcore.pipeline.conventions import INPUT_MULTIPLE_PX

MAX_PIXELS = 80_000_000
MIN_DPI, MAX_DPI = 100, 10_000

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """One image of a file.

    `pixels` is grey (height, width) or RGB (height, width, 3). `dpi` is what the file claims, and
    `position` its ANSI/NIST finger code; each is None where the file does not say.
    """

    pixels: Pixels
    dpi: float | None = None
    position: int | None = None

    def __repr__(self) -> str:
        return f"Scan(shape={self.pixels.shape}, dpi={self.dpi}, position={self.position})"


# An image that has been found in a file but not yet decoded.
Entry = Callable[[], Scan]


def within_limit(width: int, height: int) -> bool:
    """A very thin image counts at the size to which the network pads it."""
    return max(width, INPUT_MULTIPLE_PX) * max(height, INPUT_MULTIPLE_PX) <= MAX_PIXELS


def check_size(width: int, height: int, what: str = "the image") -> None:
    if width < 1 or height < 1:
        raise InputError(f"{what} is empty ({width} x {height} px); pass one with pixels")
    if not within_limit(width, height):
        raise InputError(
            f"{what} is {width} x {height} px, over the limit of {MAX_PIXELS // 10**6} "
            "megapixels; crop it"
        )


def checked_dpi(dpi: object) -> float:
    if not isinstance(dpi, Real) or not MIN_DPI <= float(dpi) <= MAX_DPI:
        raise InputError(
            f"dpi is {dpi!r}; pass the scanner's resolution as a number from {MIN_DPI} to "
            f"{MAX_DPI}, or leave it out"
        )
    return float(dpi)


def tagged_dpi(across: float, down: float) -> float | None:
    """Formats store dots per metre or centimetre, so 500 comes back as 499.999 or 500.38."""
    if not (1 < across < math.inf and math.isclose(across, down, rel_tol=0.02)):
        return None
    usual = 50 * round(across / 50)
    return float(usual if math.isclose(across, usual, rel_tol=0.002) else round(across))
