"""The shipped network's two steps."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from fpcore.pipeline.conventions import PATCH_BINS, ROLES
from fpcore.training.network.layers import Layer, Outputs, capped, doubled, named
from fpcore.training.network.presets import Preset

TWIN_UNIT_PX = 8
# The period's output counts from the usual period, in these steps.
PERIOD_UNIT_PX = 2

# The grid has one position for each 2 x 2 cells. `heat` is core and delta.
_BY_CELL = {"heat": 2, "offset": 2}
_SMOOTH = {"area": 1, "flow": 2, "period": 1, "quality": 1}
CELL_CHANNELS = 4 * sum(_BY_CELL.values())
# `axis` is the doubled direction, and `radius` a logarithm.
_POINT = {
    "classes": 1 + len(ROLES),
    "offset": 2,
    "direction": 2,
    "axis": 2,
    "arms": 4,
    "twin": 1,
    "twin_offset": 2,
    "radius": 1,
}


def block(fan_in: int, width: int, depth: int) -> nn.Sequential:
    first = Layer(fan_in, width, 5 if fan_in == 1 else 3, 2)
    return nn.Sequential(first, *(Layer(width, width) for _ in range(depth - 1)))


class Pyramid(nn.Module):
    """Merges each level into the next finer one, down to the last but one of `widths`."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.narrow = nn.ModuleList(Layer(a, b, size=1) for a, b in pairwise(widths))
        self.blend = nn.ModuleList(Layer(width, width) for width in widths[1:-1])

    def forward(self, levels: list[Tensor]) -> Tensor:
        merged = levels[-1]
        for narrow, blend, level in zip(self.narrow, self.blend, levels[-2::-1], strict=False):
            merged = blend(level + doubled(narrow(merged)))
        return merged


class Backbone(nn.Module):
    """Step one. Returns the grid's raw outputs by cell, and the two maps that step two reads.

    `tone` is the brightness and the contrast by cell, which normalising takes out of `image`.
    """

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        stem, width = preset.blocks[0][0], preset.blocks[2][0]
        self.blocks = nn.ModuleList(block(*stage) for stage in preset.stages)
        self.tone_out = nn.Conv2d(2, stem, 1, bias=False)
        self.pyramid = Pyramid([width for width, _ in reversed(preset.blocks[1:])])
        self.grid = Layer(width, width, size=1)
        self.grid_out = nn.Conv2d(width, CELL_CHANNELS + sum(_SMOOTH.values()), 1)
        assert self.grid_out.bias is not None
        nn.init.zeros_(self.tone_out.weight)
        nn.init.constant_(self.grid_out.bias[: 4 * _BY_CELL["heat"]], -5)  # points are rare

    def trunk(self, image: Tensor, tone: Tensor) -> tuple[Tensor, Tensor]:
        """The level at stride 4, and all deeper ones merged at stride 8."""
        stem, *blocks = self.blocks
        first = next(one for one in stem.modules() if isinstance(one, Layer))
        lighting = functional.interpolate(self.tone_out(tone), scale_factor=2)
        levels = [capped(first.linear(image) + lighting)]
        for deeper in blocks:
            levels.append(deeper(levels[-1]))
        return levels[1], self.pyramid(levels)

    def forward(self, image: Tensor, tone: Tensor) -> Outputs:
        fine, merged = self.trunk(image, tone)
        grid = self.grid_out(self.grid(merged)).float()
        return {
            "fine": fine,
            "coarse": self.pyramid.narrow[-1](merged),
            **named(functional.pixel_shuffle(grid[:, :CELL_CHANNELS], 2), _BY_CELL),
            **named(doubled(grid[:, CELL_CHANNELS:]), _SMOOTH),
        }


class PointHead(nn.Module):
    """Step two: reads the sum of both maps' patches around each proposal, channels last."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.merge = Layer(preset.blocks[1][0], preset.shared_width, size=1)
        self.body, width, side = nn.Sequential(), preset.shared_width, PATCH_BINS
        for i, fan_out in enumerate(preset.patch_convolutions):
            size, stride = (2, 2) if i == 0 else (3, 1)
            self.body.append(Layer(width, fan_out, size, stride, padded=False))
            width, side = fan_out, (side - size) // stride + 1
        self.body.append(nn.Flatten())
        width *= side * side
        for fan_out in preset.patch_layers:
            self.body.extend([nn.Linear(width, fan_out), nn.ReLU()])
            width = fan_out
        self.point_out = nn.Linear(width, sum(_POINT.values()))

    def forward(self, patches: Tensor) -> Outputs:
        merged = self.merge(torch.permute(patches, (0, 3, 1, 2)))
        return named(self.point_out(self.body(merged)), _POINT)
