"""From a map of ridge probability, one value a cell, to regions and a mask."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fpcore import kernels
from fpcore.conventions import CELL_PX
from fpcore.coordinates import Frame
from fpcore.results import Box, Outline, Region

Labels = NDArray[np.int32]

# In cells: close gaps of 8 px, fill holes up to 160 px square, drop specks under 56 px square.
_JOIN, _LARGEST_HOLE, SMALLEST_AREA = 1, 40 * 40, 14 * 14
# Mean clarity is rarely under 0.8; this power spreads it over the scale.
_CONTRAST = 4
_CERTAIN, _CERTAIN_SHARE = 0.97, 0.17


def label(probability: NDArray[np.float32], threshold: float) -> Labels:
    """Regions numbered from 1, largest first. In a tiny image, half of it is no speck."""
    smallest = min(SMALLEST_AREA, max(probability.size // 2, 16))
    return kernels.label_regions(probability >= threshold, _JOIN, _LARGEST_HOLE, smallest)


def network_regions(probability: NDArray[np.float32], threshold: float) -> Labels:
    """Fur, tissue and grain can pass the threshold, but only skin has a part that is certain."""
    labels = label(probability, threshold)
    cells = np.bincount(labels.ravel())
    certain = np.bincount(labels[probability > _CERTAIN], minlength=len(cells))
    kept = certain >= _CERTAIN_SHARE * cells
    kept[0] = False
    return labels if kept[1:].all() else (np.cumsum(kept) * kept).astype(np.int32)[labels]


def _clarity(maps: dict[str, NDArray[np.float32]]) -> NDArray[np.float32]:
    """The network shortens its flow vector where it is unsure how the ridges run."""
    flow = maps["flow"]
    length = np.minimum(flow[0] * flow[0] + flow[1] * flow[1], 1)
    return np.asarray(length * length * maps["area"][0])


def describe(labels: Labels, maps: dict[str, NDArray[np.float32]], frame: Frame) -> list[Region]:
    cells = np.bincount(labels.ravel())[1:].tolist()
    totals = np.bincount(labels.ravel(), _clarity(maps).ravel())[1:].tolist()
    scale = frame.width * frame.height / math.prod(frame.working_size)
    result = []
    for corners, count, total in zip(
        kernels.outlines(labels, len(cells)), cells, totals, strict=True
    ):
        edges = frame.edges_to_caller(corners * CELL_PX)
        (left, top), (right, bottom) = edges.min(axis=0).tolist(), edges.max(axis=0).tolist()
        box = Box(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))
        area = min(
            round(count * CELL_PX**2 * scale), (box.right - box.left) * (box.bottom - box.top)
        )
        result.append(
            Region(
                box,
                area,
                round((total / count) ** _CONTRAST, 3),
                _outline(edges[_telling(corners)]),
            )
        )
    return result


def _telling(corners: NDArray[np.int32]) -> NDArray[np.bool_]:
    """The corners that keep a shape: all but the inner ones of a staircase of cells."""
    sides = np.diff(np.concatenate([corners[-1:], corners, corners[:1]]), axis=0)
    long = np.abs(sides[:, 0] + sides[:, 1]) > 1
    outer = sides[:-1, 0] * sides[1:, 1] > sides[:-1, 1] * sides[1:, 0]
    return np.asarray(outer | (long[:-1] & long[1:]))


def _outline(edges: NDArray[np.float64]) -> Outline:
    return tuple(zip(*(edges.T - 0.5).round(1).tolist(), strict=True))


def enlarged(cells: NDArray[Any], frame: Frame) -> NDArray[Any]:
    """A float32 or uint8 map of cells, interpolated to the caller's pixels."""
    width, height = frame.working_size
    box = (0, 0, width / CELL_PX, height / CELL_PX)
    image = Image.fromarray(cells).resize(
        (frame.width, frame.height), Image.Resampling.BILINEAR, box
    )
    return np.asarray(image)


def mask(labels: Labels, frame: Frame) -> NDArray[np.bool_]:
    return np.asarray(enlarged((labels > 0) * np.uint8(255), frame) > 127)


def owner(labels: Labels, at: complex) -> int:
    """The region that the mask certainly shows at a 500 dpi position, or 0."""
    rows, columns = labels.shape
    x, y = (math.floor((value + 0.5) / CELL_PX - 0.5) for value in (at.real, at.imag))
    if not (-1 <= x < columns and -1 <= y < rows):
        return 0
    return int(labels[max(y, 0) : y + 2, max(x, 0) : x + 2].min())
