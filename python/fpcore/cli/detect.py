"""`fpcore detect`."""

from __future__ import annotations

import struct
from pathlib import Path

from fpcore import standards
from fpcore.cli import batch, common
from fpcore.cli.lines import Form, Row, xy
from fpcore.cli.pictures import Picture
from fpcore.datasets.labels import POINT_COLUMNS, Label, point_row
from fpcore.drawing import draw
from fpcore.pipeline.conventions import DPI
from fpcore.reading.scan import Scan
from fpcore.results import Result

_RECORDS = {
    "iso": lambda result, one: standards.to_iso(result, one).hex(),
    "incits": lambda result, one: standards.to_incits(result, one).hex(),
    "efs": standards.to_efs,
}


def _first_core(record: str) -> list[complex]:
    """ISO and INCITS both keep the number of cores in the seventh byte, and then the first."""
    count, x, y = struct.unpack(">BHH", bytes.fromhex(record)[6:11].ljust(5, b"\0"))
    return [complex(x & 0x3FFF, y)] if count & 0xF else []


def _efs_core(fields: dict[str, str]) -> list[complex]:
    """In pixels at 500 dpi."""
    left, top = map(int, fields["9.300"].split("\x1f")[2:4])
    x, y = map(int, fields["9.320"].split("\x1f")[:2])
    return [complex(left + x, top + y) * DPI / 2540]


_FORMS = {
    "json": Form("points", locate=lambda row: [at for point in row["points"] for at in xy(point)]),
    "csv": Form(columns=(*POINT_COLUMNS, "score", "print", "page")),
    "iso": Form("iso", locate=lambda row: _first_core(row["iso"][0])),
    "incits": Form("incits", locate=lambda row: _first_core(row["incits"][0])),
    "efs": Form("efs", locate=lambda row: _efs_core(row["efs"][0])),
}


def register(commands: common.Commands) -> None:
    parser = common.command(commands, "detect", run)
    batch.add_options(parser)
    parser.add_argument(
        "--draw", type=Path, metavar="DIR", help="write a marked picture of each image"
    )
    parser.add_argument(
        "--format",
        choices=_FORMS,
        default="json",
        help="a JSON line an image (default), a CSV row a point, or a standard record a print",
    )
    common.add_detector(parser)


def run(options: common.Options) -> int:
    """Find cores and deltas."""
    detector = common.detector(options)

    def job(scan: Scan) -> batch.Outcome:
        result = detector.detect(scan, options.dpi)
        pictures = [Picture(options.draw, "points", draw(scan, result))] if options.draw else []
        return batch.Outcome(_rows(result, options.format), pictures)

    return batch.run(options, detector, job, _FORMS[options.format], [options.draw])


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
