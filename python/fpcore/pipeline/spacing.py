"""Measures the distance between ridges, where the network has found some."""

from __future__ import annotations

import numpy as np

from fpcore import kernels
from fpcore.inference.networks import Survey
from fpcore.pipeline.conventions import CELL_PX, DPI

_PROBES = 24
_SPREAD = (np.arange(_PROBES) + 0.5) / _PROBES
# Enough ridge area to go by: 100 px square and a fortieth of the image, or half a tiny one.
_CERTAIN, _LEAST_CELLS, _LEAST_SHARE = 0.8, 625, 0.025
# At least this much of the probes' weight must lie within a quarter of their median.
_AGREEMENT = 0.7


def ridge_period(survey: Survey) -> float | None:
    """In the caller's pixels. None where too few ridges show, or where the probes disagree."""
    area, flow = survey.maps["area"][0], survey.maps["flow"]
    cells = np.flatnonzero(area > _CERTAIN)
    if len(cells) < max(min(_LEAST_CELLS, area.size / 2), _LEAST_SHARE * area.size, 100):
        return None
    rows, columns = np.divmod(cells[(_SPREAD * len(cells)).astype(int)], area.shape[1])
    cos, sin = flow[:, rows, columns]
    if not cos.any():
        return None  # a model that knows no flow
    probes = np.empty((_PROBES, 3), np.float32)
    probes[:, 0], probes[:, 1] = (columns + 0.5) * CELL_PX, (rows + 0.5) * CELL_PX
    probes[:, 2] = np.arctan2(sin, cos) / 2
    # A probe counts for more where one wave stands out.
    read = sorted(
        (px, share**3) for px, share in kernels.ridge_periods(survey.grey, probes).tolist()
    )
    total, below = sum(weight for _, weight in read), 0.0
    median: float = next(px for px, weight in read if (below := below + weight) >= total / 2)
    agreeing = sum(weight for px, weight in read if 0.78 < px / median < 1.28)
    return median * survey.frame.dpi / DPI if agreeing > _AGREEMENT * total else None
