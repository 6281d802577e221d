"""Finger image records: ISO/IEC 19794-4:2005 and 2011, and INCITS 381-2004."""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fpcore.errors import InputError
from fpcore.reading import embedded
from fpcore.reading.embedded import Bare
from fpcore.reading.scan import Entry, check_count, tagged_resolution

SIGNATURE = b"FIR\0"
_PER_INCH = {1: 1, 2: 2.54}
_UNCOMPRESSED = (0, 1)

# The end of the header up to 2005, which INCITS has four bytes later than ISO.
_HEADER_2005 = struct.Struct(">BB4xHHBB2x")
_HEADER_ENDS = (32, 36)
_IMAGE_2005 = struct.Struct(">4xB3xBHHx")
_HEADER_2011 = struct.Struct(">12xHBx")
_QUALITIES_2011 = 18
_IMAGE_2011 = struct.Struct(">BxB4xHHBBBHHI")


class _Coding(NamedTuple):
    unit: int
    across: int
    down: int
    bits: int
    compression: int

    @property
    def plausible(self) -> bool:
        return self.unit in _PER_INCH and 1 <= self.bits <= 16 and self.compression <= 6


def entries(content: bytes) -> list[Entry]:
    version = content[4:8]
    if len(content) < max(_HEADER_ENDS):
        raise InputError(_damaged("it ends inside its header"))
    if version == b"010\0":
        found = _version_2005(content)
    elif version == b"020\0":
        count, certified = _HEADER_2011.unpack_from(content)
        blocks = _blocks(content, _HEADER_2011.size, int.from_bytes(content[8:12]))
        found = _images(blocks, count, partial(_image_2011, certified=certified))
    else:
        raise InputError(
            f"the finger image record's version is {version!r}; export it as ISO/IEC 19794-4:2005 "
            "or 2011, or INCITS 381-2004"
        )
    if not found:
        raise InputError("the finger image record holds no image; export it again")
    return [replace(entry, name=f"image {number}") for number, entry in enumerate(found, 1)]


def _damaged(cause: str) -> str:
    return f"the finger image record is truncated or damaged: {cause}; export it again"


def _version_2005(content: bytes) -> list[Entry]:
    """ISO and INCITS share a signature, so the reading that fits better is taken."""
    readings = []
    for start in _HEADER_ENDS:
        count, *rest = _HEADER_2005.unpack_from(content, start - _HEADER_2005.size)
        coding, blocks = _Coding(*rest), _blocks(content, start, int.from_bytes(content[8:14]))
        readings.append((bool(blocks) and all(blocks), coding.plausible, blocks, count, coding))
    *_, blocks, count, coding = max(readings, key=lambda reading: reading[:2])
    return _images(blocks, count, partial(_image_2005, coding=coding))


def _blocks(content: bytes, at: int, claimed: int) -> list[bytes]:
    """Each opens with its length. The last is empty if the chain breaks.

    What follows the record's claimed length is padding, unless it continues the chain.
    """
    blocks: list[bytes] = []
    while at < len(content) or at == len(content) < claimed - _HEADER_ENDS[1]:
        check_count(len(blocks))
        length = int.from_bytes(content[at : at + 4])
        if not _IMAGE_2005.size <= length <= len(content) - at:
            return blocks + [b""] * (at < claimed)
        blocks.append(content[at : at + length])
        at += length
    return blocks


def _images(blocks: list[bytes], count: int, image: Callable[[bytes], Entry]) -> list[Entry]:
    """Up to 2005, `count` is of fingers, each of which may have several images."""
    check_count(count)
    found = []
    for block in blocks + [b""] * (count - len(blocks)):
        try:
            found.append(image(block))
        except (struct.error, IndexError):
            found.append(Entry.failing(_damaged("this image is missing or cut short")))
    return found


def _image_2005(block: bytes, coding: _Coding) -> Entry:
    position, impression, width, height = _IMAGE_2005.unpack_from(block)
    return _entry(block[_IMAGE_2005.size :], (width, height), coding, position, impression)


def _image_2011(block: bytes, certified: int) -> Entry:
    at = _QUALITIES_2011 + 1 + 5 * block[_QUALITIES_2011]
    if certified:
        at += 1 + 3 * block[at]
    position, *coding, impression, width, height, length = _IMAGE_2011.unpack_from(block, at)
    data = block[at + _IMAGE_2011.size :][:length]
    return _entry(data, (width, height), _Coding(*coding), position, impression)


def _entry(
    data: bytes, size: tuple[int, int], coding: _Coding, position: int, impression: int
) -> Entry:
    bare = Bare(*size, coding.bits) if coding.compression in _UNCOMPRESSED else None
    per_inch = _PER_INCH.get(coding.unit, 0)
    resolution = tagged_resolution(coding.across * per_inch, coding.down * per_inch)
    claims = {"position": position, "impression": impression, **resolution}
    return replace(embedded.entry(data, bare), claims=claims)
