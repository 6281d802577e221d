"""Chooses the patches that step two learns from, and what each should answer."""

from __future__ import annotations

import torch
from torch import Tensor

from fpcore.pipeline.conventions import CELL_PX, PROPOSAL_RADIUS_PX
from fpcore.training.fit.batches import DOUBT_PX, Batch

# Per picture: patches at true points, and step one's strongest proposals, as the paper's 1:2.
_AT_POINTS, _HARD = 2, 4
PATCHES = _AT_POINTS + _HARD
_FAINTEST = 0.01
# A patch this close to a point is that point's; further away, it is background.
_REACH_PX = 16
_JITTER_PX = 4.0
# Two cores this close may share one proposal, so each also reports the other.
_TWIN_PX, _NO_TWIN_PX = 22, 28


def choose(grid: Tensor, batch: Batch, background_only: bool) -> tuple[Tensor, Tensor]:
    """Patch centres of shape (pictures, patches, 2), and which of them came from the labels."""
    marks, sure = batch["mark_at"], batch["mark_sure"]
    found, score = strongest(grid.detach(), PATCHES, marks if background_only else None)
    anywhere = torch.rand_like(found) * batch["image"].shape[-1]
    found = torch.where(score[..., None] > _FAINTEST, found, anywhere)
    drawn = (torch.rand_like(marks[..., 0]) + sure).topk(PATCHES).indices.flip(1)
    true = marks.take_along_dim(drawn[..., None], dim=1) + torch.randn_like(found) * _JITTER_PX
    planted = sure.gather(1, drawn)
    planted[:, :_HARD].fill_(False)
    return torch.where(planted[..., None], true, found), planted


def strongest(grid: Tensor, count: int, avoided: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Positions and scores, as the `decode_grid` and `nms` kernels give them, but on any device."""
    rows, columns = (torch.arange(n, device=grid.device) for n in grid.shape[2:])
    cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
    at = (grid[:, 1:] + cells * CELL_PX + (CELL_PX - 1) / 2).flatten(2)
    score, found, scores = grid[:, 0].flatten(1), [], []
    if avoided is not None:
        score = score * (torch.cdist(at.mT, avoided).amin(dim=2) > _REACH_PX)
    for _ in range(count):
        best, cell = score.max(dim=1)
        found.append(at.take_along_dim(cell[:, None, None], dim=2))
        scores.append(best)
        score = score * ((at - found[-1]).square().sum(dim=1) >= PROPOSAL_RADIUS_PX**2)
    return torch.cat(found, dim=2).mT, torch.stack(scores, dim=1)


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
