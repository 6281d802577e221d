"""From a map of ridge probability, one value a cell, to regions and a mask."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from fpcore import kernels
from fpcore.pipeline.conventions import CELL_PX
from fpcore.pipeline.coordinates import HALF, Frame, from_cells, to_cells
from fpcore.results import Box, Region

Labels = NDArray[np.int32]

# In cells: close gaps of 16 px, fill holes up to 160 px square, drop specks under 56 px square.
_JOIN, _LARGEST_HOLE, SMALLEST_AREA = 2, 40 * 40, 14 * 14
# How steeply clarity falls with the area's probability, and a power that spreads its mean out.
_DOUBT, _CONTRAST = 30, 3
# A region is kept if this share of it is certain, or this many cells: a fingertip that is mostly
# smudged is still a print, and a faint scrap is not.
_CERTAIN, _CERTAIN_SHARE, _CERTAIN_CELLS = 0.99, 0.5, 800
_LEAST_SHARE = 0.02


def label(probability: NDArray[np.float32], threshold: float) -> Labels:
    """Regions numbered from 1, largest first. In a tiny image, half of it is no speck."""
    smallest = min(SMALLEST_AREA, max(probability.size // 2, 16))
    return kernels.label_regions(probability >= threshold, _JOIN, _LARGEST_HOLE, smallest)


def network_regions(probability: NDArray[np.float32], threshold: float) -> Labels:
    """Fur, tissue and grain can pass the threshold, but only skin has a part that is certain."""
    labels = label(probability, threshold)
    certain = (probability > _CERTAIN).astype(np.float32)
    sums = kernels.region_sums(labels, certain, int(labels.max())).tolist()
    kept = [total >= min(_CERTAIN_SHARE * cells, _CERTAIN_CELLS) for cells, total in sums]
    if sums and not any(kept):  # with nothing better in the image, a poor print is worth having
        kept[0] = sums[0][1] >= _LEAST_SHARE * sums[0][0]
    return labels if all(kept) else (np.cumsum([0, *kept]) * [0, *kept]).astype(np.int32)[labels]


def _clarity(maps: dict[str, NDArray[np.float32]]) -> NDArray[np.float32]:
    """Where ridges are poor, the flow's vector is shorter, and the area is not quite certain."""
    cos, sin = np.square(maps["flow"])
    certainty = np.maximum(_DOUBT * maps["area"][0] + (1 - _DOUBT), 0)
    return np.asarray(np.square(np.minimum(cos + sin, 1)) * certainty)


def describe(labels: Labels, maps: dict[str, NDArray[np.float32]], frame: Frame) -> list[Region]:
    sums = kernels.region_sums(labels, _clarity(maps), int(labels.max())).tolist()
    scale = math.prod(frame.scale)
    result = []
    for corners, (cells, total) in zip(
        kernels.outlines(labels, len(sums), True), sums, strict=True
    ):
        edge = frame.to_caller(from_cells(corners @ np.array([1, 1j]) - HALF))
        xs = np.minimum(edge.real, frame.width - 0.5).round(1).tolist()
        ys = np.minimum(edge.imag, frame.height - 0.5).round(1).tolist()
        box = Box(
            *(math.floor(min(v) + 0.5) for v in (xs, ys)),
            *(math.ceil(max(v) + 0.5) for v in (xs, ys)),
        )
        area = min(
            round(cells * CELL_PX**2 * scale), (box.right - box.left) * (box.bottom - box.top)
        )
        quality = round((total / cells) ** _CONTRAST, 3)
        result.append(Region(box, area, quality, tuple(zip(xs, ys, strict=True))))
    return result


def owner(labels: Labels, at: complex) -> int:
    """The region that the mask certainly shows at a 500 dpi position, or 0."""
    rows, columns = labels.shape
    x, y = math.floor(to_cells(at).real), math.floor(to_cells(at).imag)
    if not (-1 <= x < columns and -1 <= y < rows):
        return 0
    return int(labels[max(y, 0) : y + 2, max(x, 0) : x + 2].min())
