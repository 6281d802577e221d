"""`fpcore segment`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image

from fpcore.cli import batch, common
from fpcore.cli.lines import Form, Row
from fpcore.cli.pictures import Picture
from fpcore.cli.resume import FIRST_MODEL
from fpcore.drawing import draw
from fpcore.reading.scan import Scan


def register(commands: common.Commands) -> None:
    parser = common.command(commands, "segment", run)
    batch.add_options(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("segmented"),
        metavar="DIR",
        help="for each image's mask, overlay and blanked copy (default: segmented)",
    )
    common.add_method(parser)
    common.add_detector(parser, with_threshold=False)


def _corners(row: Row) -> list[complex]:
    """Two models' outlines differ too much to tell images apart by."""
    boxes = [] if row["model"] == FIRST_MODEL else [region["box"] for region in row["regions"]]
    return [
        complex(b[x], b[y]) for b in boxes for x in ("left", "right") for y in ("top", "bottom")
    ]


def run(options: common.Options) -> int:
    """Separate ridge area from background."""
    detector = common.detector(options)

    def job(scan: Scan) -> batch.Outcome:
        area = detector.segment(scan, options.dpi, options.method)
        mask, image = Image.fromarray(area.mask * np.uint8(255)), Image.fromarray(scan.pixels)
        blanked = Image.composite(image, Image.new(image.mode, image.size, "white"), mask)
        pictures = {"mask": mask, "overlay": draw(scan, area), "blanked": blanked}
        return batch.Outcome([area.to_dict()], [Picture(options.out, *p) for p in pictures.items()])

    return batch.run(options, detector, job, Form("regions", locate=_corners), [options.out])
