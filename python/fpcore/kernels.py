"""The C++ kernels. Each checks its arguments and releases the GIL while it works."""

from fpcore._core import (
    block_features,
    decode_grid,
    label_regions,
    nms,
    normalise,
    outlines,
    ridge_periods,
    roi_align,
)

__all__ = [
    "block_features",
    "decode_grid",
    "label_regions",
    "nms",
    "normalise",
    "outlines",
    "ridge_periods",
    "roi_align",
]
