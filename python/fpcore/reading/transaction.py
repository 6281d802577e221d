"""The records and fields of an ANSI/NIST-ITL transaction in the traditional encoding."""

from __future__ import annotations

import re
from typing import NamedTuple

from fpcore.errors import InputError
from fpcore.reading.scan import check_count

SIGNATURE = re.compile(rb"1\.0*1:")
ITEM, REPEAT, FIELD, END = b"\x1f", b"\x1e", b"\x1d", b"\x1c"
BINARY_TYPES = range(3, 9)
LENGTH = re.compile(rb"(\d{1,2})\.0*1:(\d{1,12})[\x1c\x1d]")
_TAG = re.compile(rb"(?:^|\x1d)\d{1,2}\.(\d{1,9}):")
_DATA = 999
# Each search for a record that is out of place may read the whole file.
_MOST_SEARCHES = 32


class Fields:
    """A tagged record's text by field number, and its binary `data`, if it has any."""

    def __init__(self, record: bytes) -> None:
        self._record = record
        self.data: bytes | None = None
        self.starts: dict[int, int] = {}
        self.spans: dict[int, slice] = {}
        for tag in _TAG.finditer(record):
            number = int(tag[1])
            self.starts.setdefault(number, tag.start())
            if number == _DATA:
                self.data = record[tag.end() : -1]
                break
            end = record.find(FIELD, tag.end())
            self.spans.setdefault(number, slice(tag.end(), len(record) - 1 if end < 0 else end))

    def text(self, field: int) -> bytes:
        return self._record[self.spans.get(field, slice(0))].strip(b" \t\r\n")

    def rows(self, field: int) -> list[list[bytes]]:
        return [row.split(ITEM) for row in self.text(field).split(REPEAT) if row]

    def number(self, field: int) -> float:
        """Zero where the field is missing or is not a number."""
        text = self.text(field)
        return float(text) if re.fullmatch(rb"\d{1,9}(\.\d{0,9})?", text) else 0

    def codes(self, field: int) -> list[int]:
        """The whole number that opens each repeat."""
        return [code for row in self.rows(field) if (code := whole(row[0])) is not None]

    def code(self, field: int) -> int | None:
        return next(iter(self.codes(field)), None)


class Record(NamedTuple):
    """`listed_idc` is from the Type-1 record. One that was not found has no `content`."""

    kind: int
    listed_idc: int | None
    start: int
    content: bytes

    @property
    def end(self) -> int:
        return self.start + len(self.content)


def whole(text: bytes) -> int | None:
    return int(text) if re.fullmatch(rb" *\d{1,9} *", text) else None


def damaged(cause: str) -> str:
    return f"the ANSI/NIST file is truncated or damaged: {cause}; export it again"


def records(content: bytes) -> list[Record]:
    """The Type-1 record and all that it lists. Those after a wrong length are searched for."""
    found = [Record(1, None, 0, content[: content.find(END) + 1])]
    listed = Fields(found[0].content).rows(3)
    if not listed:
        raise InputError(damaged("it has no list of records"))
    check_count(len(listed) - 1)
    latest = searches = 0
    for row in listed[1:]:
        kind, idc = whole(row[0]), whole(row[-1])
        if kind is None or not 2 <= kind <= 99:
            raise InputError(damaged(f"field 1.003 lists the record type {row[0][:20]!r}"))
        last = found[latest]
        start = last.end
        record = _record(content, start, kind)
        doubtful = not record or not found[-1].content
        if doubtful and idc is not None and (searches := searches + 1) <= _MOST_SEARCHES:
            opening = _opening(kind, idc).search(content, last.start + 1)
            start = opening.start() if opening else start
            record = _record(content, start, kind)
            if record and start < last.end and last.kind != 1:  # the one before has lost bytes
                found[latest] = last._replace(content=b"")
        found.append(Record(kind, idc, start, record))
        latest = len(found) - 1 if record else latest
    return found


def _record(content: bytes, at: int, kind: int) -> bytes:
    if kind in BINARY_TYPES:
        length = int.from_bytes(content[at : at + 4], "big")
    else:
        tag = LENGTH.match(content, at)
        length = int(tag[2]) if tag and int(tag[1]) == kind else 0
    return content[at : at + length] if 5 <= length <= len(content) - at else b""


def _opening(kind: int, idc: int) -> re.Pattern[bytes]:
    """A binary record is known by the unused finger positions in its header."""
    if kind in BINARY_TYPES:
        return re.compile(rb"(?s)[\x00-\x04]...\x%02x[\x00-\x3f][\x00-\x3f]\xff{5}" % (idc % 256))
    return re.compile(rb"%d\.0*1:\d{1,12}\x1d%d\.0*2:0*%d\x1d" % (kind, kind, idc))
