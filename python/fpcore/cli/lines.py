"""A batch's output: JSON Lines or CSV, written one whole file's rows at a time."""

from __future__ import annotations

import csv
import io
import json
import sys
from collections.abc import Container, Sequence
from pathlib import Path
from typing import IO, Any

from fpcore.datasets.tables import as_text, from_text
from fpcore.errors import InputError

Row = dict[str, Any]


class Lines:
    """Writes to stdout, or goes on with the file `resume`, whose images are then in `done`."""

    def __init__(
        self, resume: Path | None, columns: Sequence[str] | None, inputs: Container[str]
    ) -> None:
        self._columns, self._own = columns, resume is not None
        self._header = (",".join(columns) + "\n").encode() if columns else b""
        self.done: set[str] = set()
        self._stream: IO[bytes] = resume.open("a+b") if resume else sys.stdout.buffer
        try:
            kept = self._recover(resume, inputs) if resume else 0
        except InputError:
            self.close()
            raise
        if not kept:
            self._put(self._header)

    def write(self, rows: Sequence[Row]) -> None:
        if self._columns is None:
            text = "".join(json.dumps(row) + "\n" for row in rows)
        else:
            table = io.StringIO()
            writer = csv.DictWriter(
                table, self._columns, extrasaction="ignore", lineterminator="\n"
            )
            writer.writerows(row | {"image": as_text(row["image"])} for row in rows)
            text = table.getvalue()
        self._put(text.encode(errors="surrogateescape"))

    def close(self) -> None:
        if self._own:
            self._stream.close()

    def _put(self, content: bytes) -> None:
        self._stream.write(content)
        self._stream.flush()

    def _recover(self, path: Path, inputs: Container[str]) -> int:
        """Returns how many bytes are kept.

        A kill may have cut the last image's rows short, so it is done again if it is an input.
        """
        foreign = InputError(
            f"{path} is not this command's output in this format; choose another file"
        )
        self._stream.seek(0)
        opening = self._header or b'{"image": '
        if not opening.startswith(self._stream.read(len(opening))):
            raise foreign
        kept = end = self._stream.seek(len(self._header))
        last, record = None, b""
        for line in self._stream:
            record += line
            if not record.endswith(b"\n") or (self._columns and record.count(b'"') % 2):
                continue  # cut short, or a name with a line break in it
            try:
                name = self._name(record.decode(errors="surrogateescape"))
            except (ValueError, LookupError, TypeError, csv.Error) as error:
                raise foreign from error
            if name != last:
                self.done.update([] if last is None else [last])
                last, kept = name, end
            end, record = end + len(record), b""
        kept = 0 if last is None else kept if last in inputs else end
        self._stream.truncate(kept)
        return kept

    def _name(self, record: str) -> str:
        if self._columns:
            return from_text(next(csv.reader([record]))[0])
        return str(json.loads(record)["image"])
