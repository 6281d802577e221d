"""Which prints of an ANSI/NIST image get a record, and as which fingers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from fpcore import detector as shared
from fpcore.detector import Detector
from fpcore.errors import InputError, ModelError
from fpcore.pipeline.hands import POSITIONS
from fpcore.reading import an2k
from fpcore.reading.scan import Scan
from fpcore.reading.transaction import BINARY_TYPES, Fields, whole
from fpcore.results import Finger, Hand, Print, Result

SEGMENTS = 21
_DESCRIPTORS, _AMPUTATED, _POLYGONS = 14, 18, 25
_UNKNOWN, _JOINT_OR_TIP = 0, 19
_SINGLE = {n: n for n in (*range(1, 11), 16, 17)} | {11: 1, 12: 6}  # the last are plain thumbs
_SLAPS: dict[int, Hand] = {13: "right", 14: "left", 15: "thumbs"}
_FINGER_POSITIONS = {*range(20), *range(40, 55)}
_LATENT_TYPES, _SEGMENTED_TYPE, _PALM_AND_SOLE_TYPES = (7, 13), 14, (15, 19)
_NOT_PRINTED = (b"XX", b"UP")

Found = TypeVar("Found")


class Segment(NamedTuple):
    """A finger's box in a slap, in the order of field 14.021."""

    position: int
    left: int
    right: int
    top: int
    bottom: int


class Fingers(NamedTuple):
    """`prints` have their fingers' positions; there is at least one, if only None.

    `segments` are those that the image's record has a place for, and lacks.
    """

    result: Result
    prints: list[tuple[int, Print | None]]
    segments: Sequence[Segment] = ()


def shows_fingers(image: an2k.Found) -> bool:
    maybe = not image.positions or not _FINGER_POSITIONS.isdisjoint(image.positions)
    return maybe and image.record.kind not in _PALM_AND_SOLE_TYPES


def find(image: an2k.Found, scan: Scan, detector: Detector | None) -> Fingers:
    if scan.idc is None or not scan.dpi or not scan.dpi_y:
        lacking = "IDC" if scan.idc is None else "resolution"
        raise InputError(f"it states no {lacking}, which a Type-9 record needs; add one")
    kind, codes = image.record.kind, image.positions
    fields = Fields(b"" if kind in BINARY_TYPES else image.record.content)
    hand = _SLAPS.get(codes[0]) if len(codes) == 1 and kind not in _LATENT_TYPES else None
    found = (hand and _slap(scan, hand, fields, detector)) or _prints(scan, codes, fields, detector)
    if kind != _SEGMENTED_TYPE or SEGMENTS in fields.spans or _POLYGONS in fields.spans:
        found = found._replace(segments=())
    if (
        kind == _SEGMENTED_TYPE
        and scan.position not in _SINGLE
        and (stated := _stated_segments(fields))
    ):
        found = found._replace(prints=[(_holding(one, stated), one) for _, one in found.prints])
    # A reader turns lengths back into pixels by the record's resolution, even a wrong one.
    return found._replace(result=replace(found.result, dpi=scan.dpi, dpi_y=scan.dpi_y))


def _with_ridges(run: Callable[..., Found]) -> Found:
    """Older models give no maps."""
    try:
        return run(ridges=True)
    except ModelError:
        return run()


def _prints(scan: Scan, codes: list[int], fields: Fields, detector: Detector | None) -> Fingers:
    result = _with_ridges(partial((detector or shared).detect, scan))
    if codes == [_JOINT_OR_TIP]:
        codes = fields.codes(_DESCRIPTORS)
    elif not codes or not all(code in _SINGLE for code in codes):
        tips = [one for one in result.prints if one.part == "fingertip"]
        return Fingers(
            result, [(_UNKNOWN, one) for one in tips] or [(_UNKNOWN, result.choose(None))]
        )
    named = {_SINGLE.get(code, _UNKNOWN) for code in codes}
    return Fingers(result, [(named.pop() if len(named) == 1 else _UNKNOWN, result.choose(None))])


def _slap(scan: Scan, hand: Hand, fields: Fields, detector: Detector | None) -> Fingers | None:
    """None unless the fingers can be numbered as the hand that the record names."""
    absent = {whole(row[0]) for row in fields.rows(_AMPUTATED) if row[-1] in _NOT_PRINTED}
    missing = [position for position in POSITIONS[hand] if position in absent]
    try:
        slap = _with_ridges(partial((detector or shared).slap, scan, None, hand, missing))
    except ModelError:
        return None
    if slap.hand_conflict or not slap.fingers:
        return None
    segments = [_segment(finger, slap.result) for finger in slap.fingers]
    return Fingers(slap.result, [(one.position, one.print) for one in slap.fingers], segments)


def _segment(finger: Finger, result: Result) -> Segment:
    def span(values: Sequence[float], size: int) -> list[int]:
        return [
            min(max(edge, 0), size) for edge in (math.floor(min(values)), math.ceil(max(values)))
        ]

    across, down = zip(*finger.corners, strict=True)
    return Segment(finger.position, *span(across, result.width), *span(down, result.height))


def _stated_segments(fields: Fields) -> list[Segment]:
    def numbers(field: int) -> list[list[int]]:
        rows = ([whole(item) for item in row] for row in fields.rows(field))
        return [[n for n in row if n is not None] for row in rows if None not in row]

    return [Segment(*row) for row in numbers(SEGMENTS) if len(row) == len(Segment._fields)] or [
        Segment(row[0], min(row[2::2]), max(row[2::2]), min(row[3::2]), max(row[3::2]))
        for row in numbers(_POLYGONS)
        if len(row) > 3
    ]


def _holding(one: Print | None, segments: Sequence[Segment]) -> int:
    """The finger whose box holds the print's middle nearest to its own."""
    if one is None:
        return _UNKNOWN
    x, y = (one.box.left + one.box.right) / 2, (one.box.top + one.box.bottom) / 2
    around = (
        (math.hypot(x - (left + right) / 2, y - (top + bottom) / 2), position)
        for position, left, right, top, bottom in segments
        if left <= x <= right and top <= y <= bottom
    )
    return _SINGLE.get(min(around, default=(0, _UNKNOWN))[1], _UNKNOWN)
