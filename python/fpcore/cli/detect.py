"""`fpcore detect`."""

from __future__ import annotations

from pathlib import Path

from fpcore import standards
from fpcore.cli import batch, common
from fpcore.cli.lines import Row
from fpcore.datasets.labels import POINT_COLUMNS, Label, point_row
from fpcore.drawing import draw
from fpcore.reading.scan import Scan
from fpcore.results import Result

_RECORDS = {
    "iso": lambda result, one: standards.to_iso(result, one).hex(),
    "incits": lambda result, one: standards.to_incits(result, one).hex(),
    "efs": standards.to_efs,
}
_CSV_COLUMNS = (*POINT_COLUMNS, "score", "print", "page")


def register(commands: common.Commands) -> None:
    parser = common.command(commands, "detect", run)
    batch.add_options(parser)
    parser.add_argument(
        "--draw", type=Path, metavar="DIR", help="write a marked picture of each image"
    )
    parser.add_argument(
        "--format",
        choices=("json", "csv", *_RECORDS),
        default="json",
        help="a JSON line an image (default), a CSV row a point, or a standard record a print",
    )
    common.add_detector(parser)


def run(options: common.Options) -> int:
    """Find cores and deltas."""
    detector = common.detector(options)

    def job(scan: Scan) -> batch.Outcome:
        result = detector.detect(scan, options.dpi)
        pictures = {"points": draw(scan, result)} if options.draw else {}
        return batch.Outcome(_rows(result, options.format), pictures)

    return batch.run(options, job, options.draw, _CSV_COLUMNS if options.format == "csv" else None)


def _rows(result: Result, style: str) -> list[Row]:
    if style == "json":
        return [result.to_dict()]
    if style in _RECORDS:
        return [{style: [_RECORDS[style](result, one) for one in result.prints or [None]]}]
    return [
        point_row(Label(p.kind, p.x, p.y, p.angle, True, p.role, p.arms))
        | {"score": p.score, "print": number}
        for number, one in enumerate(result.prints, 1)
        for p in one.points
    ]
