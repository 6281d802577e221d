"""Chooses the patches that step two learns from, and what each should answer."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from fpcore import kernels
from fpcore.conventions import CELL_PX, PROPOSAL_RADIUS_PX
from fpcore.training.batches import DOUBT_PX, Batch

# Per picture: patches at true points, and step one's strongest proposals, as the paper's 1:2.
_AT_POINTS, _HARD = 2, 4
# A patch this close to a point is that point's; further away, it is background.
_REACH_PX = 16
_JITTER_PX = 4.0
# Two cores this close may share one proposal, so each also reports the other.
_TWIN_PX, _NO_TWIN_PX = 22, 28


def choose(
    grid: Tensor, batch: Batch, background_only: bool, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Patch centres of shape (pictures, patches, 2), and which of them came from the labels."""
    side = batch["image"].shape[-1]
    centres = rng.uniform(0, side, (len(grid), _AT_POINTS + _HARD, 2)).astype(np.float32)
    tables = (t.detach().cpu().numpy() for t in (grid, batch["mark_at"], batch["mark_sure"]))
    planted = np.zeros(centres.shape[:2], bool)
    for chosen, flags, cells, marks, sure in zip(centres, planted, *tables, strict=True):
        true = rng.permutation(marks[sure])[:_AT_POINTS]
        found = kernels.decode_grid(cells, 0.01)
        found = found[kernels.nms(found, PROPOSAL_RADIUS_PX, 16), :2]
        if background_only:
            found = found[np.linalg.norm(found[:, None] - marks, axis=2).min(axis=1) > _REACH_PX]
        wanted = np.concatenate([true + rng.normal(0, _JITTER_PX, true.shape), found])[
            : len(chosen)
        ]
        chosen[: len(wanted)] = wanted
        flags[: len(true)] = True
    return torch.from_numpy(centres).to(grid.device), torch.from_numpy(planted).to(grid.device)


def answers(centres: Tensor, planted: Tensor, batch: Batch) -> Batch:
    """Each patch's nearest mark, flattened over the batch."""
    apart = (centres[:, :, None] - batch["mark_at"][:, None]).norm(dim=3)
    distance, nearest = apart.min(dim=2)
    picture = torch.arange(len(centres), device=centres.device)[:, None]
    mark = {name[5:]: batch[name][picture, nearest] for name in batch if name.startswith("mark_")}

    judged = batch["judged"]
    cell = (centres / CELL_PX).long().clamp(0, judged.shape[-1] - 1)
    clear = distance > torch.where(mark["sure"], _REACH_PX, DOUBT_PX)

    to_others = batch["mark_at"][:, None] - mark["at"][:, :, None]
    gap = to_others.norm(dim=3)
    gap, twin = gap.masked_fill((gap == 0) | ~batch["mark_is_core"][:, None], 1e4).min(dim=2)
    result = mark | {
        "planted": planted,
        "positive": mark["sure"] & (distance < _REACH_PX),
        "negative": clear & judged[picture, cell[..., 1], cell[..., 0]],
        "offset": mark["at"] - centres,
        "twin": gap < _TWIN_PX,
        "no_twin": gap > _NO_TWIN_PX,
        "twin_offset": batch["mark_at"][picture, twin] - centres,
    }
    return {name: values.flatten(0, 1) for name, values in result.items()}
