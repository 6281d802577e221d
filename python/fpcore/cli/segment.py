"""`fpcore segment`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image

from fpcore.cli import batch, common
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


def run(options: common.Options) -> int:
    """Separate ridge area from background."""
    detector = common.detector(options)

    def job(scan: Scan) -> batch.Outcome:
        area = detector.segment(scan, options.dpi, options.method)
        mask, image = Image.fromarray(area.mask * np.uint8(255)), Image.fromarray(scan.pixels)
        blanked = Image.composite(image, Image.new(image.mode, image.size, "white"), mask)
        return batch.Outcome(
            [area.to_dict()], {"mask": mask, "overlay": draw(scan, area), "blanked": blanked}
        )

    return batch.run(options, job, options.out)
