"""Each preset's optimisers and learning-rate schedule."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised for each layer. PyTorch's own Muon takes no convolutions."""

    def __init__(self, weights: Iterable[Tensor], dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": 0.0, "momentum": 0.92, "weight_decay": 0.03})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if "velocity" not in self.state[weight]:
                    self.state[weight]["velocity"] = torch.zeros_like(weight)
                velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - group["momentum"])
                ahead = weight.grad.lerp(velocity, group["momentum"]).flatten(1)
                update = _orthogonalised(ahead.to(self._dtype)).reshape(weight.shape)
                # Scaled to the size of an AdamW step, so that the two share a learning rate.
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.addcmul_(update, group["lr"], value=-0.2 * max(ahead.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that drive every singular value towards 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


def muon_and_adam(module: nn.Module, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers, and Adam for the outputs and the batch norms."""
    named = {name: p for name, p in module.named_parameters() if p.requires_grad}
    hidden = {name: p for name, p in named.items() if p.ndim > 1 and "_out." not in name}
    others = [p for name, p in named.items() if name not in hidden]
    adam = torch.optim.Adam(others, betas=(0.9, 0.98), fused=True, capturable=others[0].is_cuda)
    return [Muon(hidden.values(), dtype), adam]


def published(module: nn.Module) -> list[torch.optim.Optimizer]:
    return [torch.optim.SGD(module.parameters(), momentum=0.9, weight_decay=1e-4)]


def set_rate(stepper: torch.optim.Optimizer, learning_rate: float) -> None:
    """The rate is a tensor beside the weights, where a recorded step will find its new value."""
    for group in stepper.param_groups:
        device = group["params"][0].device
        if getattr(group["lr"], "device", None) != device:
            group["lr"] = torch.zeros((), device=device)
        group["lr"].fill_(learning_rate)


def schedule(step: int, steps: int, as_published: bool) -> float:
    """The share of the full learning rate at a step."""
    if as_published:
        return float(0.1 ** (step / steps))
    return min((step + 1) / min(200, steps / 10), 1, max(1 - step / steps, 0) / 0.7)
