"""The fields of the Extended Feature Set, in an ANSI/NIST Type-9 record."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from fpcore.errors import InputError
from fpcore.results import Outline, Point, Print, Result
from fpcore.ridges import Ridges
from fpcore.standards.values import cores_and_deltas, directions, nearest, on_finger

_ITEM, _REPEAT = "\x1f", "\x1e"
_UNITS_PER_INCH = 2540  # hundredths of a millimetre
_MOST_VERTICES, _LARGEST_REGION, _LARGEST_RADIUS = 99, 50_000, 999
_PATTERNS = {
    "arch": ("AU", "PA"),
    "tented_arch": ("AU", "TA"),
    "left_loop": ("LS",),
    "right_loop": ("RS",),
    "whorl": ("WU",),
    None: ("UC",),
}
# A runner-up this likely is listed as a second candidate.
_SECOND_PATTERN = 0.2
_UNKNOWN_ORIENTATION = 180
_TOP_OF_MOST_CURVED_RIDGE = 0
# The quality map has cells of about 8 px at 500 dpi. From this ridge quality on, the flow of
# rendered fingers is within 15 degrees over nine times in ten.
_CELL, _SURE_FLOW = 41, 0.2

Row = list[object]


class _Region:
    """The region of interest, from whose corner every position counts."""

    def __init__(self, result: Result, chosen: Print | None) -> None:
        self.result, self.outline = result, chosen.outline if chosen else ()
        box = chosen.box if chosen else (0, 0, result.width, result.height)
        self.left, self.top = self._units(*box[:2])
        right, bottom = self._units(*box[2:])
        self.width, self.height = max(right - self.left, 1), max(bottom - self.top, 1)
        if (longest := max(self.width, self.height)) > _LARGEST_REGION:
            raise InputError(
                f"the region is {longest / 100} mm long, over the limit of 500; crop it"
            )

    def _units(self, x: float, y: float) -> tuple[int, int]:
        across, down = self.result.dpi, self.result.dpi_y
        return nearest(x * _UNITS_PER_INCH / across), nearest(y * _UNITS_PER_INCH / down)

    def place(self, x: float, y: float) -> tuple[int, int]:
        across, down = self._units(x, y)
        return across - self.left, down - self.top

    def within(self, x: float, y: float) -> tuple[int, int]:
        across, down = self.place(x, y)
        return min(max(across, 0), self.width - 1), min(max(down, 0), self.height - 1)

    def radius(self, pixels: float | None) -> Row:
        """From pixels along the finer axis. Zero would claim that the point is exact."""
        if pixels is None:
            return []
        units = pixels * _UNITS_PER_INCH / max(self.result.dpi, self.result.dpi_y)
        return [min(max(math.ceil(units), 1), _LARGEST_RADIUS)]

    def cell_pixels(self) -> tuple[NDArray[np.intp], ...]:
        """Indexes an image at the middle of each cell of the quality map."""

        def middles(start: int, length: int, dpi: float, pixels: int) -> NDArray[np.intp]:
            units = start + (np.arange(math.ceil(length / _CELL)) + 0.5) * _CELL
            return np.array(np.rint(units * dpi / _UNITS_PER_INCH).clip(max=pixels - 1), np.intp)

        return np.ix_(
            middles(self.top, self.height, self.result.dpi_y, self.result.height),
            middles(self.left, self.width, self.result.dpi, self.result.width),
        )

    def row(self) -> Row:
        vertices = dict.fromkeys(self.within(x, y) for x, y in _thinned(self.outline))
        polygon = ["-".join(f"{x},{y}" for x, y in vertices)] if len(vertices) >= 3 else []
        return [self.width, self.height, self.left, self.top, *polygon]


def to_efs(result: Result, print: Print | None = None) -> dict[str, str]:
    """Extended Feature Set fields of an ANSI/NIST Type-9 record, such as {"9.320": ...}."""
    chosen = result.choose(print)
    region = _Region(result, chosen)
    cores, deltas = cores_and_deltas(chosen)
    fields: dict[str, list[Row]] = {
        "9.300": [region.row()],
        "9.301": [_orientation(result, chosen)],
        "9.307": [[*_PATTERNS[pattern]] for pattern in _patterns(chosen)],
        "9.320": [_point(core, region) for core in cores],
        "9.321": [_point(delta, region) for delta in deltas],
        "9.323": _centre(chosen, region),
        "9.325": [] if cores else [["Y"]],
        "9.326": [] if deltas else [["Y"]],
    }
    if chosen and result.ridges:
        fields |= {"9.308": _quality_map(result.ridges, region), "9.309": [[_CELL, "UNC"]]}
    return {tag: _text(rows) for tag, rows in sorted(fields.items()) if rows}


def _text(rows: Iterable[Iterable[object]]) -> str:
    return _REPEAT.join(_ITEM.join(map(str, row)).rstrip(_ITEM) for row in rows)


def _orientation(result: Result, chosen: Print | None) -> Row:
    """Always written, because a record without it claims that the finger is upright."""
    if chosen is None:
        return [0, _UNKNOWN_ORIENTATION]
    tip = chosen.reference.angle + 180 if chosen.rotation is None else chosen.rotation + 90
    turn = 180 - (180 - nearest(on_finger(tip, result) - 90)) % 360
    if chosen.rotation_margin is None:
        return [turn, _UNKNOWN_ORIENTATION]
    return [turn, min(math.ceil(chosen.rotation_margin), _UNKNOWN_ORIENTATION)]


def _point(point: Point, region: _Region) -> Row:
    angles: Row = [*directions(point, region.result, 360)]
    if point.kind == "core":
        details = angles or [""]
    else:
        details = [*(angles or [""] * 3), "L" if point.role == "left" else "R"]
    return [*region.within(point.x, point.y), *details, *region.radius(point.radius)]


def _centre(chosen: Print | None, region: _Region) -> list[Row]:
    """It may lie outside the region, but not outside the image."""
    if chosen is None or chosen.reference_source != "arch" or chosen.part != "fingertip":
        return []
    x, y = chosen.centre or chosen.reference[:2]
    if not (0 <= x <= region.result.width - 1 and 0 <= y <= region.result.height - 1):
        return []
    radius = region.radius(chosen.reference_radius)
    return [[_TOP_OF_MOST_CURVED_RIDGE, *region.place(x, y), *radius]]


def _quality_map(ridges: Ridges, region: _Region) -> list[Row]:
    """0 is not this print, 1 flow in doubt and 2 sure flow. Higher levels vouch for minutiae."""
    cells = region.cell_pixels()
    levels = ridges.mask[cells] * (1 + (ridges.quality[cells] >= _SURE_FLOW))
    if len(region.outline) >= 3:
        inside = Image.new("1", levels.shape[::-1])
        corners = [region.within(x, y) for x, y in region.outline]
        ImageDraw.Draw(inside).polygon([(x // _CELL, y // _CELL) for x, y in corners], 1)
        levels *= np.asarray(inside)
    return [[row.tobytes().decode()] for row in (levels + ord("0")).astype(np.uint8)]


def _patterns(chosen: Print | None) -> list[str | None]:
    if chosen is None or chosen.pattern is None:
        return [None]
    chances = chosen.pattern_probabilities
    others = (p for p in chances if p != chosen.pattern and chances[p] >= _SECOND_PATTERN)
    return [chosen.pattern, *sorted(others, key=lambda p: -chances[p])]


def _thinned(outline: Outline) -> Outline:
    """At most 99 vertices, among them the four that touch the bounding box."""
    if len(outline) <= _MOST_VERTICES:
        return outline
    kept = set(range(0, len(outline), math.ceil(len(outline) / (_MOST_VERTICES - 4))))
    for values in zip(*outline, strict=True):
        kept |= {values.index(min(values)), values.index(max(values))}
    return tuple(outline[i] for i in sorted(kept))
