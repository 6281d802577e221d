"""Turns a print upright about its reference."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from fpcore import reading
from fpcore.errors import InputError
from fpcore.pipeline import parts
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.coordinates import degrees, direction
from fpcore.reading.scan import Pixels, check_size
from fpcore.results import Print, Result


@dataclass(frozen=True)
class Transform:
    """A turn, a scale and a shift: a position x + iy goes to `factor * position + shift`."""

    factor: complex
    shift: complex

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The same map as a 2 x 3 affine matrix, as OpenCV's `warpAffine` takes it."""
        columns = np.array([self.factor, 1j * self.factor, self.shift])
        return np.stack([columns.real, columns.imag])

    @property
    def inverse(self) -> Transform:
        return Transform(1 / self.factor, -self.shift / self.factor)

    def __call__(self, at: complex) -> complex:
        return self.factor * at + self.shift

    def apply(self, points: ArrayLike) -> NDArray[np.float64]:
        """Maps one or many (x, y), or (x, y, angle in degrees) as minutiae are."""
        try:
            result: NDArray[Any] = np.array(points, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"points must be rows of (x, y) or (x, y, angle): {error}") from error
        if result.size == 0:
            return result
        if result.ndim == 0 or result.shape[-1] not in (2, 3):
            raise InputError(
                f"points have shape {result.shape}; pass rows of (x, y) or (x, y, angle)"
            )
        result[..., :2] = result[..., :2] @ self.matrix[:, :2].T + self.matrix[:, 2]
        result[..., 2:] = (result[..., 2:] + degrees(self.factor)) % 360
        return result


class Aligned(NamedTuple):
    """`image` is grey, at 500 dpi. `transform` takes the caller's pixels to its pixels."""

    image: Pixels
    transform: Transform


def align(
    image: reading.Source, result: Result, print: Print | None = None, size: int = 512
) -> Aligned:
    """A square with the reference of `print`, or of the largest, at its centre, pointing down."""
    pixels = parts.grey(reading.load_as(image, result.width, result.height))
    chosen = result.choose(print)
    if chosen is None:
        raise InputError("the result has no print to align; check result.reference first")
    if not isinstance(size, Integral):
        raise InputError(f"size is {size!r}; pass a whole number of pixels")
    check_size(size, size, "the aligned image")
    x, y, angle = chosen.reference
    factor = 1j / direction(angle) * DPI / result.dpi
    transform = Transform(factor, (size - 1) / 2 * (1 + 1j) - factor * complex(x, y))
    return Aligned(_warped(pixels, transform, size), transform)


def _warped(pixels: Pixels, transform: Transform, size: int) -> Pixels:
    back = transform.inverse
    # Only the part that shows is kept, and a finer scan is first averaged down, against aliasing.
    centre, reach = (
        back.factor * size / 2 * (1 + 1j) + back.shift,
        abs(back.factor) * (0.71 * size + 4),
    )
    left, top = (max(int(value - reach), 0) for value in (centre.real, centre.imag))
    part = pixels[top : int(centre.imag + reach) + 1, left : int(centre.real + reach) + 1]
    shrink = max(int(abs(back.factor) + 0.25), 1)
    # Pillow measures from the corner of a pixel, not its centre.
    half = 0.5 + 0.5j
    shift = back.shift + half - back.factor * half - complex(left, top)
    matrix = Transform(back.factor / shrink, shift / shrink).matrix
    edge = np.concatenate([part[0], part[-1], part[:, 0], part[:, -1]])
    upright = (
        Image.fromarray(part)
        .reduce(shrink)
        .transform(
            (size, size),
            Image.Transform.AFFINE,
            tuple(matrix.ravel().tolist()),
            Image.Resampling.BILINEAR,
            fillcolor=int(np.median(edge)),
        )
    )
    return np.asarray(upright)
