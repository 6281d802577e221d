"""Maps of cells, interpolated to the caller's pixels."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fpcore.pipeline.coordinates import HALF, Frame, to_cells


def enlarged(
    maps: Iterable[tuple[Frame, NDArray[np.float32]]], whole: Frame
) -> NDArray[np.float32]:
    """Each map covers its frame's window; the rest of the image is zero."""
    result = np.zeros((whole.height, whole.width), np.float32)
    for frame, cells in maps:
        left, top, right, bottom = (
            round(edge * scale) for edge, scale in zip(frame.bounds, frame.scale * 2, strict=True)
        )
        ends = to_cells(frame.to_working(np.array([left + 1j * top, right + 1j * bottom]) - HALF))
        box = np.clip((ends + HALF).view(float), 0, cells.shape[::-1] * 2)
        result[top:bottom, left:right] = Image.fromarray(cells).resize(
            (right - left, bottom - top), Image.Resampling.BILINEAR, tuple(box)
        )
    return result
