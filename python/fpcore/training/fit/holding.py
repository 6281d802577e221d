"""Holds a network to another's answers: where a user gave no labels, or all over after pruning."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from fpcore.training.fit.batches import Batch
from fpcore.training.fit.losses import distance, mean
from fpcore.training.network.layers import Outputs
from fpcore.training.network.two_steps import Network

_WEIGHT = 3


class Teacher(NamedTuple):
    """It counts where labels lack. With `everywhere`, it also counts beside all but the mask's."""

    network: Network
    everywhere: bool = False


def with_mask_alone(batch: Batch) -> Batch:
    """A teacher steadies the points and the flow, whose labels are noisy. The mask's are not."""
    nowhere = torch.zeros_like(batch["judged"])
    return batch | {"judged": nowhere, "traced": nowhere}


def _surprise(logits: Tensor, before: Tensor) -> Tensor:
    """Least where the two agree, summed over the channels."""
    entropy = functional.binary_cross_entropy_with_logits
    return entropy(logits, before.sigmoid(), reduction="none").sum(dim=1)


def terms(
    raw: Outputs, answered: Outputs, before: Outputs, before_answered: Outputs, batch: Batch
) -> Outputs:
    """The raw outputs of both steps, from the network that learns and from its teacher."""
    ridge, unlabelled = before["area"][:, 0].sigmoid(), ~batch["judged"]
    maps = mean(_surprise(raw["area"], before["area"]), batch["area"].isnan()) * 3
    for name in ("flow", "period", "quality"):
        maps = maps + mean(distance(raw[name], before[name], 0.05), ridge * ~batch["traced"])
    heat = (_surprise(raw["heat"], before["heat"]) * unlabelled).sum() / len(ridge) / 20

    free = unlabelled.flatten(1).all(dim=1).repeat_interleave(len(answered["offset"]) // len(ridge))
    chances = before_answered["classes"].softmax(dim=1)
    points = mean(functional.cross_entropy(answered["classes"], chances, reduction="none"), free)
    others = (name for name in answered if name != "classes")
    moved = torch.stack([distance(answered[name], before_answered[name], 0.05) for name in others])
    points = points + mean(moved.sum(dim=0), free * (1 - chances[:, 0])) / 2
    return {"held maps": _WEIGHT * maps, "held points": _WEIGHT * (heat + points)}
