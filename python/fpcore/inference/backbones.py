"""Step one, for the two kinds of backbone that a model folder can hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpcore import kernels
from fpcore._core import stages
from fpcore.inference.runtime import Session
from fpcore.pipeline.conventions import (
    CEILING,
    CELL_PX,
    GRID_STEPS,
    INPUT_MULTIPLE_PX,
    PATCH_BINS,
)
from fpcore.pipeline.coordinates import cell_count
from fpcore.reading.scan import Pixels

Floats = NDArray[np.float32]

_STEPS = np.array(GRID_STEPS, np.float32)
_SMALLEST = np.zeros((1, 1), np.uint8)


class StepOne(NamedTuple):
    """`planes` are area, the flow's cosine and sine, period and quality, one value a cell.

    `proposals` are rows of (x, y, score), and `patches` cuts the point head's input for boxes.
    """

    planes: Floats
    proposals: Floats
    patches: Callable[[Floats], Floats]


class ByteBackbone:
    """The compact preset, in bytes from end to end. Its last two levels merge in patches only."""

    has_area = has_period = True

    def __init__(self, session: Session, threshold: float) -> None:
        self._session, self._threshold = session, threshold

    def __call__(self, grey: Pixels) -> StepOne:
        outputs = self._session(stages.stem_input(grey, INPUT_MULTIPLE_PX)[None])
        rows, columns = map(cell_count, grey.shape)
        planes, found = stages.read_grid(outputs["grid"][0], _STEPS, rows, columns, self._threshold)

        def patches(boxes: Floats) -> Floats:
            fine, coarse = outputs["fine"][0], outputs["coarse"][0]
            return stages.merged_patches(
                fine, coarse, boxes, PATCH_BINS, 1 / CELL_PX, CEILING / 255
            )

        return StepOne(planes, found, patches)

    def shrink(self) -> None:
        self._session.shrink(stages.stem_input(_SMALLEST, INPUT_MULTIPLE_PX)[None])


class FloatBackbone:
    """The paper's preset, and any model in format 1. Neither knows the period.

    One that learnt points alone is read as seeing ridges everywhere.
    """

    has_period = False

    def __init__(self, session: Session, threshold: float) -> None:
        self._session, self._threshold = session, threshold
        self.has_area = "area" in session.outputs

    def __call__(self, grey: Pixels) -> StepOne:
        outputs = self._session(kernels.normalise(grey, INPUT_MULTIPLE_PX)[None, None])
        rows, columns = map(cell_count, grey.shape)
        planes, grid = np.zeros((5, rows, columns), np.float32), outputs["grid"][0]
        planes[0] = 1
        if self.has_area:
            grid[0] *= outputs["area"][0, 0] > 0.5
            planes[:3] = np.concatenate([outputs["area"], outputs["flow"]], 1)[
                0, :, :rows, :columns
            ]
            # Where ridges are poor, the flow's vector is shorter.
            planes[4] = np.minimum(planes[1] ** 2 + planes[2] ** 2, 1) ** 4 * planes[0]
        return StepOne(
            planes,
            kernels.decode_grid(grid, self._threshold, CELL_PX),
            lambda boxes: kernels.roi_align(outputs["features"][0], boxes, PATCH_BINS, 1 / CELL_PX),
        )

    def shrink(self) -> None:
        self._session.shrink(kernels.normalise(_SMALLEST, INPUT_MULTIPLE_PX)[None, None])


def backbone(session: Session, threshold: float) -> ByteBackbone | FloatBackbone:
    """`threshold` is the least score of a proposal."""
    return (ByteBackbone if "fine" in session.outputs else FloatBackbone)(session, threshold)
