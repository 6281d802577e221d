"""From a map of ridge probability, one value a cell, to regions that are worth reporting."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fpcore import kernels
from fpcore.pipeline import parameters
from fpcore.pipeline.conventions import CELL_PX
from fpcore.pipeline.coordinates import HALF, Frame, from_cells, to_cells
from fpcore.results import Box, Region

Labels = NDArray[np.int32]
Cells = NDArray[np.float32]


def label(probability: Cells, threshold: float) -> Labels:
    """Regions numbered from 1, largest first. In a tiny image, half of it is no speck."""
    smallest = min(parameters.SMALLEST_REGION_CELLS, max(probability.size // 2, 16))
    return kernels.label_regions(
        probability >= threshold, parameters.JOIN_CELLS, parameters.LARGEST_HOLE_CELLS, smallest
    )


def evidence(labels: Labels, area: Cells) -> list[tuple[float, ...]]:
    """What each region's confidence is worked out from: doubt, size, and certain cells."""
    count, certain = int(labels.max()), (area > parameters.CERTAIN_SCORE).astype(np.float32)
    sums = (kernels.region_sums(labels, values, count).tolist() for values in (area, certain))
    return [
        (1, math.log(1.002 - ridge / cells), math.log(cells), math.log(sure + 10))
        for (cells, ridge), (_, sure) in zip(*sums, strict=True)
    ]


def confidence(features: Sequence[float], weights: Sequence[float]) -> float:
    """The probability that a region is skin, and not fur, grain or a sensor's residue."""
    return 0.5 + 0.5 * math.tanh(sum(a * b for a, b in zip(features, weights, strict=True)) / 2)


def keep(labels: Labels, kept: Sequence[bool]) -> Labels:
    """Without the other regions, and numbered afresh."""
    return labels if all(kept) else (np.cumsum([0, *kept]) * [0, *kept]).astype(np.int32)[labels]


def describe(labels: Labels, quality: Cells, frame: Frame) -> list[Region]:
    """In the caller's pixels."""
    sums, result = kernels.region_sums(labels, quality, int(labels.max())).tolist(), []
    origin = frame.to_caller(from_cells(-HALF))
    ends = (frame.width - 0.5, frame.height - 0.5)
    for corners, (cells, total) in zip(
        kernels.outlines(labels, len(sums), True), sums, strict=True
    ):
        edge = corners * np.multiply(frame.scale, CELL_PX) + (origin.real, origin.imag)
        xs, ys = np.minimum(edge, ends).round(1).T.tolist()
        left, top = (math.floor(min(v) + 0.5) for v in (xs, ys))
        right, bottom = (math.ceil(max(v) + 0.5) for v in (xs, ys))
        area = round(cells * CELL_PX**2 * math.prod(frame.scale))
        result.append(
            Region(
                Box(left, top, right, bottom),
                min(area, (right - left) * (bottom - top)),
                round(total / cells, 3),
                tuple(zip(xs, ys, strict=True)),
            )
        )
    return result


def owner(labels: Labels, at: complex) -> int:
    """The region that the mask certainly shows at a 500 dpi position, or 0."""
    (rows, columns), cell = labels.shape, to_cells(at)
    x, y = math.floor(cell.real), math.floor(cell.imag)
    if not (-1 <= x < columns and -1 <= y < rows):
        return 0
    return int(labels[max(y, 0) : y + 2, max(x, 0) : x + 2].min())
