"""A preset's backbone and point head, and the patches that pass between them."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from fpcore.pipeline.conventions import CELL_PX, PATCH_BINS
from fpcore.training.network import compact, published
from fpcore.training.network.layers import Outputs
from fpcore.training.network.presets import Preset


class Network(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.preset, steps = preset, published if preset.as_published else compact
        self.backbone: nn.Module = steps.Backbone(preset)
        self.head: nn.Module = steps.PointHead(preset)
        if preset.as_published:
            published.initialise(self)

    def step_two(self, raw: Outputs, centres: Tensor) -> Outputs:
        """`centres` has shape (pictures, patches, 2), in pixels."""
        if self.preset.as_published:
            cut = patches(raw["features"], centres).permute(0, 3, 1, 2)
        else:
            cut = patches(raw["fine"], centres) + patches(raw["coarse"], centres, 2 * CELL_PX)
        answers: Outputs = self.head(cut)
        return answers


def patches(features: Tensor, centres: Tensor, stride: int = CELL_PX) -> Tensor:
    """The RoIAlign kernels with a gradient. The result has its channels last."""
    batch, channels, rows, columns = features.shape
    bins = (torch.arange(PATCH_BINS, device=centres.device) - (PATCH_BINS - 1) / 2) * CELL_PX

    def weights(centre: Tensor, cells: int) -> Tensor:
        at = (centre[..., None, None] + bins[:, None] + 0.5) / stride - 0.5
        apart = at.clamp(0, cells - 1) - torch.arange(cells, device=centres.device)
        return (1 - apart.abs()).clamp(min=0) * ((at >= -1) & (at <= cells))

    lines = features.permute(0, 2, 3, 1).reshape(batch, rows, columns * channels)
    strips = weights(centres[..., 1], rows).flatten(1, 2) @ lines
    strips = strips.reshape(-1, PATCH_BINS, columns, channels)
    return weights(centres[..., 0], columns).flatten(0, 1)[:, None] @ strips
