"""Runs a job over many files: in order, on several threads, past bad files, and resumably."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fpcore import reading
from fpcore.cli import common, inputs
from fpcore.cli.inputs import File
from fpcore.cli.lines import Form, Row
from fpcore.cli.pictures import Album, Picture, Taken
from fpcore.cli.progress import FAILURES, Done, each
from fpcore.cli.resume import Resumed
from fpcore.detector import Detector
from fpcore.errors import InputError, excerpt
from fpcore.inference import parallel
from fpcore.inference.selfcheck import SAMPLES
from fpcore.reading.scan import Scan, checked_resolution

# The options that change no result and no picture.
_FREE = {"run", "inputs", "sample", "resume", "overwrite", "jobs", "device"}
# What a record says of its image.
_CLAIMS = ("position", "record_type", "idc", "impression")


class Outcome(NamedTuple):
    """What one image gave."""

    rows: list[Row]
    pictures: Sequence[Picture]


Job = Callable[[Scan], Outcome]


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)[xX](\d+)", text)
    if match is None:
        raise argparse.ArgumentTypeError(
            f"write WIDTHxHEIGHT, such as 388x374, not {excerpt(text)}"
        )
    return int(match[1]), int(match[2])


def add_options(parser: argparse.ArgumentParser, sample: Path = SAMPLES["whorl"]) -> None:
    parser.add_argument("inputs", nargs="*", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument(
        "--sample",
        action="store_const",
        const=[sample],
        default=[],
        help="use a bundled synthetic image",
    )
    common.add_dpi(parser)
    parser.add_argument(
        "--raw", type=_size, metavar="WxH", help="the files are headerless 8 or 16 bit grey"
    )
    parser.add_argument(
        "--resume", type=Path, metavar="FILE", help="append to FILE, skipping the images in it"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace pictures made from other images too"
    )
    common.add_jobs(parser)


def run(
    options: common.Options,
    detector: Detector,
    job: Job,
    form: Form,
    folders: Sequence[Path | None],
) -> int:
    """`folders` are where the job's pictures go."""
    if not options.inputs and not options.sample:
        raise InputError("no input; name files or folders, or pass --sample")
    if options.dpi is not None:
        checked_resolution(options.dpi)
    jobs, outs = parallel.job_count(options.jobs), [folder for folder in folders if folder]
    suffixes = inputs.RAW_SUFFIXES if options.raw else reading.SUFFIXES
    found = inputs.find(options.inputs + options.sample, suffixes, outs)
    album = Album(outs, found, options.overwrite)
    # Jobs that have no file of their own share the images of one.
    work = partial(_work, job, options.raw, album, max(jobs // len(found), 1))
    with closing(_output(options, detector, form, album.inputs, work)) as output:
        for folder in outs:
            folder.mkdir(parents=True, exist_ok=True)
        return each(output.pending, work, jobs, output.write)


def _work(
    job: Job, raw: tuple[int, int] | None, album: Album, jobs: int, file: File, dry: bool = False
) -> Done:
    """The rows of a file's sound images, and what is wrong with the others."""

    def one_image(numbered: tuple[int | None, Scan | InputError]) -> Done:
        page, scan = numbered
        if isinstance(scan, InputError):
            return [], [(None, scan)]
        try:
            outcome = job(scan)
            name = f"{file.name}.{page}" if page else file.name
            album.save(name, scan.pixels, outcome.pictures, dry)
        except FAILURES as error:
            return [], [(page, error)]
        source = {"image": file.name, "page": page, **{c: getattr(scan, c) for c in _CLAIMS}}
        return [source | row for row in outcome.rows], []

    done: Done = [], []
    try:
        for rows, errors in parallel.in_order(one_image, inputs.scans(file, raw), jobs):
            done[0].extend(rows)
            done[1].extend(errors)
    except FAILURES as error:
        done[1].append((None, error))
    return done


class Printed:
    """Output to stdout."""

    def __init__(self, form: Form, files: Sequence[File]) -> None:
        self._form, self.pending = form, files
        sys.stdout.buffer.write(form.header)

    def write(self, file: File, rows: Sequence[Row], whole: bool) -> None:
        sys.stdout.buffer.write(b"".join(map(self._form.encoded, rows)))
        sys.stdout.buffer.flush()

    def close(self) -> None:
        pass


def _output(
    options: common.Options,
    detector: Detector,
    form: Form,
    files: Sequence[File],
    work: Callable[[File, bool], Done],
) -> Printed | Resumed:
    if options.resume is None:
        return Printed(form, files)
    home = options.resume.resolve().parent

    def plain(value: object) -> object:
        if not isinstance(value, Path):
            return value
        path = value.resolve()
        return (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()

    def redo(file: File) -> list[Row]:
        rows, errors = work(file, True)
        for _, error in errors:
            if isinstance(error, Taken):
                raise error
        return rows

    given = vars(options) | {"model": detector.model_version, "threshold": detector.threshold}
    settings = {name: plain(value) for name, value in given.items() if value and name not in _FREE}
    return Resumed(options.resume, form, settings, files, redo, not options.model)
