"""The file beside a batch's output that says how it was made, and from which files."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from fpcore import reading
from fpcore.errors import InputError

_OPENING = b'{"fpcore_journal": 1'


class Stamp(NamedTuple):
    """A file's checksum, and the facts that spare reading it again while they hold."""

    checksum: int
    facts: list[int]

    @classmethod
    def of(cls, path: str, earlier: Stamp | None = None) -> Stamp | None:
        with suppress(InputError, OSError):
            status = os.stat(path)  # noqa: PTH116 (quicker, and run for every file)
            facts = [status.st_size, status.st_mtime_ns, status.st_ino]
            if earlier and earlier.facts == facts:
                return earlier
            checksum = 0
            with reading.open_file(Path(path)) as file:
                while chunk := file.read(1 << 20):
                    checksum = zlib.crc32(chunk, checksum)
            return cls(checksum, facts)
        return None


class Entry(NamedTuple):
    """An input. It is `whole` unless a page failed; `first` is its first row's `line_checksum`."""

    stamp: Stamp
    rows: int
    whole: bool
    first: int


def line_checksum(line: bytes) -> int:
    return zlib.crc32(line.rstrip())


class Journal:
    """JSON lines: the settings and the inputs' folder, and then a line for each input."""

    def __init__(self, output: Path) -> None:
        self.path = output.with_name(f"{output.name}.journal")
        self.settings: dict[str, Any] = {}
        self.root: str | None = None
        self.entries: dict[str, Entry] = {}
        self._stream: IO[bytes] | None = None
        if self.path.exists():
            self._read()

    def _read(self) -> None:
        with self.path.open("rb") as lines:
            if not _OPENING.startswith(lines.read(len(_OPENING))):
                raise InputError(f"{self.path} is needed for the journal; move it away")
            lines.seek(0)
            for line in lines:
                with suppress(ValueError, TypeError, LookupError):  # cut short by a kill
                    if isinstance(item := json.loads(line), dict):
                        self.settings, self.root = dict(item["settings"]), item["root"]
                    else:
                        name, stamp, *rest = item
                        self.entries[name] = Entry(Stamp(*stamp), *rest)

    def forget(self) -> None:
        self.settings, self.root, self.entries = {}, None, {}

    def open(self, settings: Mapping[str, Any], root: str) -> None:
        """Goes on with the file, or starts it anew if it was forgotten."""
        self._stream = self.path.open("ab" if self.settings else "wb")
        head = {"fpcore_journal": 1, "settings": settings, "root": root}
        self._put(b"\n" * bool(self.settings) + json.dumps(head).encode())

    def add(self, name: str, path: str, rows: int, whole: bool, first: int) -> None:
        if stamp := Stamp.of(path):
            self._put(json.dumps([name, stamp, rows, whole, first]).encode())

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _put(self, line: bytes) -> None:
        assert self._stream is not None
        self._stream.write(line + b"\n")
        self._stream.flush()
