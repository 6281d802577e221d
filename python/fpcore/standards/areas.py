"""The area of cores and deltas in an ISO/IEC 19794-2 or INCITS 378 finger view."""

from __future__ import annotations

import struct

from fpcore.errors import InputError
from fpcore.results import Point, Print, Result
from fpcore.standards.values import cores_and_deltas, directions, nearest

CORES_AND_DELTAS = 2
# An area's type and length.
HEADER = struct.Struct(">HH")
_LARGEST_COORDINATE = 0x3FFF
_ISO_HAS_ANGLES, _INCITS_HAS_ANGLES = 0x4000, 0x40


def to_iso(result: Result, print: Print | None = None, *, inclusive_length: bool = True) -> bytes:
    """The extended data of an ISO/IEC 19794-2 finger view, from its two-byte total on.

    Implementations of 2005 disagree on whether an area's length counts its own four-byte header.
    """
    payload = b""
    for points in cores_and_deltas(result.choose(print)):
        payload += bytes([len(points)])
        for point in points:
            angles = bytes(directions(point, result, 256))
            payload += _position(point, _ISO_HAS_ANGLES if angles else 0) + angles
    return _extended_data(payload, inclusive_length)


def to_incits(result: Result, print: Print | None = None) -> bytes:
    """The extended data of an INCITS 378 finger view, from its two-byte total on."""
    payload = b""
    for points in cores_and_deltas(result.choose(print)):
        angles = [bytes(directions(point, result, 180)) for point in points]
        directed = bool(points) and all(angles)
        payload += bytes([len(points) | (_INCITS_HAS_ANGLES if directed else 0)])
        for point, own in zip(points, angles, strict=True):
            payload += _position(point, 0) + (own if directed else b"")
    return _extended_data(payload, True)


def _position(point: Point, flag: int) -> bytes:
    x, y = nearest(point.x), nearest(point.y)
    if not 0 <= min(x, y) <= max(x, y) <= _LARGEST_COORDINATE:
        raise InputError(
            f"({x}, {y}) is outside the record's 0 to {_LARGEST_COORDINATE}; crop the image"
        )
    return struct.pack(">HH", x | flag, y)


def _extended_data(payload: bytes, inclusive: bool) -> bytes:
    total = HEADER.size + len(payload)
    header = HEADER.pack(CORES_AND_DELTAS, total if inclusive else len(payload))
    return total.to_bytes(2) + header + payload
