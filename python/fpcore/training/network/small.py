"""The networks that read the backbone's maps. They are no part of the papers' methods."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from fpcore.pipeline.conventions import (
    PATTERNS,
    VECTOR_PLANES,
    VECTOR_SAMPLES,
    VIEW_PLANES,
    VIEW_SAMPLES,
)
from fpcore.training.network.compact import Pyramid, block
from fpcore.training.network.layers import Layer, Outputs, named

PLACE_UNIT_PX, BOX_UNIT_PX, VECTOR_LENGTH = 32, 128, 128
_PERIOD_PLANE = 4

# `radius` and `margin` are logarithms, of pixels and of degrees.
_WHOLE_PRINT = {"pattern": len(PATTERNS), "told": 1, "fingertip": 1, "radius": 1, "margin": 1}
_WHOLE_PRINT |= {"down": 2, "heading": 2, "centre": 2, "anchor": 2}
# `axis` is the doubled direction, so that a box holds even if it is unclear which end is the tip.
_LAYOUT = {"part": 2, "middle": 2, "axis": 2, "down": 2, "size": 2}


class _Gain(nn.Module):
    """Scales the period's plane. Zero suits a network that must serve backbones with no period."""

    def __init__(self, planes: int, period: float) -> None:
        super().__init__()
        gains = torch.ones(planes, 1, 1).index_fill(0, torch.tensor(_PERIOD_PLANE), period)
        self.gains = nn.Buffer(gains, persistent=False)

    def forward(self, views: Tensor) -> Tensor:
        return views * self.gains


class WholePrint(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stages = [(VIEW_PLANES, 16, 1), (16, 32, 2), (32, 48, 2), (48, 64, 1)]
        self.body = nn.Sequential(
            _Gain(VIEW_PLANES, 0),
            *(block(*stage) for stage in stages),
            nn.Flatten(),
            nn.Linear(64 * math.ceil(VIEW_SAMPLES / 16) ** 2, 128),
            nn.ReLU(),
        )
        self.print_out = nn.Linear(128, sum(_WHOLE_PRINT.values()))

    def forward(self, views: Tensor) -> Outputs:
        hidden = self.body(views)
        with torch.autocast(views.device.type, enabled=False):
            return named(self.print_out(hidden.float()), _WHOLE_PRINT)

    @staticmethod
    def read(raw: Outputs) -> Outputs:
        parts = [raw["pattern"].softmax(dim=1), raw["told"].sigmoid(), raw["fingertip"].sigmoid()]
        parts += [raw["radius"].exp(), raw["margin"].exp(), raw["down"], raw["heading"]]
        parts += [raw[name] * PLACE_UNIT_PX for name in ("centre", "anchor")]
        return {"answer": torch.cat(parts, dim=1)}


class Embedder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stages = [(VECTOR_PLANES, 32, 1), (32, 48, 2), (48, 80, 2)]
        self.body = nn.Sequential(
            _Gain(VECTOR_PLANES, 5),
            *(block(*stage) for stage in stages),
            Layer(80, 32, size=1),
            nn.Flatten(),
            nn.Linear(32 * (VECTOR_SAMPLES // 8) ** 2, VECTOR_LENGTH, bias=False),
            nn.BatchNorm1d(VECTOR_LENGTH, affine=False),
        )

    def forward(self, views: Tensor) -> Outputs:
        return {"vector": functional.normalize(self.body(views).float(), dim=1)}

    @staticmethod
    def read(raw: Outputs) -> Outputs:
        return raw


class Layout(nn.Module):
    """Each square of ridges votes for the box of the fingertip that it lies on."""

    def __init__(self) -> None:
        super().__init__()
        stages = [(VIEW_PLANES, 16, 1), (16, 32, 2), (32, 48, 2), (48, 64, 3)]
        self.gain = _Gain(VIEW_PLANES, 0)
        self.blocks = nn.ModuleList(block(*stage) for stage in stages)
        self.widen, self.pyramid = Layer(16, 32, size=1), Pyramid([64, 48, 32, 32, 32])
        self.layout_out = nn.Conv2d(32, sum(_LAYOUT.values()), 1)

    def forward(self, views: Tensor) -> Outputs:
        levels = [self.gain(views)]
        for deeper in self.blocks:
            levels.append(deeper(levels[-1]))
        merged = self.pyramid([self.widen(levels[1]), *levels[2:]])
        return named(self.layout_out(self.pyramid.narrow[-1](merged)), _LAYOUT)

    @staticmethod
    def read(raw: Outputs) -> Outputs:
        size = raw["size"].clamp(-2, 2).exp() * 2 * BOX_UNIT_PX
        ways = raw["middle"] * BOX_UNIT_PX, raw["axis"], raw["down"]
        return {"votes": torch.cat([raw["part"].sigmoid(), *ways, size], dim=1)}
