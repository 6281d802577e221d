"""Turns a print upright about its reference, or a slap's finger in its box."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from fpcore import reading
from fpcore.errors import InputError, excerpt
from fpcore.pipeline import parts
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.coordinates import HALF, direction
from fpcore.reading.scan import Pixels, check_size
from fpcore.results import Finger, Print, Result, Slap

_SIZE_PX = 512


@dataclass(frozen=True)
class Transform:
    """A position z = x + iy goes to `factor * z + shift + stretch * z.conjugate()`.

    `stretch` is zero unless the resolutions across and down differ.
    """

    factor: complex
    shift: complex
    stretch: complex = 0

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The same map as a 2 x 3 affine matrix, as OpenCV's `warpAffine` takes it."""
        columns = np.array(
            [self.factor + self.stretch, 1j * (self.factor - self.stretch), self.shift]
        )
        return np.stack([columns.real, columns.imag])

    @property
    def inverse(self) -> Transform:
        area = abs(self.factor) ** 2 - abs(self.stretch) ** 2
        back = Transform(self.factor.conjugate() / area, 0, -self.stretch / area)
        return replace(back, shift=-back(self.shift))

    def __call__(self, at: complex) -> complex:
        return self.factor * at + self.shift + self.stretch * at.conjugate()

    def apply(self, points: ArrayLike) -> NDArray[np.float64]:
        """Maps one or many (x, y), or (x, y, angle in degrees) as minutiae are."""
        try:
            result: NDArray[Any] = np.array(points, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"points must be rows of (x, y) or (x, y, angle): {excerpt(error)}"
            ) from error
        if result.size == 0:
            return result
        if result.ndim == 0 or result.shape[-1] not in (2, 3):
            raise InputError(
                f"points have shape {result.shape}; pass rows of (x, y) or (x, y, angle)"
            )
        result[..., :2] = result[..., :2] @ self.matrix[:, :2].T + self.matrix[:, 2]
        heading = np.exp(-1j * np.radians(result[..., 2:]))
        turned = self.factor * heading + self.stretch * heading.conjugate()
        result[..., 2:] = (360 - np.angle(turned, deg=True)) % 360
        return result


class Aligned(NamedTuple):
    """`image` is grey, at 500 dpi. `transform` takes the caller's pixels to its pixels."""

    image: Pixels
    transform: Transform


def align(
    image: reading.Source,
    result: Result | Slap,
    print: Print | Finger | None = None,
    size: int | None = None,
) -> Aligned:
    """A square with the reference of `print`, or of the first, at its centre, pointing down.

    For a slap's finger it is the box, upright, or a square of `size` about the box's middle.
    """
    if not isinstance(result, Result | Slap):
        raise InputError(f"cannot align by a {type(result).__name__}; pass a result or a slap")
    if not isinstance(size, Integral | None):
        raise InputError(f"size is {excerpt(repr(size))}; pass a whole number of pixels")
    whole = result.result if isinstance(result, Slap) else result
    pixels = parts.grey(reading.load_as(image, whole.width, whole.height))
    chosen = whole.choose(print.print if isinstance(print, Finger) else print)
    if chosen is None:
        raise InputError("the result has no print to align; check result.reference first")
    if isinstance(print, Finger):
        a, b, c, d = (complex(*corner) for corner in print.corners)
        centre, down = (a + b + c + d) / 4, d - a
        width, height = (max(round(abs(_to_500_dpi(whole)(side))), 1) for side in (b - a, down))
    else:
        centre, down = complex(*chosen.reference[:2]), direction(chosen.reference.angle)
        width = height = _SIZE_PX
    return _upright(pixels, whole, centre, down, (width, height) if size is None else (size, size))


def _to_500_dpi(result: Result) -> Transform:
    across, down = DPI / result.dpi, DPI / result.dpi_y
    return Transform((across + down) / 2, 0, (across - down) / 2)


def _upright(
    pixels: Pixels, result: Result, centre: complex, down: complex, size: tuple[int, int]
) -> Aligned:
    check_size(*size, "the aligned image")
    scale = _to_500_dpi(result)
    turn = 1j * abs(scale(down)) / scale(down)
    shift = complex(*size) / 2 - HALF - turn * scale(centre)
    transform = Transform(turn * scale.factor, shift, turn * scale.stretch)
    # A finer scan is first averaged down, against aliasing.
    across, along = (max(int(dpi / DPI + 0.25), 1) for dpi in (result.dpi, result.dpi_y))
    return Aligned(_warped(pixels, transform.inverse, size, (across, along)), transform)


def _warped(
    pixels: Pixels, back: Transform, size: tuple[int, int], shrink: tuple[int, int]
) -> Pixels:
    # Only the part that shows is kept.
    shown = back.apply([(x, y) for x in (-4, size[0] + 4) for y in (-4, size[1] + 4)])
    first, last = np.clip([shown.min(0), shown.max(0)], 0, np.subtract(pixels.shape[::-1], 1))
    (left, top), (right, bottom) = first.astype(int), last.astype(int) + 1
    part = pixels[top:bottom, left:right]
    # Pillow measures from the corner of a pixel, not its centre.
    matrix = replace(back, shift=back(-HALF) + HALF - complex(left, top)).matrix
    edge = np.concatenate([part[0], part[-1], part[:, 0], part[:, -1]])
    upright = (
        Image.fromarray(part)
        .reduce(shrink)
        .transform(
            size,
            Image.Transform.AFFINE,
            tuple((matrix.T / shrink).T.ravel().tolist()),
            Image.Resampling.BILINEAR,
            fillcolor=int(np.median(edge)),
        )
    )
    return np.asarray(upright)
