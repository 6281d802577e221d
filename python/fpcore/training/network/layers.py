"""What all the networks are built from."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from fpcore.pipeline.conventions import CEILING

Outputs = dict[str, Tensor]


class Layer(nn.Sequential):
    """A convolution, a batch norm, and an activation that eight bits can hold."""

    def __init__(
        self, fan_in: int, fan_out: int, size: int = 3, stride: int = 1, padded: bool = True
    ) -> None:
        super().__init__(
            nn.Conv2d(fan_in, fan_out, size, stride, size // 2 * padded, bias=False),
            nn.BatchNorm2d(fan_out),
        )

    @property
    def parts(self) -> tuple[nn.Conv2d, nn.BatchNorm2d]:
        convolution, norm = self
        assert isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
        return convolution, norm

    def folded(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of one convolution that does the same outside training."""
        convolution, norm = self.parts
        assert norm.running_var is not None and norm.running_mean is not None
        gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
        return convolution.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain

    def linear(self, values: Tensor) -> Tensor:
        convolution, norm = self.parts
        if norm.training:
            normed: Tensor = norm(convolution(values))
            return normed
        return functional.conv2d(values, *self.folded(), convolution.stride, convolution.padding)

    def forward(self, values: Tensor) -> Tensor:
        return capped(self.linear(values))


def capped(values: Tensor) -> Tensor:
    return functional.hardtanh(values, 0, CEILING)


def named(values: Tensor, channels: dict[str, int]) -> Outputs:
    parts = torch.split(values.float(), list(channels.values()), dim=1)
    return dict(zip(channels, parts, strict=True))


def doubled(level: Tensor) -> Tensor:
    with torch.autocast(level.device.type, enabled=False):  # CUDA would widen it to 32 bits
        return functional.interpolate(level, scale_factor=2, mode="bilinear")


def fix_statistics(module: nn.Module) -> None:
    """Keeps the batch norms' means and variances as they are, while all else may learn."""
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eval()
