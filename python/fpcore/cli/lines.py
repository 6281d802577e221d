"""The form of a batch's output, JSON Lines or CSV: how it is written, and read back."""

from __future__ import annotations

import codecs
import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fpcore.datasets.tables import as_text, csv_line, from_text

Row = dict[str, Any]

_OPEN_NAME = re.compile(rb'"(?:[^"]|"")*+')
_NAME = re.compile(r'(?:"((?:[^"]|"")*+)"|([^",][^,]*)),')
_LONGEST_NAME = 8192


class Record(NamedTuple):
    """A row as it stands in a file, from `line` on. `row` is None if it is not one of ours."""

    line: int
    text: bytes
    row: Row | None


def xy(row: Row) -> list[complex]:
    return [complex(float(row["x"]), float(row["y"]))]


@dataclass(frozen=True)
class Form:
    """CSV with `columns`, from `image` to `page`; or else JSON lines, which all have `key`.

    `locate` gives the positions in a row, by which it can be told from another image's.
    """

    key: str = ""
    columns: Sequence[str] = ()
    locate: Callable[[Row], list[complex]] = xy

    @property
    def header(self) -> bytes:
        return csv_line(self.columns).encode() if self.columns else b""

    def encoded(self, row: Row) -> bytes:
        if not self.columns:
            return json.dumps(row).encode() + b"\n"
        cells = as_text(row["image"]), *map(row.get, self.columns[1:])
        return csv_line(cells).encode(errors="surrogateescape")

    def spots(self, row: Row) -> list[complex]:
        try:
            return self.locate(row)
        except (ValueError, LookupError, TypeError):  # edited since
            return []

    def is_header(self, line: bytes) -> bool:
        return line.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n") == self.header

    def is_cut(self, text: bytes, names: Iterable[str]) -> bool:
        """Whether the text is the start of a row of one of these images."""
        if text.endswith(b"}") and text.count(b"{") == text.count(b"}"):
            return False
        for name in names:
            if self.columns:
                opening = csv_line([as_text(name), ""])[:-1].encode(errors="surrogateescape")
            else:
                opening = self.encoded({"image": name, "page": 0}).removesuffix(b"0}\n")
            if opening.startswith(text) or (
                text.startswith(opening) and b"\n" not in text[len(opening) :]
            ):
                return True
        return False

    def records(self, lines: Iterable[bytes]) -> Iterator[Record]:
        """From the lines below the header. Only a quoted name goes on over a line's end."""
        text, first = b"", 1 + bool(self.columns)
        for line in lines:
            text += line
            if self.columns and len(text) < _LONGEST_NAME and _OPEN_NAME.fullmatch(text):
                continue
            if text.strip():
                yield Record(first, text, self._row(text))
            text, first = b"", first + text.count(b"\n")
        if text:
            yield Record(first, text, None)

    def _row(self, text: bytes) -> Row | None:
        try:
            if self.columns:
                return self._cells(text.decode(errors="surrogateescape"))
            row: Row = json.loads(text)
            ours = {"page", "position", self.key} <= row.keys() and isinstance(row["image"], str)
        except (ValueError, LookupError, AttributeError, RecursionError, csv.Error):
            return None
        return row if ours else None

    def _cells(self, text: str) -> Row | None:
        if (match := _NAME.match(text)) is None:
            return None
        name = from_text(match[2] or match[1].replace('""', '"'))
        cells = [name, *next(csv.reader([text[match.end() :]]))]
        # A stray quote before a name runs on to the next quote, over whole rows.
        swallowed = "\n" in name and name.count(",") >= len(self.columns) - 1
        if swallowed or len(cells) < len(self.columns):
            return None
        return dict(zip(self.columns, cells, strict=False))
