"""Goes through a command's files, and tells on stderr how far it is and what failed."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from fpcore.cli.inputs import File
from fpcore.cli.lines import Row
from fpcore.errors import InputError, excerpt
from fpcore.inference import parallel

# What fails one file, and not the run.
FAILURES = InputError, OSError, MemoryError
# A file's rows, and its errors with their page.
Done = tuple[list[Row], list[tuple[int | None, Exception]]]


def each(
    files: Sequence[File],
    work: Callable[[File], Done],
    jobs: int,
    write: Callable[[File, Sequence[Row], bool], None],
) -> int:
    """Gives `write` each file's rows in order, and whether it is whole. Returns the exit status."""
    progress, failures = _Progress(len(files)), 0
    with closing(parallel.in_order(work, files, jobs)) as outcomes:
        for file, (rows, errors) in zip(files, outcomes, strict=True):
            write(file, rows, not errors)
            failures += bool(errors)
            for page, error in errors:
                progress.say(f"fpcore: {_message(file, page, error)}")
            progress.advance()
    progress.say(f"fpcore: {failures} of {len(files)} files failed" if failures else "")
    return 1 if failures else 0


def _message(file: File, page: int | None, error: Exception) -> str:
    text = str(error) or "there is not enough memory"
    if text.startswith((excerpt(file.path), excerpt(Path(file.path)))):
        return text
    return f"{excerpt(file.path)}: {f'page {page}: ' if page else ''}{text}"


class _Progress:
    """A bar on stderr, where that is a terminal."""

    def __init__(self, total: int) -> None:
        self._total, self._done, self._shown = total, 0, 0.0
        self._start, self._live = time.monotonic(), sys.stderr.isatty() and total > 1

    def advance(self) -> None:
        self._done, now = self._done + 1, time.monotonic()
        if self._live and now - self._shown > 0.1:
            self._shown, share = now, self._done / self._total
            left = (now - self._start) * (1 / share - 1)
            bar = f"[{'#' * int(30 * share):<30}] {self._done}/{self._total}, {left:.0f} s left"
            print(f"\x1b[K{bar}", end="\r", file=sys.stderr, flush=True)

    def say(self, message: str) -> None:
        print("\x1b[K" * self._live + message, end="\n" if message else "", file=sys.stderr)
