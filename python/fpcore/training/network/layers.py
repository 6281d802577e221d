"""The two-step network: a backbone with a feature pyramid and a grid head, then a point head."""

from __future__ import annotations

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from fpcore.pipeline.conventions import CELL_PX, PATCH_BINS, PATTERNS, ROLES, VIEW_SAMPLES
from fpcore.training.network.presets import Preset

Outputs = dict[str, Tensor]

CLASSES = 1 + len(ROLES)
TWIN_UNIT_PX, ANCHOR_UNIT_PX = 8, 32
# The compact preset's convolutions put out no more than this, so that eight bits can hold it.
CEILING = 6.0
# What the unpadded network's grid loses on each side; its input gets that much margin.
_UNPADDED_MARGIN_PX = 26

# Channels of each head. `heat` is core and delta; `axis` is the doubled direction.
_GRID = {"heat": 2, "offset": 2, "area": 1, "flow": 2, "period": 1}
_POINT = {
    "classes": CLASSES,
    "offset": 2,
    "direction": 2,
    "axis": 2,
    "arms": 4,
    "twin": 1,
    "twin_offset": 2,
}
_PRINT = {"pattern": len(PATTERNS), "down": 2, "anchor": 2, "heading": 2}
_PUBLISHED_GRID = {"classes": CLASSES, "offset": 2}
_PUBLISHED_POINT = {"classes": CLASSES, "offset": 2, "angle": 1}


def _named(values: Tensor, channels: dict[str, int]) -> Outputs:
    return dict(
        zip(channels, torch.split(values.float(), list(channels.values()), dim=1), strict=True)
    )


def _activation(preset: Preset) -> nn.Module:
    return nn.ELU() if preset.as_published else nn.ReLU(inplace=True)


def _layer(
    preset: Preset, fan_in: int, fan_out: int, size: int = 3, stride: int = 1, padded: bool = True
) -> nn.Sequential:
    padding = size // 2 if padded and not preset.as_published else 0
    convolution = nn.Conv2d(fan_in, fan_out, size, stride, padding, bias=False)
    activation = nn.ELU() if preset.as_published else nn.Hardtanh(0, CEILING, inplace=True)
    return nn.Sequential(convolution, nn.BatchNorm2d(fan_out), activation)


def _block(preset: Preset, fan_in: int, width: int, depth: int) -> nn.Sequential:
    """Halves the resolution: by pooling last as published, otherwise by striding first."""
    rest = [_layer(preset, width, width) for _ in range(depth - 1)]
    if preset.as_published:
        return nn.Sequential(_layer(preset, fan_in, width), *rest, nn.MaxPool2d(2))
    return nn.Sequential(_layer(preset, fan_in, width, 5 if fan_in == 1 else 3, 2), *rest)


def _centre(larger: Tensor, like: Tensor) -> Tensor:
    (height, width), (rows, columns) = larger.shape[2:], like.shape[2:]
    top, left = (height - rows) // 2, (width - columns) // 2
    return larger[:, :, top : top + rows, left : left + columns]


def _doubled(level: Tensor) -> Tensor:
    with torch.autocast(level.device.type, enabled=False):  # CUDA would widen it to 32 bits
        return functional.interpolate(level, scale_factor=2, mode="bilinear")


class SummedPyramid(nn.Module):
    """As published: one wide convolution brings each of three levels to stride 4, and they add."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(
            nn.Conv2d(width, preset.shared_width, 3, stride)
            for (width, _), stride in zip(preset.blocks, (2, 1, 1), strict=True)
        )

    def forward(self, levels: list[Tensor]) -> Tensor:
        fine, middle, coarse = (conv(x) for conv, x in zip(self.laterals, levels, strict=True))
        coarse = _doubled(coarse)
        return coarse + _centre(middle, coarse) + _centre(fine, coarse)


class TopDownPyramid(nn.Module):
    """Merges each level into the next finer one, down to stride 4."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        widths = [width for width, _ in reversed(preset.blocks[1:])]
        self.narrow = nn.ModuleList(_layer(preset, a, b, size=1) for a, b in pairwise(widths))
        self.blend = nn.ModuleList(_layer(preset, width, width) for width in widths[1:-1])
        self.blend.append(_layer(preset, widths[-1], preset.shared_width, size=1))

    def forward(self, levels: list[Tensor]) -> Tensor:
        merged = levels[-1]
        for narrow, blend, level in zip(self.narrow, self.blend, levels[-2:0:-1], strict=True):
            merged = blend(level + _doubled(narrow(merged)))
        return merged


