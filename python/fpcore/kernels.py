"""The C++ kernels. Each checks its arguments and releases the GIL while it works."""

from fpcore._core import (
    block_features,
    decode_grid,
    label_regions,
    marked_extent,
    nms,
    normalise,
    outlines,
    region_sums,
    ridge_periods,
    roi_align,
    sharpest_bend,
)

__all__ = [
    "block_features",
    "decode_grid",
    "label_regions",
    "marked_extent",
    "nms",
    "normalise",
    "outlines",
    "region_sums",
    "ridge_periods",
    "roi_align",
    "sharpest_bend",
]
