"""Pictures of results."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fpcore import reading
from fpcore.errors import InputError, excerpt
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.coordinates import direction
from fpcore.results import Area, Outline, Point, Print, Result, Slap
from fpcore.ridges import Ridges

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_CORE, _DELTA, _OUTLINE, _REFERENCE = (213, 60, 0), (0, 114, 178), (0, 158, 115), (204, 80, 167)
_TINT, _HALO = (255, 200, 0), "white"
_FLOW, _POOR_TO_CLEAR = (230, 159, 0), (_CORE, (240, 228, 66), _DELTA)
_FLOW_STEP_PX = 16
MAPS = ("flow", "quality")
Colour = tuple[int, int, int]


def draw(
    image: reading.Source, found: Result | Area | Slap, show: Collection[str] = ()
) -> Image.Image:
    """An RGB copy of the image, marked with what `detect`, `segment` or `slap` found in it.

    `show` adds the "flow" or the "quality" of a result that has `ridges`.
    """
    if not isinstance(found, Result | Area | Slap):
        raise InputError(
            f"cannot draw a {type(found).__name__}; pass what detect, segment or slap returned"
        )
    found, fingers = (found.result, found.fingers) if isinstance(found, Slap) else (found, ())
    shown = _checked(show, found)
    height, width = found.mask.shape if isinstance(found, Area) else (found.height, found.width)
    picture = Image.fromarray(reading.load_as(image, width, height)).convert("RGB")
    # Marks keep their size on the finger, unless the image is so large that it is seen reduced.
    scale = max(math.sqrt(found.dpi * found.dpi_y) / DPI, max(width, height) / 1100, 0.6)
    pen = _Pen(picture, scale)
    if isinstance(found, Area):
        picture.paste(_TINT, mask=Image.fromarray(found.mask * np.uint8(70)))
        for region in found.regions:
            pen.outline(region.outline)
        return picture
    if found.ridges and "quality" in shown:
        _tint_by_quality(picture, found.ridges)
    if found.ridges and "flow" in shown:
        pen.flow(found.ridges)
    for outline in [f.corners for f in fingers] or [one.outline for one in found.prints]:
        pen.outline(outline)
    for finger in fingers:
        x, y = min(finger.corners, key=sum)
        pen.caption(f"{finger.position} {finger.print.pattern or ''}", x, y)
    for one in found.prints:
        if one.pattern and not fingers:
            pen.caption(one.pattern, one.box.left, one.box.top)
        if one.pattern and not one.cores:
            pen.reference(one)
    for point in reversed(found.points):
        pen.point(point)
    return picture


def _checked(show: Collection[str], found: Result | Area) -> Collection[str]:
    shown = [show] if isinstance(show, str) else show
    if not isinstance(shown, Collection) or any(name not in MAPS for name in shown):
        raise InputError(f"show is {excerpt(repr(show))}; pass 'flow', 'quality' or both in a list")
    if shown and (isinstance(found, Area) or found.ridges is None):
        raise InputError("there are no maps to show; pass a result of detect(ridges=True)")
    return shown


def _tint_by_quality(picture: Image.Image, ridges: Ridges) -> None:
    levels = Image.fromarray((255 * ridges.quality).astype(np.uint8))
    shares = np.linspace(0, 1, 256)
    ramp = [np.interp(shares, (0, 0.5, 1), stops) for stops in zip(*_POOR_TO_CLEAR, strict=True)]
    levels.putpalette(np.column_stack(ramp).astype(np.uint8).tobytes())
    picture.paste(levels.convert("RGB"), mask=Image.fromarray(ridges.mask * np.uint8(110)))


@lru_cache(maxsize=16)
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


class _Pen:
    def __init__(self, picture: Image.Image, scale: float) -> None:
        self._draw, self._scale, self._size = ImageDraw.Draw(picture), scale, picture.size

    def outline(self, outline: Outline) -> None:
        self._draw.line([*outline, *outline[:1]], _OUTLINE, round(2 * self._scale))

    def caption(self, text: str, left: float, top: float) -> None:
        text, font = text.replace("_", " "), _font(round(16 * self._scale))
        room = self._size[0] - font.getlength(text) - 3
        at = max(min(left + 3, room), 0), max(top, 0) + 3
        halo = round(2 * self._scale)
        self._draw.text(at, text, "black", font, stroke_width=halo, stroke_fill=_HALO)

    def flow(self, ridges: Ridges) -> None:
        step, width = round(_FLOW_STEP_PX * self._scale), round(2 * self._scale)
        angles = ridges.orientation[step // 2 :: step, step // 2 :: step]
        for row, column in np.argwhere(np.isfinite(angles)).tolist():
            at = complex(column * step + step // 2, row * step + step // 2)
            half = 0.4 * step * direction(angles[row, column])
            self._draw.line([(end.real, end.imag) for end in (at - half, at + half)], _FLOW, width)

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
