"""`fpcore detect`."""

from __future__ import annotations

import argparse
import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image

from fpcore import standards
from fpcore.cli import batch, common
from fpcore.cli.lines import Form, Row, xy
from fpcore.cli.pictures import Picture
from fpcore.datasets.labels import POINT_COLUMNS, Label, point_row
from fpcore.drawing import MAPS, draw
from fpcore.errors import InputError
from fpcore.pipeline.conventions import DPI
from fpcore.reading.scan import Scan
from fpcore.results import Print, Result
from fpcore.ridges import Ridges

VECTOR_COLUMNS = ("vector_version", "vector")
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
_VECTOR_FORM = Form(
    columns=("image", "position", "print", "x", "y", "pattern", *VECTOR_COLUMNS, "page")
)


def add_vectors(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vectors", action="store_true", help="give each fingertip's search vector"
    )


def vector_cells(result: Result, one: Print) -> Row:
    """The vector is a JSON list, which is also how pgvector reads one."""
    if one.vector is None:
        return {}
    values = json.dumps(one.to_dict()["vector"], separators=(",", ":"))
    return {"vector_version": result.vector_version, "vector": values}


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
    add_vectors(parser)
    parser.add_argument("--ridges", action="store_true", help="give ridge counts in the JSON")
    parser.add_argument(
        "--maps", type=Path, metavar="DIR", help="write the ridges' area, flow, period and quality"
    )
    parser.add_argument("--show", choices=MAPS, action="append", help="add this map to --draw")
    common.add_detector(parser)


def run(options: common.Options) -> int:
    """Find cores and deltas."""
    if options.vectors and options.format in _RECORDS:
        raise InputError(f"{options.format} records hold no vector; use --format json or csv")
    if options.ridges and options.format != "json":
        raise InputError("only --format json holds ridge counts; for the maps, use --maps")
    if options.show and not options.draw:
        raise InputError("--show adds to the pictures of --draw; pass that too")
    detector = common.detector(options)
    ridges = bool(options.ridges or options.maps or options.show)
    by_print = options.vectors and options.format == "csv"

    def job(scan: Scan) -> batch.Outcome:
        result = detector.detect(scan, options.dpi, ridges=ridges, vectors=options.vectors)
        pictures = []
        if options.draw:
            pictures.append(Picture(options.draw, "points", draw(scan, result, options.show or ())))
        if options.maps and result.ridges:
            pictures += [Picture(options.maps, *one) for one in _maps(result.ridges).items()]
        rows = _vector_rows(result) if by_print else _rows(result, options.format)
        return batch.Outcome(rows, pictures)

    form = _VECTOR_FORM if by_print else _FORMS[options.format]
    return batch.run(options, detector, job, form, [options.draw, options.maps])


def _maps(ridges: Ridges) -> dict[str, Image.Image]:
    """Degrees and pixels are in hundredths, and every map is zero off the ridges."""
    orientation, period = (
        np.fmax(100 * values + 0.5, 0).clip(max=65535).astype(np.uint16)
        for values in (ridges.orientation, ridges.period)
    )
    maps = {
        "ridges": ridges.mask * np.uint8(255),
        "orientation": orientation % 18000,
        "period": period,
        "quality": (255 * ridges.quality + 0.5).astype(np.uint8),
    }
    return {kind: Image.fromarray(values) for kind, values in maps.items()}


def _vector_rows(result: Result) -> list[Row]:
    return [
        {"print": number, "pattern": one.pattern, **one.reference._asdict(), **cells}
        for number, one in enumerate(result.prints, 1)
        if (cells := vector_cells(result, one))
    ]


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
