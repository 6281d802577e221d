"""`fpcore annotate`."""

from __future__ import annotations

import os
import uuid
from functools import partial
from pathlib import Path

from fpcore import reading
from fpcore.cli import batch, common, inputs, progress
from fpcore.cli.lines import Form
from fpcore.detector import Detector
from fpcore.errors import InputError, excerpt
from fpcore.inference import parallel
from fpcore.reading import foreign, transaction
from fpcore.standards import transactions


def register(commands: common.Commands) -> None:
    parser = common.command(commands, "annotate", run)
    parser.add_argument("inputs", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("annotated"),
        metavar="DIR",
        help="for the annotated copies (default: annotated)",
    )
    parser.add_argument(
        "--no-segments", action="store_true", help="add no finger boxes (14.021) to a slap's record"
    )
    common.add_jobs(parser)
    common.add_detector(parser)


def run(options: common.Options) -> int:
    """Copy ANSI/NIST transactions, adding a Type-9 record for each finger."""
    jobs = parallel.job_count(options.jobs)
    files = inputs.find(options.inputs, reading.TRANSACTION_SUFFIXES, [options.out])
    work = partial(_work, common.detector(options), options.out, not options.no_segments)
    return progress.each(files, work, jobs, batch.Printed(Form(), files).write)


def _work(detector: Detector, folder: Path, segments: bool, file: inputs.File) -> progress.Done:
    try:
        with reading.open_file(file.path) as stream:
            content = stream.read(foreign.SAMPLE_BYTES)
            content += stream.read() if transaction.SIGNATURE.match(content) else b""
        annotated = transactions.annotate(content, detector, segments)
        _save(annotated.content, folder / file.name)
    except progress.FAILURES as error:
        return [], [(None, error)]
    row = {"file": file.name, "copy": str(folder / file.name), "added": annotated.added}
    return [row], [(None, error) for error in annotated.errors]


def _save(content: bytes, path: Path) -> None:
    """Whole or not at all, and never over another file, which may be an input or edited."""
    if os.path.lexists(path):
        if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
            return
        raise InputError(
            f"its copy would replace {excerpt(path)}; choose another folder with --out"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_copy = path.with_name(f".{uuid.uuid4().hex}")
    try:
        partial_copy.write_bytes(content)
        partial_copy.rename(path)
    finally:
        partial_copy.unlink(missing_ok=True)
