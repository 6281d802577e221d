"""`fpcore evaluate`."""

from __future__ import annotations

from pathlib import Path

from fpcore import evaluation
from fpcore.cli import common
from fpcore.inference import parallel


def register(commands: common.Commands) -> None:
    parser = common.command(commands, "evaluate", run)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--stability",
        action="store_true",
        help="also turn, invert and shift each image, as is done where there are no labels",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    common.add_method(parser)
    common.add_jobs(parser)
    common.add_detector(parser)


def run(options: common.Options) -> None:
    """Score points, patterns and masks against labelled folders."""
    jobs = parallel.job_count(options.jobs)
    figures = evaluation.evaluate(
        common.detector(options), options.folders, options.method, options.stability, jobs
    )
    tables = (
        common.table({f"{measure} in": name, **row} for name, row in by_folder.items())
        for measure, by_folder in figures.items()
    )
    print(common.as_json(figures) if options.json else "\n\n".join(tables))
