"""The images of an ANSI/NIST-ITL transaction: record types 4, 13 and 14.

Records are stepped over by their lengths, and only the header and the image records go to
`nistitl`, which would refuse a whole file for a fault in a record that holds no image.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import NoReturn

import numpy as np

from fpcore.errors import InputError
from fpcore.reading.arrays import eight_bit
from fpcore.reading.scan import Entry, Scan, check_size, tagged_dpi

SIGNATURE = re.compile(rb"1\.0*1:")
_LENGTH = re.compile(rb"(\d{1,2})\.0*1:(\d{1,12})[\x1c\x1d]")
_IMAGE_FIELD = re.compile(rb"\x1d1[34]\.0*999:")
# Length, image number, impression, six finger positions, resolution flag, size and compression.
_TYPE_4 = struct.Struct(">4xxxB5xBHHB")
_BINARY_TYPES = range(3, 9)
_MM_PER_INCH = 25.4

Fields = dict[int, list[bytes]]
Decode = Callable[[bytes], Scan]


def _damaged(cause: str) -> NoReturn:
    raise InputError(f"the ANSI/NIST file is truncated or damaged: {cause}; export it again")


def entries(content: bytes, decode: Decode) -> list[Entry]:
    """`decode` reads a compressed image in whichever format its bytes are."""
    first = _record(content, 0, 1)
    header = _fields(first)
    found: list[Entry] = []
    for kind, record in _records(content, len(first), header):
        if kind == 4:
            found.append(partial(_type_4, record, header, decode))
        elif kind in (13, 14) and (image := _IMAGE_FIELD.search(record)):
            fields = _fields(record[: image.start()])
            found.append(partial(_tagged, fields, record[image.end() : -1], decode))
    if not found:
        raise InputError("the ANSI/NIST file holds no image in a record of type 4, 13 or 14")
    return found


def _records(content: bytes, at: int, header: Fields) -> Iterator[tuple[int, bytes]]:
    for listed in header.get(3, [])[2::2]:
        if not re.fullmatch(rb"\d{1,2}", listed):
            _damaged(f"field 1.003 lists the record type {listed[:20]!r}")
        record = _record(content, at, int(listed))
        yield int(listed), record
        at += len(record)


def _record(content: bytes, at: int, kind: int) -> bytes:
    if kind in _BINARY_TYPES:
        length = int.from_bytes(content[at : at + 4], "big")
    else:
        tag = _LENGTH.match(content, at)
        if tag is None or int(tag[1]) != kind:
            _damaged(f"no record of type {kind} starts at byte {at}")
        length = int(tag[2])
    if not 5 <= length <= len(content) - at:
        _damaged(f"the type {kind} record at byte {at} claims {length} bytes")
    return content[at : at + length]


def _fields(text: bytes) -> Fields:
    """Each field's items, by field number."""
    try:
        import nistitl
    except ImportError as error:
        raise InputError("reading ANSI/NIST needs nistitl; run `pip install nistitl`") from error
    fields: Fields = {}
    items: list[bytes] = []

    def item(value: bytes | None) -> None:
        if value is not None:
            items.append(value)

    def field(tag: str, value: bytes | None) -> None:
        item(value)
        fields[int(tag.rstrip(":").partition(".")[2])] = items.copy()
        items.clear()

    try:
        nistitl.parse_record(text, lambda: None, field, item, item)
    except (nistitl.NistException, ValueError):
        _damaged("a field has no valid tag")
    return fields


def _number(fields: Fields, number: int) -> float:
    """Zero where the field is missing or is not a number."""
    text = (fields.get(number) or [b""])[0].strip()
    return float(text) if re.fullmatch(rb"\d{1,9}(\.\d{0,9})?", text) else 0


def _type_4(record: bytes, header: Fields, decode: Decode) -> Scan:
    if len(record) < _TYPE_4.size:
        _damaged("a type 4 record ends inside its header")
    position, native, width, height, compressed = _TYPE_4.unpack_from(record)
    data = record[_TYPE_4.size :]
    scan = decode(data) if compressed else _uncompressed(data, width, height, 8)
    dpi = (_number(header, 12) or (_number(header, 11) if native else 19.69)) * _MM_PER_INCH
    return Scan(
        scan.pixels, tagged_dpi(dpi, dpi) or scan.dpi, None if position == 255 else position
    )


def _tagged(fields: Fields, data: bytes, decode: Decode) -> Scan:
    width, height, unit, bits = (int(_number(fields, number)) for number in (6, 7, 8, 12))
    raw = fields.get(11, [b""])[0].strip().upper() in (b"NONE", b"0")
    scan = _uncompressed(data, width, height, bits) if raw else decode(data)
    per_inch = {1: 1, 2: _MM_PER_INCH / 10}.get(unit, 0)
    dpi = tagged_dpi(_number(fields, 9) * per_inch, _number(fields, 10) * per_inch)
    return Scan(scan.pixels, dpi or scan.dpi, int(_number(fields, 13)) if 13 in fields else None)


def _uncompressed(data: bytes, width: int, height: int, bits: int) -> Scan:
    check_size(width, height)
    channels = 3 if bits in (24, 48) else 1
    dtype = np.dtype(">u2" if bits > 8 * channels else "u1")
    if len(data) != width * height * channels * dtype.itemsize:
        _damaged(f"{len(data)} bytes cannot be {width} x {height} pixels of {bits} bits")
    return Scan(eight_bit(np.frombuffer(data, dtype).reshape(height, width, channels)))
