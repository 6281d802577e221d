"""A decoded image, and the limits on its size and resolution."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpcore.errors import InputError, excerpt
from fpcore.pipeline.conventions import INPUT_MULTIPLE_PX

MAX_PIXELS = 80_000_000
MIN_DPI, MAX_DPI = 100, 10_000

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """One image of a file.

    `pixels` is grey (height, width) or RGB (height, width, 3). `dpi` is the resolution that the
    file claims across, and `dpi_y` the one down, by default the same. `position` is its ANSI/NIST
    finger code. Each is None where the file does not say.
    """

    pixels: Pixels
    dpi: float | None = None
    position: int | None = None
    dpi_y: float | None = None

    def __post_init__(self) -> None:
        vars(self)["dpi_y"] = self.dpi and (self.dpi_y or self.dpi)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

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
            f"dpi is {excerpt(repr(dpi))}; pass the scanner's resolution as a number from {MIN_DPI} to "
            f"{MAX_DPI}, or leave it out"
        )
    return float(dpi)


def checked_resolution(dpi: object) -> tuple[float, float]:
    """Across and down, from one number or a pair."""
    if isinstance(dpi, np.ndarray) and dpi.shape == (2,):
        dpi = dpi.tolist()
    across, down = dpi if isinstance(dpi, tuple | list) and len(dpi) == 2 else (dpi, dpi)
    return checked_dpi(across), checked_dpi(down)


def tagged_dpi(across: float, down: float) -> float | None:
    """Formats store dots per metre or centimetre, so 500 comes back as 499.999 or 500.38."""
    if not (1 < across < math.inf and 1 < down < math.inf):
        return None
    usual = 50 * round(across / 50)
    return float(usual if math.isclose(across, usual, rel_tol=0.002) else round(across))
