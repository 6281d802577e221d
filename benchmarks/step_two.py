"""What step two adds: errors of step one alone, at several thresholds, on labelled folders.

    python benchmarks/step_two.py FOLDER...

Step one gives no direction, so here a core takes it from the ridge flow around it. Compare the
best line with the errors of `fpcore evaluate`. It needs the `train` extra.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from fpcore import Point, kernels
from fpcore.datasets.labels import read_folder
from fpcore.evaluation import points
from fpcore.inference import model
from fpcore.pipeline import regions
from fpcore.pipeline.conventions import CELL_PX, INPUT_MULTIPLE_PX
from fpcore.pipeline.coordinates import degrees, to_cells
from fpcore.pipeline.parts import grey
from fpcore.training.export import restoring
from fpcore.training.fit.batches import tone
from fpcore.training.labels.flow import core_direction
from fpcore.training.labels.master import working_pixels

THRESHOLDS = (0.2, 0.3, 0.4, 0.5)


@torch.no_grad()
def step_one(backbone, pixels, frame, area_threshold):
    padded = np.pad(grey(pixels), [(0, -n % INPUT_MULTIPLE_PX) for n in pixels.shape[:2]], "edge")
    planes = kernels.normalise(padded)[None], tone(padded)
    raw = backbone(*(torch.from_numpy(one)[None] for one in planes))
    flow = torch.complex(*raw["flow"][0]).numpy()
    labels = regions.label(raw["area"][0, 0].sigmoid().numpy(), area_threshold)
    for kind, heat in zip(("core", "delta"), raw["heat"][0].sigmoid(), strict=True):
        cells = kernels.decode_grid(
            torch.cat([heat[None], raw["offset"][0] * CELL_PX]).numpy(), min(THRESHOLDS)
        )
        for x, y, score in cells[kernels.nms(cells, 12, 2)].tolist():
            if regions.owner(labels, complex(x, y)):
                heading = core_direction(flow, to_cells(complex(x, y)), (2, 3, 4, 5, 6))
                at = frame.to_caller(complex(x, y))
                yield Point(kind, at.real, at.imag, score, "upper", degrees(heading))


def main(folders):
    shipped = model.Model.open(model.SHIPPED)
    backbone, totals = (
        restoring.restored(shipped, None).backbone.eval(),
        {t: Counter() for t in THRESHOLDS},
    )
    for image in (image for folder in folders for image in read_folder(Path(folder))):
        pixels, frame = working_pixels(image)
        found = list(step_one(backbone, pixels, frame, shipped.thresholds.area))
        for threshold, total in totals.items():
            total.update(
                points.tally(image.points, [p for p in found if p.score >= threshold], frame.dpi)
            )
    for threshold, total in totals.items():
        print(f"threshold {threshold}: {points.summary(total)['errors']:.1f} errors")


if __name__ == "__main__":
    main(sys.argv[1:])
