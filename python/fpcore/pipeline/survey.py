"""What the two steps see in one part of an image: maps of the ridges, and candidate points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fpcore import kernels
from fpcore.inference.backbones import Floats, StepOne
from fpcore.inference.networks import Networks
from fpcore.pipeline import candidates, parameters, regions, tiling
from fpcore.pipeline.candidates import Candidate
from fpcore.pipeline.conventions import PATCH_PX, PROPOSAL_RADIUS_PX
from fpcore.pipeline.coordinates import Frame, cell_count, nearest_cell
from fpcore.pipeline.parts import Part
from fpcore.reading.scan import Pixels

# After an image larger than this, the memory that it took goes back to the system.
_LARGE_IMAGE_PX = 3_000_000
# RoIAlign measures from the image's corner.
_PATCH_CORNERS = (np.array([-1, -1, 1, 1]) * PATCH_PX / 2 + 0.5).astype(np.float32)


@dataclass(frozen=True)
class Survey:
    """`planes` has one value a cell for each map below. `candidates` are best first."""

    grey: Pixels
    frame: Frame
    planes: Floats
    candidates: list[Candidate]

    @property
    def area(self) -> Floats:
        """The probability of ridge."""
        return self.planes[0, ...]

    @property
    def flow(self) -> Floats:
        """Cosine and sine of twice the orientation, with y down; shorter where it is in doubt."""
        return self.planes[1:3]

    @property
    def period(self) -> Floats:
        return self.planes[3, ...]

    @property
    def quality(self) -> Floats:
        return self.planes[4, ...]


def run(part: Part, networks: Networks, least_score: float | None) -> Survey:
    """With no `least_score` for the candidates, step two is left out."""
    grey, found = part.grey, []
    planes = np.zeros((5, *map(cell_count, grey.shape)), np.float32)
    for rows, columns in tiling.tiles(grey):
        seen = networks.backbone(grey[rows.start : rows.stop, columns.start : columns.stop])
        own = seen.planes[:, rows.own_cells_in_tile, columns.own_cells_in_tile]
        if own.shape == planes.shape:
            planes = own
        else:
            planes[:, rows.own_cells, columns.own_cells] = own
        if least_score is not None and len(kept := _proposals(seen, rows, columns)):
            answers = networks.head(seen.patches(kept[:, [0, 1, 0, 1]] + _PATCH_CORNERS))
            found += candidates.read(kept, answers, complex(columns.start, rows.start))
        del seen  # or the next tile would need its own memory
    if grey.size > _LARGE_IMAGE_PX and networks.device == "cpu":
        networks.backbone.shrink()
    return Survey(grey, part.frame, planes, candidates.distinct(found, least_score or 0))


def _thinned(found: Floats) -> Floats:
    return found[kernels.nms(found, PROPOSAL_RADIUS_PX, parameters.PROPOSALS_PER_PRINT)]


def _proposals(seen: StepOne, rows: tiling.Span, columns: tiling.Span) -> Floats:
    """Rows of (x, y, score) in the tile's pixels, for the part that it answers for."""
    found = seen.proposals
    kept = _thinned(found)
    if len(kept) == parameters.PROPOSALS_PER_PRINT:  # so that no print starves another
        labels = regions.label(seen.planes[0], 0.5)
        cells = (nearest_cell(complex(x, y), labels.shape) for x, y, _ in found.tolist())
        owners = np.array([labels[cell] for cell in cells])
        kept = np.concatenate([_thinned(found[owners == one]) for one in np.unique(owners)])
    owned = [
        columns.first <= x + columns.start + 0.5 < columns.last
        and rows.first <= y + rows.start + 0.5 < rows.last
        for x, y, _ in kept.tolist()
    ]
    return kept if all(owned) else np.asarray(kept[np.array(owned, bool)])
