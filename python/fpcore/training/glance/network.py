"""The glance's network in PyTorch, and how it is fitted. `ridge_map` runs it in C++."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from fpcore._core.glance import TEXTURE_CHANNELS, WIDTHS
from fpcore.training.glance.scenes import Lesson
from fpcore.training.labels.flow import Array

_BLOCKS_PER_BATCH, _RATE, _PERIOD_WEIGHT = 9216, 0.02, 1.0
# With so short a training, the first layer learns too slowly from inputs that are this correlated.
_WHITENING_FLOOR = 0.01


class Network(nn.Module):
    """Reads textures through `whitening`, which `weights` folds into the first layer."""

    def __init__(self, whitening: Tensor) -> None:
        super().__init__()
        self.whitening = whitening
        shapes = list(pairwise((TEXTURE_CHANNELS, *WIDTHS)))
        self.mixes = [nn.Linear(inputs, width, bias=False) for inputs, width in shapes]
        self.filters = [nn.Conv2d(n, n, 3, padding=1, groups=n, bias=False) for n in WIDTHS]
        self.norms = [nn.BatchNorm2d(width) for width in WIDTHS]
        self.layers = nn.ModuleList([*self.mixes, *self.filters, *self.norms])
        self.answers = nn.Linear(WIDTHS[-1], 2)
        with torch.no_grad():
            self.answers.bias[1] = 2.2
            for one in self.filters:
                one.weight.mul_(0.3).add_(0.11)

    def _mixing(self) -> list[Tensor]:
        first, *rest = (mix.weight.T for mix in self.mixes)
        return [self.whitening @ first, *rest]

    def forward(self, blocks: Tensor) -> Tensor:
        """Channels come last, in the textures and in the answers."""
        for mixing, spread, norm in zip(self._mixing(), self.filters, self.norms, strict=True):
            blocks = norm(spread((blocks @ mixing).permute(0, 3, 1, 2))).relu_().permute(0, 2, 3, 1)
        answers: Tensor = self.answers(blocks)
        return answers

    @torch.no_grad()
    def weights(self) -> Array:
        """In the order that `ridge_map` reads them."""
        parts = []
        for mixing, spread, norm in zip(self._mixing(), self.filters, self.norms, strict=True):
            assert norm.running_var is not None and norm.running_mean is not None
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            parts += [
                mixing,
                spread.weight.flatten(1).T * gain,
                norm.bias - norm.running_mean * gain,
            ]
        parts += [self.answers.weight.T, self.answers.bias]
        return torch.cat([part.flatten() for part in parts]).numpy()


def _loss(answers: Tensor, ridge: Tensor, log_period: Tensor) -> Tensor:
    found = functional.binary_cross_entropy_with_logits(
        answers[..., 0], ridge.nan_to_num(), ridge.isfinite().float()
    )
    error = (answers[..., 1] - log_period.nan_to_num()).abs() * log_period.isfinite()
    return found + _PERIOD_WEIGHT * error.mean()


def fit(lessons: Iterable[Lesson], steps: int, seed: int) -> Network:
    torch.manual_seed(seed)
    rng, by_size = np.random.default_rng(seed), defaultdict(list)
    for lesson in lessons:
        by_size[lesson.ridge.size].append(
            lesson._replace(textures=lesson.textures.transpose(1, 2, 0).copy())
        )
    sample = np.concatenate(
        [
            one.textures[::3, ::3].reshape(-1, TEXTURE_CHANNELS)
            for one in by_size[max(by_size)][:2000]
        ]
    ).astype(float)
    powers, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    network = Network(torch.tensor(axes / (np.sqrt(powers) + _WHITENING_FLOOR)).float())
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.1)
    sizes = list(by_size)
    shares = np.array([size**0.75 * len(by_size[size]) for size in sizes])
    for step in trange(steps, desc="fitting", disable=None):
        if step == steps * 3 // 4:  # each size of lesson has its own statistics
            network.eval()
        size = sizes[rng.choice(len(sizes), p=shares / shares.sum())]
        chosen = [
            by_size[size][i]
            for i in rng.integers(len(by_size[size]), size=_BLOCKS_PER_BATCH // size)
        ]
        textures, *taught = (
            torch.from_numpy(np.stack(part)).float() for part in zip(*chosen, strict=True)
        )
        optimiser.zero_grad()
        torch.autograd.backward(_loss(network(textures), *taught))
        optimiser.step()
        schedule.step()
    return network.eval()
