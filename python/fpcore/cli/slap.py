"""`fpcore slap`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image

from fpcore.alignment import align
from fpcore.cli import batch, common
from fpcore.cli.detect import VECTOR_COLUMNS, add_vectors, vector_cells
from fpcore.cli.lines import Form, Row
from fpcore.cli.pictures import Picture
from fpcore.datasets.fingertips import FINGER_COLUMNS, Fingertip
from fpcore.drawing import draw
from fpcore.inference.selfcheck import SLAP
from fpcore.pipeline.conventions import DPI
from fpcore.reading.scan import Scan
from fpcore.results import Finger, Slap

_CORNERS = tuple(f"{axis}{corner}" for corner in range(1, 5) for axis in "xy")
_COLUMNS = (*FINGER_COLUMNS, *_CORNERS, "hand", "hand_conflict", "pattern", "quality")


def register(commands: common.Commands) -> None:
    def positions(text: str) -> list[int]:
        return sorted({int(word) for word in text.split(",")})

    parser = common.command(commands, "slap", run)
    batch.add_options(parser, SLAP)
    parser.add_argument(
        "--hand",
        choices=("left", "right", "thumbs"),
        help="default: from the record's position code, or else from the image",
    )
    parser.add_argument(
        "--missing", type=positions, default=(), metavar="N,N", help="fingers known to be absent"
    )
    parser.add_argument("--crops", type=Path, metavar="DIR", help="write each finger, upright")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="write each image with its boxes")
    parser.add_argument(
        "--format",
        choices=("json", "csv"),
        default="json",
        help="a JSON line an image (default), or a CSV row a finger",
    )
    add_vectors(parser)
    common.add_detector(parser)


def run(options: common.Options) -> int:
    """Box and number the fingers of four-finger slaps and pairs of thumbs."""
    detector, as_csv = common.detector(options), options.format == "csv"

    def find(scan: Scan) -> Slap:
        hand, missing = options.hand, options.missing
        return detector.slap(scan, options.dpi, hand, missing, vectors=options.vectors)

    def job(scan: Scan) -> batch.Outcome:
        slap = find(scan)
        pictures = [Picture(options.draw, "fingers", draw(scan, slap))] if options.draw else []
        for finger in slap.fingers if options.crops else ():
            crop = Image.fromarray(align(scan, slap, finger).image)
            pictures.append(Picture(options.crops, f"finger{finger.position}", crop, DPI))
        rows = [_row(slap, finger) for finger in slap.fingers] if as_csv else [slap.to_dict()]
        return batch.Outcome(rows, pictures)

    find(Scan(np.zeros((1, 1), np.uint8)))  # a wrong option fails once, not for every file
    columns = (*_COLUMNS, *VECTOR_COLUMNS * options.vectors, "page")
    form = Form(columns=columns, locate=_csv_corner) if as_csv else Form("fingers", (), _corners)
    return batch.run(options, detector, job, form, [options.draw, options.crops])


def _row(slap: Slap, finger: Finger) -> Row:
    a, b, c, d = (complex(*corner) for corner in finger.corners)
    return {
        **Fingertip(finger.position, (a + b) / 2, (c + d) / 2).row(),
        **dict(zip(_CORNERS, (v for corner in finger.corners for v in corner), strict=True)),
        "hand": slap.hand,
        "hand_conflict": int(slap.hand_conflict),
        "pattern": finger.print.pattern,
        "quality": finger.print.quality,
        **vector_cells(slap.result, finger.print),
    }


def _csv_corner(row: Row) -> list[complex]:
    return [complex(float(row["x1"]), float(row["y1"]))]


def _corners(row: Row) -> list[complex]:
    return [complex(*finger["corners"][0]) for finger in row["fingers"]]
