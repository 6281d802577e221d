"""Ridge-area measures, worked out for each image and then averaged."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fpcore.evaluation.points import percent


def tally(truth: NDArray[np.uint8], mask: NDArray[np.bool_]) -> dict[str, float]:
    ridge, background = truth == 255, truth == 0
    found, missed, false, rejected = (
        int(np.count_nonzero(kind & said)) for kind in (ridge, background) for said in (mask, ~mask)
    )
    return {
        "images": 1,
        "accuracy": (found + rejected) / max(found + missed + false + rejected, 1),
        "MDR": missed / max(found + missed, 1),
        "FDR": false / max(found + false, 1),
        "IoU": 1 - (missed + false) / max(found + missed + false, 1),
    }


def summary(total: Mapping[str, float]) -> dict[str, float]:
    means = {
        name: percent(total[name], total["images"]) for name in ("accuracy", "MDR", "FDR", "IoU")
    }
    return {"images": int(total["images"]), **means}