class Backbone(nn.Module):
    """Step one. Returns the shared map as `features`, and the raw outputs of its heads."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.as_published = preset.as_published
        fan_ins = [1, *(width for width, _ in preset.blocks[:-1])]
        self.blocks = nn.ModuleList(
            _block(preset, fan_in, *block)
            for fan_in, block in zip(fan_ins, preset.blocks, strict=True)
        )
        self.pyramid = (SummedPyramid if preset.as_published else TopDownPyramid)(preset)
        if preset.as_published:
            self.grid_out = nn.Conv2d(preset.shared_width, sum(_PUBLISHED_GRID.values()), 3)
        else:
            self.grid_out = nn.Conv2d(preset.shared_width, sum(_GRID.values()), 1)

    def forward(self, image: Tensor) -> Outputs:
        if self.as_published:
            image = functional.pad(image, [_UNPADDED_MARGIN_PX] * 4)
        levels = []
        for block in self.blocks:
            image = block(image)
            levels.append(image)
        merged = self.pyramid(levels)
        grid = self.grid_out(merged)
        if self.as_published:
            return {"features": _centre(merged, grid), **_named(grid, _PUBLISHED_GRID)}
        return {"features": merged, **_named(grid, _GRID)}


class PointHead(nn.Module):
    """Step two: reads a patch of the shared map around each proposal."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.channels = _PUBLISHED_POINT if preset.as_published else _POINT
        layers: list[nn.Module] = []
        width, side = preset.shared_width, PATCH_BINS
        for i, fan_out in enumerate(preset.patch_convolutions):
            size, stride = (2, 2) if i == 0 else (3, 1)
            layers.append(_layer(preset, width, fan_out, size, stride, padded=False))
            width, side = fan_out, (side - size) // stride + 1
        layers.append(nn.Flatten())
        width *= side * side
        for fan_out in preset.patch_layers:
            layers += [nn.Linear(width, fan_out), _activation(preset)]
            width = fan_out
        self.body = nn.Sequential(*layers)
        self.point_out = nn.Linear(width, sum(self.channels.values()))

    def forward(self, patches: Tensor) -> Outputs:
        return _named(self.point_out(self.body(patches)), self.channels)


class PrintHead(nn.Module):
    """Reads a whole print's flow. It is no part of the paper's method."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        plan = [(3, 16, 2), (16, 32, 2), (32, 32, 1), (32, 48, 2), (48, 48, 1), (48, 64, 2)]
        self.body = nn.Sequential(
            *(_layer(preset, fan_in, fan_out, stride=stride) for fan_in, fan_out, stride in plan),
            nn.Flatten(),
            nn.Linear(64 * math.ceil(VIEW_SAMPLES / 16) ** 2, 96),
            _activation(preset),
        )
        self.print_out = nn.Linear(96, sum(_PRINT.values()))

    def forward(self, views: Tensor) -> Outputs:
        return _named(self.print_out(self.body(views)), _PRINT)


class Network(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.preset = preset
        self.backbone, self.head = Backbone(preset), PointHead(preset)
        self.print_head = None if preset.as_published else PrintHead(preset)
        for layer in self.modules():
            if preset.as_published and isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.normal_(layer.weight, std=1e-3)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)
        if not preset.as_published and self.backbone.grid_out.bias is not None:
            nn.init.constant_(self.backbone.grid_out.bias[: _GRID["heat"]], -5)  # points are rare


def patches(features: Tensor, centres: Tensor) -> Tensor:
    """`fpcore.kernels.roi_align` with a gradient, for centres of shape (batch, n, 2) in pixels."""
    batch, channels, rows, columns = features.shape
    bins = torch.arange(PATCH_BINS, device=centres.device) - (PATCH_BINS - 1) / 2

    def weights(centre: Tensor, cells: int) -> Tensor:
        at = ((centre + 0.5) / CELL_PX - 0.5)[..., None, None] + bins[:, None]
        apart = at.clamp(0, cells - 1) - torch.arange(cells, device=centres.device)
        return (1 - apart.abs()).clamp(min=0) * ((at >= -1) & (at <= cells))

    lines = features.permute(0, 2, 3, 1).reshape(batch, rows, columns * channels)
    strips = weights(centres[..., 1], rows).flatten(1, 2) @ lines
    strips = strips.reshape(-1, PATCH_BINS, columns, channels)
    cut = weights(centres[..., 0], columns).flatten(0, 1)[:, None] @ strips
    return cut.permute(0, 3, 1, 2)
