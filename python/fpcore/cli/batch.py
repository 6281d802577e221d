"""Runs a job over many files: in order, on several threads, past bad files, and resumably."""

from __future__ import annotations

import argparse
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from fpcore.cli import common, inputs
from fpcore.cli.lines import Lines, Row
from fpcore.errors import InputError
from fpcore.inference import parallel
from fpcore.inference.selfcheck import SAMPLES
from fpcore.reading.scan import Scan, checked_dpi


class Outcome(NamedTuple):
    """What one image gave: its rows of output, and its pictures by kind."""

    rows: list[Row]
    pictures: Mapping[str, Image.Image]


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)[xX](\d+)", text)
    if match is None:
        raise argparse.ArgumentTypeError(f"write WIDTHxHEIGHT, such as 388x374, not {text!r}")
    return int(match[1]), int(match[2])


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="*", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument("--sample", action="store_true", help="use the bundled synthetic print")
    parser.add_argument(
        "--dpi", type=float, help="the resolution (default: from the file or the ridges)"
    )
    parser.add_argument(
        "--raw", type=_size, metavar="WxH", help="the files are headerless 8 or 16 bit grey"
    )
    parser.add_argument(
        "--resume", type=Path, metavar="FILE", help="append to FILE, skipping the images in it"
    )
    common.add_jobs(parser)


def run(
    options: common.Options,
    job: Callable[[Scan], Outcome],
    pictures: Path | None,
    columns: tuple[str, ...] | None = None,
) -> int:
    """Writes JSON Lines, or CSV with the given columns."""
    if not options.inputs and not options.sample:
        raise InputError("no input; name files or folders, or pass --sample")
    if options.dpi is not None:
        checked_dpi(options.dpi)
    jobs = parallel.job_count(options.jobs)
    files = inputs.find(
        options.inputs + [SAMPLES["whorl"]] * options.sample, bool(options.raw), pictures
    )
    protected = {os.path.realpath(file.path) for file in files} if pictures else set()
    if pictures:
        pictures.mkdir(parents=True, exist_ok=True)

    def work(file: inputs.File) -> list[Row] | str:
        rows: list[Row] = []
        try:
            for page, scan in inputs.scans(file, options.raw):
                outcome = job(scan)
                source = {"image": file.name, "page": page, "position": scan.position}
                rows += [source | row for row in outcome.rows]
                for kind, picture in outcome.pictures.items():
                    assert pictures is not None
                    name = f"{file.name}.{page}" if page else file.name
                    _save(picture, pictures / f"{name}.{kind}.png", protected)
        except (InputError, OSError, MemoryError) as error:
            return (
                str(error)
                if str(error).startswith(str(Path(file.path)))
                else f"{file.path}: {error}"
            )
        return rows

    failures = 0
    with closing(Lines(options.resume, columns, {file.name for file in files})) as lines:
        files = [file for file in files if file.name not in lines.done]
        progress = _Progress(len(files))
        with closing(parallel.in_order(work, files, jobs)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, str):
                    failures += 1
                    progress.say(f"fpcore: {outcome}")
                else:
                    lines.write(outcome)
                progress.advance()
        progress.say(f"fpcore: {failures} of {len(files)} files failed" if failures else "")
    return 1 if failures else 0


def _save(picture: Image.Image, path: Path, protected: set[str]) -> None:
    if os.path.realpath(path) in protected:
        raise InputError(f"its picture would overwrite the input {path}; choose another folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # never writes through a link
    picture.save(path, compress_level=1)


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
