"""Runs the two steps on a 500 dpi image: the backbone and its grid, then the point head."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpcore import kernels
from fpcore.inference import model
from fpcore.inference.runtime import Head, Session, Tensors
from fpcore.pipeline import regions, tiling
from fpcore.pipeline.conventions import (
    CELL_PX,
    INPUT_MULTIPLE_PX,
    PATCH_BINS,
    PATCH_PX,
    PROPOSAL_RADIUS_PX,
)
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.parts import Part
from fpcore.pipeline.points import Candidate, candidates
from fpcore.reading.scan import Pixels

PROPOSALS_PER_PRINT = 100
# Step two is spared the cells that are likelier background than ridge.
_LEAST_AREA = 0.5
# After an image larger than this, the memory that it took goes back to the system.
_LARGE_IMAGE_PX = 1_000_000
# The backbone's maps besides the shared one, and their channels. A network that learnt points
# alone has none of them, and is read as seeing ridges everywhere and knowing no more.
_MAPS = {"area": 1, "flow": 2}
_PATCH_CORNERS = (np.array([-1, -1, 1, 1]) * PATCH_PX / 2 + 0.5).astype(np.float32)


@dataclass(frozen=True)
class Survey:
    """What the networks found. Each map is (channels, rows, columns) over the 500 dpi image."""

    grey: Pixels
    frame: Frame
    maps: Tensors
    candidates: list[Candidate]


def _thinned(found: NDArray[np.float32]) -> NDArray[np.float32]:
    return found[kernels.nms(found, PROPOSAL_RADIUS_PX, PROPOSALS_PER_PRINT)]


class Networks:
    def __init__(self, source: model.Model, device: str, threads: int) -> None:
        self._thresholds = source.thresholds
        self._backbone = Session(source.read(model.BACKBONE), device, threads)
        self.device = self._backbone.device
        self.head: Head = Session(source.read(model.HEAD), self.device)
        # On a GPU the shared map stays there, and ONNX's own operator cuts the patches.
        self._cutter = (
            None if self.device == "cpu" else Session(source.read(model.PATCHES), self.device)
        )
        has_print_head = model.PRINT_HEAD in source.checksums
        self.print_head: Head | None = (
            Session(source.read(model.PRINT_HEAD)) if has_print_head else None
        )
        self.has_area = "area" in self._backbone.outputs

    def survey(self, part: Part, with_points: bool = True) -> Survey:
        grey, frame = part
        height, width = grey.shape
        cells = (-(-height // CELL_PX), -(-width // CELL_PX))
        maps = {name: np.zeros((n, *cells), np.float32) for name, n in _MAPS.items()}
        if not self.has_area:
            maps["area"] += 1
        found: list[Candidate] = []
        for rows, columns in tiling.tiles(grey):
            tile = grey[rows.start : rows.stop, columns.start : columns.stop]
            outputs = self.step_one(kernels.normalise(tile, INPUT_MULTIPLE_PX)[None, None])
            for name in _MAPS.keys() & outputs.keys():
                own = outputs[name][0, :, rows.own_cells_in_tile, columns.own_cells_in_tile]
                maps[name][:, rows.own_cells, columns.own_cells] = own
            if with_points and len(proposals := self._proposals(outputs, rows, columns)):
                answers = self._step_two(outputs["features"], proposals)
                found += candidates(proposals, answers, complex(columns.start, rows.start))
            del outputs  # or the next tile would need its own memory
        if grey.size > _LARGE_IMAGE_PX and self.device == "cpu":
            self._backbone.shrink(np.zeros((1, 1, INPUT_MULTIPLE_PX, INPUT_MULTIPLE_PX), "f"))
        return Survey(grey, frame, maps, found)

    def step_one(self, image: NDArray[np.float32]) -> dict[str, Any]:
        if self._cutter is None:
            return self._backbone(image)
        return self._backbone.bound({"input": image}, keep="features")

    def _proposals(
        self, outputs: Tensors, rows: tiling.Span, columns: tiling.Span
    ) -> NDArray[np.float32]:
        """Rows of (x, y, score) in the tile's pixels, for the part that it answers for."""
        grid = outputs["grid"][0]
        if self.has_area:
            grid[0] *= outputs["area"][0, 0] > _LEAST_AREA
        found = kernels.decode_grid(grid, self._thresholds.proposal, CELL_PX)
        kept = _thinned(found)
        if len(kept) == PROPOSALS_PER_PRINT and self.has_area:  # so that no print starves another
            labels = regions.label(outputs["area"][0, 0], self._thresholds.area)
            cells = np.clip(found[:, 1::-1] // CELL_PX, 0, np.array(labels.shape) - 1).astype(int)
            owners = labels[cells[:, 0], cells[:, 1]]
            kept = np.concatenate([_thinned(found[owners == one]) for one in np.unique(owners)])
        owned = [
            columns.first <= x + columns.start + 0.5 < columns.last
            and rows.first <= y + rows.start + 0.5 < rows.last
            for x, y, _ in kept.tolist()
        ]
        return np.asarray(kept[np.array(owned, bool)])

    def _step_two(self, features: Any, proposals: NDArray[np.float32]) -> Tensors:
        boxes = proposals[:, [0, 1, 0, 1]] + _PATCH_CORNERS
        if self._cutter is None:
            return self.head(kernels.roi_align(features[0], boxes, PATCH_BINS, 1 / CELL_PX))
        inputs = {
            "features": features,
            "boxes": np.ascontiguousarray(boxes),
            "batch": np.zeros(len(boxes), np.int64),
        }
        return self.head(self._cutter.bound(inputs)["patches"])
