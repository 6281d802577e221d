"""A decoded image, and the limits on its size and resolution."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fpcore.errors import InputError, excerpt, naming
from fpcore.pipeline.conventions import INPUT_MULTIPLE_PX

MAX_PIXELS = 80_000_000
# Fingers and whole palms of both hands at 1000 dpi come to about 300 megapixels.
MAX_FILE_PIXELS, MAX_IMAGES = 500_000_000, 10_000
MIN_DPI, MAX_DPI = 100, 10_000

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """One image of a file.

    `pixels` is grey (height, width) or RGB (height, width, 3). `dpi` is the resolution that the
    file claims across, and `dpi_y` the one down, by default the same. `position` and `impression`
    are its record's codes for the finger and for how it was taken; `record_type` and `idc` name an
    ANSI/NIST record. Each is None where the file does not say.

    `error` says why an image could not be read. Asking for its pixels raises that error.
    """

    pixels: Pixels
    dpi: float | None = None
    position: int | None = None
    dpi_y: float | None = None
    record_type: int | None = None
    idc: int | None = None
    impression: int | None = None
    error: str | None = None

    def __post_init__(self) -> None:
        for dpi in (self.dpi, self.dpi_y):
            if not isinstance(dpi, Real | None):
                raise InputError(
                    f"the scan's resolution is {excerpt(repr(dpi))}; pass one number as dpi, and "
                    "another as dpi_y if it differs down"
                )
        vars(self)["dpi_y"] = self.dpi and (self.dpi_y or self.dpi)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def __repr__(self) -> str:
        known = {name: value for name, value in vars(self).items() if value is not None}
        shown = [f"shape={known.pop('pixels').shape}"] if "pixels" in known else []
        return f"Scan({', '.join(shown + [f'{k}={v!r}' for k, v in known.items()])})"


class Unreadable(Scan):
    """Holds a damaged image's place among the sound ones of its file."""

    @property
    def pixels(self) -> Pixels:
        raise InputError(self.error)

    @pixels.setter
    def pixels(self, _: object) -> None:
        pass


@dataclass(frozen=True)
class Entry:
    """An image that has been found in a file, and is decoded when it is called.

    `weight` is what it counts towards the file's limit, and `name` opens its errors. `claims` are
    the fields of its `Scan` that its record gives.
    """

    decode: Callable[[], Scan]
    weight: int = 0
    name: str = ""
    claims: Mapping[str, Any] = field(default_factory=dict)

    def __call__(self) -> Scan:
        with naming(self.name):
            return replace(self.decode(), **self.claims)

    @classmethod
    def failing(cls, message: str) -> Entry:
        def decode() -> Scan:
            raise InputError(message)

        return cls(decode)


def weight(width: int, height: int, colour: bool = False) -> int:
    """Nothing for an image that will be refused by itself."""
    return width * height * (3 if colour else 1) if within_limit(width, height) else 0


def check_count(images: int) -> None:
    if images >= MAX_IMAGES:
        raise InputError(f"the file has {MAX_IMAGES} images or more, over the limit; split it")


def check_total(entries: Sequence[Entry]) -> None:
    check_count(len(entries))
    if (total := sum(entry.weight for entry in entries)) > MAX_FILE_PIXELS:
        raise InputError(
            f"the file's {len(entries)} images come to {math.ceil(total / 10**6)} megapixels, "
            f"colour counting three times, over the limit of {MAX_FILE_PIXELS // 10**6}; split it"
        )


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
    if not isinstance(dpi, Real) or not MIN_DPI <= cast(float, dpi) <= MAX_DPI:
        raise InputError(
            f"dpi is {excerpt(repr(dpi))}; pass the scanner's resolution as a number from "
            f"{MIN_DPI} to {MAX_DPI}, or leave it out"
        )
    return float(dpi)


def checked_resolution(dpi: object) -> tuple[float, float]:
    """Across and down, from one number or a pair."""
    if isinstance(dpi, np.ndarray) and dpi.shape == (2,):
        dpi = dpi.tolist()
    across, down = dpi if isinstance(dpi, tuple | list) and len(dpi) == 2 else (dpi, dpi)
    return checked_dpi(across), checked_dpi(down)


def tagged_resolution(across: float, down: float) -> dict[str, Any]:
    """A scan's `dpi` and `dpi_y`, or neither."""
    if not (1 < across < math.inf and 1 < down < math.inf):
        return {}
    return {"dpi": _meant(across), "dpi_y": _meant(down)}


def _meant(dpi: float) -> float:
    """Formats store dots per metre or centimetre, so 500 comes back as 499.999 or 500.38."""
    usual = 50 * round(dpi / 50)
    return float(usual if math.isclose(dpi, usual, rel_tol=0.002) else round(dpi))
