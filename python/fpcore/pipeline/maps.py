"""Each part's maps, placed on the caller's image."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fpcore.pipeline.conventions import CELL_PX
from fpcore.pipeline.coordinates import Frame, to_cells
from fpcore.pipeline.pieces import Ridged
from fpcore.ridges import Placed, Ridges


def placed(frame: Frame, planes: NDArray[np.float32]) -> Placed:
    left, top, right, bottom = (
        round(edge * scale) for edge, scale in zip(frame.bounds, frame.scale * 2, strict=True)
    )
    first, step = (
        to_cells(frame.to_working(complex(left, top))),
        [1 / (s * CELL_PX) for s in frame.scale],
    )
    return (left, top, right, bottom), first, complex(*step), planes


def ridges(ridged: Sequence[Ridged], whole: Frame) -> Ridges:
    windows = []
    for survey, labels, _ in ridged:
        planes = survey.planes.copy()
        planes[0], (across, down) = labels > 0, whole.scale
        if across == down:
            planes[3] *= across
        else:
            along = whole.stretched(np.exp(0.5j * np.arctan2(planes[2], planes[1])))
            planes[1:] = (
                (along**2).real,
                (along**2).imag,
                planes[3] * across * down / abs(along),
                planes[4],
            )
        windows.append(placed(survey.frame, planes))
    return Ridges((whole.height, whole.width), tuple(windows))
