"""The paper's two steps, as published."""

from __future__ import annotations

from torch import Tensor, nn
from torch.nn import functional

from fpcore.pipeline.conventions import PATCH_BINS, ROLES
from fpcore.training.network.layers import Outputs, doubled, named
from fpcore.training.network.presets import Preset

# What the unpadded network's grid loses on each side; its input gets that much margin.
_MARGIN_PX = 26
_GRID = {"classes": 1 + len(ROLES), "offset": 2}
_POINT = _GRID | {"angle": 1}


def _block(fan_in: int, width: int, depth: int) -> nn.Sequential:
    layers = (
        nn.Sequential(nn.Conv2d(n, width, 3, bias=False), nn.BatchNorm2d(width), nn.ELU())
        for n in (fan_in, *[width] * (depth - 1))
    )
    return nn.Sequential(*layers, nn.MaxPool2d(2))


def _centre(larger: Tensor, like: Tensor) -> Tensor:
    (height, width), (rows, columns) = larger.shape[2:], like.shape[2:]
    top, left = (height - rows) // 2, (width - columns) // 2
    return larger[:, :, top : top + rows, left : left + columns]


class SummedPyramid(nn.Module):
    """One wide convolution brings each of three levels to stride 4, and they add."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(
            nn.Conv2d(width, preset.shared_width, 3, stride)
            for (width, _), stride in zip(preset.blocks, (2, 1, 1), strict=True)
        )

    def forward(self, levels: list[Tensor]) -> Tensor:
        fine, middle, coarse = (conv(x) for conv, x in zip(self.laterals, levels, strict=True))
        coarse = doubled(coarse)
        return coarse + _centre(middle, coarse) + _centre(fine, coarse)


class Backbone(nn.Module):
    """Step one. Returns the shared map as `features`, and the raw outputs of its grid."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(_block(*stage) for stage in preset.stages)
        self.pyramid = SummedPyramid(preset)
        self.grid_out = nn.Conv2d(preset.shared_width, sum(_GRID.values()), 3)

    def forward(self, image: Tensor, tone: Tensor | None = None) -> Outputs:
        levels = [functional.pad(image, [_MARGIN_PX] * 4)]
        for block in self.blocks:
            levels.append(block(levels[-1]))
        merged = self.pyramid(levels[1:])
        grid = self.grid_out(merged)
        return {"features": _centre(merged, grid), **named(grid, _GRID)}


class PointHead(nn.Module):
    """Step two: reads a patch of the shared map around each proposal."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.body, width = nn.Sequential(nn.Flatten()), preset.shared_width * PATCH_BINS**2
        for fan_out in preset.patch_layers:
            self.body.extend([nn.Linear(width, fan_out), nn.ELU()])
            width = fan_out
        self.point_out = nn.Linear(width, sum(_POINT.values()))

    def forward(self, patches: Tensor) -> Outputs:
        return named(self.point_out(self.body(patches)), _POINT)


def initialise(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.normal_(layer.weight, std=1e-3)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
