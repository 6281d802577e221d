"""One print's cores and deltas in the records of ISO, INCITS and ANSI/NIST.

Each function describes the largest print of a result, or the one passed as `print`.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence

from fpcore.errors import InputError
from fpcore.results import Outline, Point, Print, Result

__all__ = ["to_efs", "to_incits", "to_iso"]

_CORE_AND_DELTA_AREA = 2
_LARGEST_COORDINATE = 0x3FFF
_ISO_HAS_ANGLES, _INCITS_HAS_ANGLES = 0x4000, 0x40

_ITEM, _REPEAT = "\x1f", "\x1e"
_MOST_VERTICES, _LARGEST_REGION = 99, 50_000
_EFS_PATTERNS = {
    "arch": ("AU", "PA"),
    "tented_arch": ("AU", "TA"),
    "left_loop": ("LS",),
    "right_loop": ("RS",),
    "whorl": ("WU",),
    None: ("UC",),
}
# A runner-up this likely is listed as a second candidate.
_SECOND_PATTERN = 0.2


def to_iso(result: Result, print: Print | None = None, *, inclusive_length: bool = True) -> bytes:
    """The extended data of an ISO/IEC 19794-2:2005 finger view, from its two-byte total on.

    Implementations disagree on whether an area's length counts its own four-byte header.
    """
    payload = b""
    for points in _cores_and_deltas(result, print):
        payload += bytes([len(points)])
        for point in points:
            angles = _steps(point, 256)
            payload += _position(point, _ISO_HAS_ANGLES if angles else 0) + angles
    return _extended_data(payload, inclusive_length)


def to_incits(result: Result, print: Print | None = None) -> bytes:
    """The extended data of an INCITS 378-2004 finger view, from its two-byte total on."""
    payload = b""
    for points in _cores_and_deltas(result, print):
        directed = bool(points) and all(map(_angles, points))
        payload += bytes([len(points) | (_INCITS_HAS_ANGLES if directed else 0)])
        for point in points:
            payload += _position(point, 0) + (_steps(point, 180) if directed else b"")
    return _extended_data(payload, True)


def to_efs(result: Result, print: Print | None = None) -> dict[str, str]:
    """Extended Feature Set fields of an ANSI/NIST Type-9 record, such as {"9.320": ...}."""
    chosen = result.choose(print)

    def length(pixels: float) -> int:
        return _nearest(pixels * 2540 / result.dpi)  # hundredths of a millimetre

    left, top, right, bottom = map(
        length, chosen.box if chosen else (0, 0, result.width, result.height)
    )
    width, height = max(right - left, 1), max(bottom - top, 1)
    if max(width, height) > _LARGEST_REGION:
        raise InputError(
            f"the region is {max(width, height) / 100} mm long, over the limit of 500; crop it"
        )

    def within(x: float, y: float) -> tuple[int, int]:
        return min(max(length(x) - left, 0), width - 1), min(max(length(y) - top, 0), height - 1)

    region: list[object] = [width, height, left, top]
    vertices = dict.fromkeys(within(x, y) for x, y in _thinned(chosen.outline if chosen else ()))
    if len(vertices) >= 3:
        region.append("-".join(f"{x},{y}" for x, y in vertices))
    fields = {"9.300": _text([region]), "9.307": _text(_EFS_PATTERNS[p] for p in _patterns(chosen))}
    tags = (("9.320", "9.325"), ("9.321", "9.326"))
    for points, (tag, none_found) in zip(_cores_and_deltas(result, print), tags, strict=True):
        rows = ([*within(p.x, p.y), *_efs_details(p)] for p in points)
        fields |= {tag: _text(rows)} if points else {none_found: "Y"}
    return dict(sorted(fields.items()))


def _cores_and_deltas(
    result: Result, print: Print | None
) -> tuple[Sequence[Point], Sequence[Point]]:
    chosen = result.choose(print)
    return (chosen.cores, chosen.deltas) if chosen else ((), ())


def _nearest(value: float) -> int:
    """Halves go up, where `round` would take them to the even neighbour."""
    return math.floor(value + 0.5)


def _angles(point: Point) -> tuple[float, ...]:
    return point.arms or (() if point.angle is None else (point.angle,))


def _steps(point: Point, in_a_turn: int) -> bytes:
    return bytes(_nearest(angle * in_a_turn / 360) % in_a_turn for angle in _angles(point))


def _position(point: Point, flag: int) -> bytes:
    x, y = _nearest(point.x), _nearest(point.y)
    if not 0 <= min(x, y) <= max(x, y) <= _LARGEST_COORDINATE:
        raise InputError(
            f"({x}, {y}) is outside the record's 0 to {_LARGEST_COORDINATE}; crop the image"
        )
    return struct.pack(">HH", x | flag, y)


def _extended_data(payload: bytes, inclusive: bool) -> bytes:
    total = len(payload) + 4
    return (
        struct.pack(">HHH", total, _CORE_AND_DELTA_AREA, total if inclusive else len(payload))
        + payload
    )


def _efs_details(point: Point) -> list[object]:
    angles: list[object] = [_nearest(angle) % 360 for angle in _angles(point)]
    if point.kind == "core":
        return angles
    return [*(angles or [""] * 3), "L" if point.role == "left" else "R"]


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


def _text(rows: Iterable[Iterable[object]]) -> str:
    return _REPEAT.join(_ITEM.join(map(str, row)) for row in rows)
