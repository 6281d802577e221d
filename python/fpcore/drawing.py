"""Pictures of results."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fpcore import reading
from fpcore.errors import InputError
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.coordinates import direction
from fpcore.results import Area, Outline, Point, Print, Result

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_CORE, _DELTA, _OUTLINE, _REFERENCE = (213, 60, 0), (0, 114, 178), (0, 158, 115), (204, 80, 167)
_TINT, _HALO = (255, 200, 0), "white"
Colour = tuple[int, int, int]


def draw(image: reading.Source, found: Result | Area) -> Image.Image:
    """An RGB copy of the image, marked with what `detect` or `segment` found in it."""
    if not isinstance(found, Result | Area):
        raise InputError(
            f"cannot draw a {type(found).__name__}; pass what detect or segment returned"
        )
    height, width = found.mask.shape if isinstance(found, Area) else (found.height, found.width)
    picture = Image.fromarray(reading.load_as(image, width, height)).convert("RGB")
    # Marks keep their size on the finger, unless the image is so large that it is seen reduced.
    pen = _Pen(
        picture, max(math.sqrt(found.dpi * found.dpi_y) / DPI, max(width, height) / 1100, 0.6)
    )
    if isinstance(found, Area):
        picture.paste(_TINT, mask=Image.fromarray(found.mask * np.uint8(70)))
        for region in found.regions:
            pen.outline(region.outline)
        return picture
    for one in found.prints:
        pen.outline(one.outline)
    for one in found.prints:
        pen.caption(one)
        if one.pattern and not one.cores:
            pen.reference(one)
    for point in reversed(found.points):
        pen.point(point)
    return picture


@lru_cache(maxsize=16)
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


class _Pen:
    def __init__(self, picture: Image.Image, scale: float) -> None:
        self._draw, self._scale, self._size = ImageDraw.Draw(picture), scale, picture.size

    def outline(self, outline: Outline) -> None:
        self._draw.line([*outline, *outline[:1]], _OUTLINE, round(2 * self._scale))

    def caption(self, one: Print) -> None:
        if one.pattern:
            text, font = one.pattern.replace("_", " "), _font(round(16 * self._scale))
            room = self._size[0] - font.getlength(text) - 3
            at = (max(min(one.box.left + 3, room), 0), one.box.top + 3)
            self._draw.text(
                at, text, "black", font, stroke_width=round(2 * self._scale), stroke_fill=_HALO
            )

    def point(self, point: Point) -> None:
        at = complex(point.x, point.y)
        if point.kind == "core":
            self._symbol(at, range(0, 361, 15), [] if point.angle is None else [point.angle], _CORE)
        else:
            corners = point.arms or (90, 210, 330)
            self._symbol(at, [*corners, corners[0]], point.arms or (), _DELTA)

    def reference(self, one: Print) -> None:
        x, y, angle = one.reference
        self._symbol(complex(x, y), [angle + 90 * i for i in range(5)], [angle], _REFERENCE)

    def _symbol(self, at: complex, corners: Any, rays: Any, colour: Colour) -> None:
        """A closed shape with corners at some angles, and rays out of it at others."""
        paths = [[8 * direction(angle) for angle in corners]]
        paths += [[8 * direction(angle), 30 * direction(angle)] for angle in rays]
        for fill, width in ((_HALO, 5), (colour, 3)):
            for path in paths:
                points = [((z := at + step * self._scale).real, z.imag) for step in path]
                self._draw.line(points, fill, round(width * self._scale), "curve")
