"""Ridge-area measures: by pixel, averaged over the images, and by patch."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fpcore import kernels
from fpcore.evaluation.points import percent
from fpcore.pipeline.conventions import DPI

_LEAST_PATCH_PX = 80 * 80
# A patch is found if the mask covers this share. A region is false if less than this is on one.
_COVERED, _ON_RIDGES = 0.5, 0.2


def tally(truth: NDArray[np.uint8], mask: NDArray[np.bool_]) -> dict[str, float]:
    ridge, background = truth == 255, truth == 0
    found, missed, false, rejected = (
        int(np.count_nonzero(kind & said)) for kind in (ridge, background) for said in (mask, ~mask)
    )
    return {
        "images": 1,
        "with ridges": found + missed > 0,
        "accuracy": (found + rejected) / max(found + missed + false + rejected, 1),
        "MDR": missed / max(found + missed, 1),
        "FDR": false / max(found + false, 1),
        "IoU": 1 - (missed + false) / max(found + missed + false, 1),
    }


def summary(total: Mapping[str, float]) -> dict[str, float]:
    means = {
        name: percent(total[name], total["images"]) for name in ("accuracy", "MDR", "FDR", "IoU")
    }
    means["MDR"] = percent(total["MDR"], total["with ridges"])
    return {"images": int(total["images"]), **means}


def patches(
    truth: NDArray[np.uint8], mask: NDArray[np.bool_], dpi: float, dpi_y: float
) -> dict[str, float]:
    least = _LEAST_PATCH_PX * dpi * dpi_y / DPI**2
    found = [share >= _COVERED for px, share in _overlaps(truth == 255, mask) if px >= least]
    false = sum(share < _ON_RIDGES for _, share in _overlaps(mask, truth > 0))
    return {"patches": len(found), "found": sum(found), "false": false}


def _overlaps(mask: NDArray[np.bool_], other: NDArray[np.bool_]) -> list[tuple[float, float]]:
    """Each connected region's size, and the share of it that `other` covers."""
    labels = kernels.label_regions(mask)
    sums = kernels.region_sums(labels, other.astype(np.float32), int(labels.max())).tolist()
    return [(size, covered / size) for size, covered in sums]


def patches_summary(total: Mapping[str, float]) -> dict[str, float]:
    return {
        "patches": int(total["patches"]),
        "found": percent(total["found"], total["patches"]),
        "false": int(total["false"]),
    }
