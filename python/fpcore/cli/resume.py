"""`--resume`: goes on with a batch's output, once it is sure that the file is this batch's.

Nothing is written before that. Nothing is ever removed but a last row that was cut short.
"""

from __future__ import annotations

import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import IO, Any, NoReturn

from fpcore.cli.inputs import File
from fpcore.cli.journal import Journal, Stamp, line_checksum
from fpcore.cli.lines import Form, Record, Row
from fpcore.cli.pictures import Taken
from fpcore.errors import InputError, excerpt

# A file with no journal is judged by doing this many of its images again.
_SAMPLES, _SAME_PX = 8, 16
_SAME_FIELDS = ("width", "height", "method", "hand_source", "vector_version")
# The model shipped before there were journals. Its files go on with the one shipped now.
FIRST_MODEL = "compact-29386cba"
_REPEAT = "; repeat the command that began it, or choose another file"


class Resumed:
    """`pending` are the files still to do. `redo` gives a file's rows without writing anything."""

    def __init__(
        self,
        path: Path,
        form: Form,
        settings: Mapping[str, Any],
        files: Sequence[File],
        redo: Callable[[File], list[Row]],
        shipped: bool,
    ) -> None:
        self._path, self._form, self._redo, self._shipped = path, form, redo, shipped
        self._files, self._root = {file.name: file for file in files}, files[0].root
        self._journal = Journal(path)
        # By image: its number of rows, its first row's checksum, and its rows where needed later.
        self._counts, self._firsts = Counter[str](), dict[str, int]()
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._samples: list[File] = []
        self._last, self._cut, self._ending = "", 0, b""
        size = path.stat().st_size if path.exists() else 0
        if size:
            with path.open("rb") as lines:
                self._read(lines)
        self._check(json.loads(json.dumps(settings)), size)
        self.pending = [file for file in files if not self._is_done(file)]

        with path.open("ab") as stream:
            if self._cut:
                stream.truncate(size - self._cut)
            stream.write(self._ending if size > self._cut else form.header)
        self._journal.open(settings, self._root)
        for name in self._counts.keys() & self._files.keys() - self._journal.entries.keys():
            facts = self._counts[name], name != self._last, self._firsts[name]
            self._journal.add(name, self._files[name].path, *facts)
        self._stream = path.open("ab")

    def write(self, file: File, rows: Sequence[Row], whole: bool) -> None:
        if not (rows or whole):
            return
        lines = list(map(self._form.encoded, self._missing(self._rows.get(file.name, []), rows)))
        first = self._firsts.get(file.name, line_checksum(b"".join(lines[:1])))
        self._journal.add(file.name, file.path, self._counts[file.name] + len(lines), whole, first)
        self._stream.write(b"".join(lines))
        self._stream.flush()

    def close(self) -> None:
        self._stream.close()
        self._journal.close()

    def _refuse(self, reason: str) -> NoReturn:
        raise InputError(f"{self._path} is left as it is: {reason}")

    def _read(self, lines: IO[bytes]) -> None:
        header = lines.readline() if self._form.header else b""
        if not self._form.is_header(header):
            if not self._form.header.startswith(header):
                self._refuse("it is not this command's output in this format; choose another file")
            self._cut = len(header)
        for record in self._form.records(lines):
            if self._is_cut(record):
                self._cut = len(record.text)
            elif record.row is None:
                self._refuse(
                    f"line {record.line} is not this command's output in this format; "
                    "mend it, or choose another file"
                )
            else:
                self._note(record.row, record.text)

    def _is_cut(self, record: Record) -> bool:
        if record.row is None:
            return self._form.is_cut(record.text, [*self._files, *self._journal.entries])
        if record.text.endswith(b"\n") or record.row["image"] not in self._files:
            return False
        # It has every cell, but may lack its page number or the end of it.
        fresh = self._again(self._files[record.row["image"]])
        longer = (self._form.encoded(row)[:-2].startswith(record.text) for row in fresh)
        return any(longer) or (any(map(_page, fresh)) and not _page(record.row))

    def _note(self, row: Row, text: bytes) -> None:
        name = row["image"]
        if name != self._last and not self._needs_rows(self._last):
            self._rows.pop(self._last, None)
        if name not in self._counts:
            self._firsts[name] = line_checksum(text)
            if len(self._samples) < _SAMPLES and (file := self._on_disk(name)):
                self._samples.append(file)
        self._counts[name] += 1
        self._rows[name].append(row)
        self._last, self._ending = name, b"" if text.endswith(b"\n") else b"\n"

    def _needs_rows(self, name: str) -> bool:
        entry = self._journal.entries.get(name)
        return bool(entry and not entry.whole) or any(file.name == name for file in self._samples)

    def _on_disk(self, name: str) -> File | None:
        file = self._files.get(name) or File(f"{self._root}{os.sep}{name}", name, self._root)
        return file if os.path.isfile(file.path) else None  # noqa: PTH113 (never raises)

    def _check(self, settings: Mapping[str, Any], size: int) -> None:
        journal, entries = self._journal, self._journal.entries
        tied = (name in entries and entries[name].first == x for name, x in self._firsts.items())
        if not size or (self._firsts and not any(tied)):  # the journal is another file's
            journal.forget()
        if not journal.settings:
            return self._check_samples()
        for name in {**settings, **journal.settings}:
            if (was := journal.settings.get(name)) != (now := settings.get(name)):
                self._refuse(
                    f"it was begun with {name} {excerpt(json.dumps(was))}, not "
                    f"{excerpt(json.dumps(now))}{_REPEAT}"
                )
        # A folder that has moved is known by its files.
        if journal.root != self._root and not self._counts.keys() <= self._files.keys():
            self._refuse(f"it is for images in {journal.root}; name those, or choose another file")
        for name in self._counts:
            if (
                name in self._files
                and name in entries
                and not self._is_unchanged(self._files[name])
            ):
                self._refuse(
                    f"its {name} was another image than {self._files[name].path}; "
                    "choose another file, or delete that image's rows to do it again"
                )

    def _check_samples(self) -> None:
        if self._counts and not self._samples:
            self._refuse(f"none of its images is among the inputs{_REPEAT}")
        found: list[bool] = []
        for file in self._samples:
            fresh = self._again(file)
            for old in self._rows[file.name]:
                own = [row for row in fresh if _page(row) in ("", _page(old))]
                if own and (field := self._differing(old, own[0])):
                    self._refuse(f"its {file.name} has another {field}{_REPEAT}")
                spots = [spot for row in own for spot in self._form.spots(row)]
                found += [_apart([spot], spots) <= _SAME_PX for spot in self._form.spots(old)]
        if 2 * sum(found) < len(found):
            self._refuse(f"its results are not those of these images{_REPEAT}")

    def _differing(self, old: Row, new: Row) -> str | None:
        """The first field that shows another image, option or model."""
        if self._form.columns:
            return next((f for f in _SAME_FIELDS if f in old and old[f] != str(new[f])), None)
        fields = list(_SAME_FIELDS)
        if "argument" in (old.get("dpi_source"), new.get("dpi_source")):
            fields += ["dpi_source", "dpi"]
        if not (self._shipped and old.get("model") == FIRST_MODEL):
            fields.append("model")
        return next((field for field in fields if old.get(field) != new.get(field)), None)

    def _again(self, file: File) -> list[Row]:
        try:
            return self._redo(file)
        except Taken:
            self._refuse(f"the pictures under {file.name} are of another image{_REPEAT}")

    def _is_unchanged(self, file: File) -> bool:
        was = self._journal.entries[file.name].stamp
        return (Stamp.of(file.path, was) or was).checksum == was.checksum

    def _is_done(self, file: File) -> bool:
        entry, count = self._journal.entries.get(file.name), self._counts[file.name]
        if entry is None:
            return count > 0 and file.name != self._last
        if not count:
            return not entry.rows and self._is_unchanged(file)
        return entry.whole and (count >= entry.rows or file.name != self._last)

    def _missing(self, old: Sequence[Row], fresh: Sequence[Row]) -> list[Row]:
        """The rows of an image that a kill or a bad page kept out of the file."""
        missing: list[Row] = []
        for page, rows in groupby(fresh, _page):
            new, had = list(rows), [row for row in old if page in ("", _page(row))]
            if not had:
                missing += new
            elif len(had) < len(new):
                spots = [spot for row in had for spot in self._form.spots(row)]
                apart = [_apart(self._form.spots(row), spots) for row in new]
                if apart.count(0) == len(had):  # a row before the last one was deleted on purpose
                    missing += new[len(new) - apart[::-1].index(0) :]
                else:
                    farthest = sorted(range(len(new)), key=apart.__getitem__)[len(had) :]
                    missing += [new[i] for i in sorted(farthest)]
        return missing


def _page(row: Row) -> str:
    return str(row["page"] or "")


def _apart(spots: Sequence[complex], others: Sequence[complex]) -> float:
    return min((abs(a - b) for a in spots for b in others), default=math.inf)
