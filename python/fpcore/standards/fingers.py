"""Which prints of an ANSI/NIST image get a record, and as which fingers."""

from __future__ import annotations

from dataclasses import replace

from fpcore import detector as shared
from fpcore.detector import Detector
from fpcore.reading import an2k
from fpcore.reading.scan import Scan
from fpcore.reading.transaction import Fields
from fpcore.results import Print, Result

_UNKNOWN, _JOINT_OR_TIP = 0, 19
_SINGLE = {n: n for n in (*range(1, 11), 16, 17)} | {11: 1, 12: 6}  # the last are plain thumbs
_FINGER_POSITIONS = {*range(20), *range(40, 55)}
_PALM_AND_SOLE_TYPES = (15, 19)
_PRINT_DESCRIPTORS = 14

Fingers = list[tuple[int, Print | None]]


def shows_fingers(image: an2k.Found) -> bool:
    maybe = not image.positions or not _FINGER_POSITIONS.isdisjoint(image.positions)
    return maybe and image.record.kind not in _PALM_AND_SOLE_TYPES


def find(image: an2k.Found, scan: Scan, detector: Detector | None) -> tuple[Result, Fingers]:
    """Each print with its finger's position. There is one, if only None, for any image."""
    result = _at_stated_resolution((detector or shared).detect(scan), scan)
    codes = image.positions
    if codes == [_JOINT_OR_TIP] and image.record.kind > 8:
        codes = Fields(image.record.content).codes(_PRINT_DESCRIPTORS)
    if image.positions == [_JOINT_OR_TIP] or (codes and all(code in _SINGLE for code in codes)):
        named = {_SINGLE.get(code, _UNKNOWN) for code in codes}
        return result, [(named.pop() if len(named) == 1 else _UNKNOWN, result.choose(None))]
    tips = [one for one in result.prints if one.part == "fingertip"]
    return result, [(_UNKNOWN, one) for one in tips] or [(_UNKNOWN, result.choose(None))]


def _at_stated_resolution(result: Result, scan: Scan) -> Result:
    """A reader turns lengths back into pixels by the record's resolution, even a wrong one."""
    assert scan.dpi
    assert scan.dpi_y
    return replace(result, dpi=scan.dpi, dpi_y=scan.dpi_y)
