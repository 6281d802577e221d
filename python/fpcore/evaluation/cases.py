"""A labelled image with its result, and the changes of view that measures make."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from PIL import Image

from fpcore.alignment import Transform
from fpcore.datasets.labels import Label, LabelledImage
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.coordinates import HALF, degrees, direction
from fpcore.pipeline.parts import grey
from fpcore.reading.scan import Pixels
from fpcore.results import Point, Result

Mark = TypeVar("Mark", bound=Label | Point)


def passed_dpi(image: LabelledImage) -> float | None:
    """Callers leave out a dpi of 500, so the figures include what that costs."""
    return None if image.dpi == DPI else image.dpi


@dataclass(frozen=True)
class Case:
    """Lengths and angles are measured in square pixels, at the resolution across."""

    image: LabelledImage
    result: Result

    @property
    def dpi(self) -> float:
        return self.image.dpi or self.result.dpi

    @property
    def scale(self) -> float:
        """Square pixels in one pixel at 500 dpi."""
        return self.dpi / DPI

    @property
    def squeeze(self) -> float:
        """The height of the image's pixels, over their width."""
        return self.result.dpi / self.result.dpi_y

    def square(self, at: complex) -> complex:
        return complex(at.real, at.imag + (at.imag + 0.5) * (self.squeeze - 1))

    def squared(self, mark: Mark) -> Mark:
        if self.squeeze == 1:
            return mark
        at, angle = complex(mark.x, mark.y), mark.angle
        if angle is not None:
            angle = degrees(self.square(at + direction(angle)) - self.square(at))
        return replace(mark, y=self.square(at).imag, angle=angle)

    def square_pixels(self, pixels: Pixels) -> Pixels:
        """In grey."""
        size = pixels.shape[1], max(round(pixels.shape[0] * self.squeeze), 1)
        return np.asarray(Image.fromarray(grey(pixels)).resize(size))


def turned(pixels: Pixels, angle: float, paper: int) -> tuple[Pixels, Transform]:
    """The whole image, turned counter-clockwise on a larger sheet."""
    image = Image.fromarray(pixels)
    sheet = image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    before, after = (complex(*one.size) / 2 - HALF for one in (image, sheet))
    return np.asarray(sheet), Transform(direction(angle), after - before * direction(angle))
