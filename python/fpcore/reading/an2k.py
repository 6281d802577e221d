"""The friction ridge images of an ANSI/NIST-ITL transaction."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from fpcore.errors import InputError, excerpt
from fpcore.reading import embedded, transaction
from fpcore.reading.embedded import Bare
from fpcore.reading.scan import Entry, tagged_resolution
from fpcore.reading.transaction import Fields, Record

_BINARY_IMAGES, _TAGGED_IMAGES = range(3, 8), (13, 14, 15, 19)
_HALF_RESOLUTION, _BLACK_AND_WHITE, _USER_DEFINED = (3, 5), (5, 6), 7
# Length, IDC, impression, six finger positions, resolution flag, size and compression.
_HEADER = struct.Struct(">4xBB6sBHHB")
_COMPRESSED = re.compile(rb"\xff\xa0\xff|\xff\xd8\xff|\x89PNG|\0\0\0\x0cjP  |\xff\x4f\xff\x51")
_NO_POSITION, _MM_PER_INCH, _USUAL_PER_MM = 255, 25.4, 19.69
# The field in which Types 14, 15 and 19 explain a missing print.
_AMPUTATED = 18


class Found(NamedTuple):
    """`positions` are all the fingers that it may be, the likeliest first."""

    record: Record
    entry: Entry
    positions: list[int]


def entries(content: bytes) -> list[Entry]:
    records = transaction.records(content)
    found = [image.entry for image in images(records)]
    if not found:
        kinds = ", ".join(map(str, sorted({record.kind for record in records})))
        raise InputError(
            f"the ANSI/NIST file holds no image of a print, only records of type {excerpt(kinds)}; "
            "export it with its images"
        )
    return found


def images(records: Sequence[Record]) -> Iterator[Found]:
    header = Fields(records[0].content)
    for number, record in enumerate(records, 1):
        if record.kind not in (*_BINARY_IMAGES, *_TAGGED_IMAGES):
            continue
        positions: list[int] = []
        if not record.content:
            entry = Entry.failing(transaction.damaged("this record is missing or cut short"))
        elif record.kind in _BINARY_IMAGES:
            entry, positions = _binary(record, header)
        else:
            fields = Fields(record.content)
            if not fields.data and fields.text(_AMPUTATED):
                continue
            entry, positions = _tagged(fields), fields.codes(13)
        claims: dict[str, Any] = {"record_type": record.kind, "idc": record.listed_idc}
        claims |= {name: value for name, value in entry.claims.items() if value is not None}
        claims["position"] = positions[0] if positions else None
        name = f"record {number} (Type-{record.kind}, IDC {claims['idc']})"
        yield Found(record, replace(entry, name=name, claims=claims), positions)


def _binary(record: Record, header: Fields) -> tuple[Entry, list[int]]:
    if len(record.content) < _HEADER.size:
        return Entry.failing(transaction.damaged("this record ends inside its header")), []
    idc, impression, positions, native, width, height, compressed = _HEADER.unpack_from(
        record.content
    )
    data, one_bit = record.content[_HEADER.size :], record.kind in _BLACK_AND_WHITE
    if record.kind == _USER_DEFINED and len(data) != width * height and not _COMPRESSED.match(data):
        return _user_defined(record.content), []
    if one_bit and compressed:
        entry = Entry.failing("facsimile compression is not read; export the image uncompressed")
    else:
        bare = None if compressed else Bare(width, height, 1 if one_bit else 8, one_bit)
        entry = embedded.entry(data, bare)
    per_mm = header.number(12) or (header.number(11) if native else _USUAL_PER_MM)
    if record.kind in _HALF_RESOLUTION and per_mm > 0.75 * _USUAL_PER_MM:
        per_mm /= 2  # the header speaks of the file's other records
    resolution = tagged_resolution(per_mm * _MM_PER_INCH, per_mm * _MM_PER_INCH)
    claims = {"idc": idc, "impression": impression, **resolution}
    return replace(entry, claims=claims), [code for code in positions if code != _NO_POSITION]


def _user_defined(record: bytes) -> Entry:
    """A Type-7 record with a header of its sender's own."""
    if start := _COMPRESSED.search(record, 5, 256):
        return embedded.entry(record[start.start() :], None)
    return Entry.failing("its layout is its sender's own; ask for the image as Type-13")


def _tagged(fields: Fields) -> Entry:
    width, height, unit, bits = (int(fields.number(number)) for number in (6, 7, 8, 12))
    if fields.data:
        raw = fields.text(11).upper() in (b"NONE", b"0")
        entry = embedded.entry(fields.data, Bare(width, height, bits) if raw else None)
    else:
        entry = Entry.failing("it holds no image data; export it with its image")
    per_inch = {1: 1, 2: _MM_PER_INCH / 10}.get(unit, 0)
    resolution = tagged_resolution(fields.number(9) * per_inch, fields.number(10) * per_inch)
    claims = {"idc": fields.code(2), "impression": fields.code(3), **resolution}
    return replace(entry, claims=claims)
