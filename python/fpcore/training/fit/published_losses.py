"""The paper's joint loss: its equations 1 to 6, with its sampling of cells and its weights."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

from fpcore.pipeline.conventions import CELL_PX
from fpcore.training.fit.batches import Batch
from fpcore.training.fit.losses import class_losses, mean
from fpcore.training.network.layers import Outputs

_LOCATION_WEIGHT, _ORIENTATION_WEIGHT, _STEP_TWO_WEIGHT = 0.5, 200, 1  # lambda, mu and alpha


def _smooth_l1(distance: Tensor) -> Tensor:
    return functional.smooth_l1_loss(distance, torch.zeros_like(distance), reduction="none")


def _location(offset: Tensor, wanted_px: Tensor) -> Tensor:
    return _smooth_l1((offset - wanted_px / CELL_PX).norm(dim=1))


def grid_terms(raw: Outputs, batch: Batch) -> Outputs:
    """Every cell that holds a point, and as many cells with none in their 3 x 3 neighbourhood."""
    picture, index = batch["mark_sure"].nonzero(as_tuple=True)
    at = batch["mark_at"][picture, index]
    column, row = ((at + 0.5) / CELL_PX).long().clamp(0, raw["classes"].shape[-1] - 1).unbind(dim=1)
    occupied = torch.zeros_like(batch["area"])
    occupied[picture, row, column] = 1
    free = ((functional.max_pool2d(occupied, 3, 1, 1) == 0) & batch["judged"]).nonzero()
    empty = free[torch.randperm(len(free))[: max(len(at), 1)]]

    answer = {name: batch[f"mark_{name}"][picture, index] for name in ("is_core", "role")}
    answer["positive"] = torch.ones_like(answer["is_core"])
    kind, role = class_losses(raw["classes"][picture, :, row, column], answer)
    background = -raw["classes"][empty[:, 0], :, empty[:, 1], empty[:, 2]].log_softmax(dim=1)[:, 0]
    centre = torch.stack([column, row], dim=1) * CELL_PX + (CELL_PX - 1) / 2
    location = _location(raw["offset"][picture, :, row, column], at - centre)
    classes = torch.cat([kind + role, background])
    return {
        "cells": mean(classes, torch.ones_like(classes)),
        "coarse": _LOCATION_WEIGHT * mean(location, answer["positive"]),
    }


def point_terms(raw: Outputs, answer: Batch) -> Outputs:
    positive, direction = answer["positive"], answer["direction"]
    kind, role = class_losses(raw["classes"], answer)
    apart = (raw["angle"][:, 0] - torch.atan2(direction[:, 1], direction[:, 0]) / math.pi).abs()
    orientation = _smooth_l1(torch.minimum(apart, 2 - apart))
    terms = {
        "classes": mean(kind + role, positive | answer["negative"]),
        "fine": _LOCATION_WEIGHT * mean(_location(raw["offset"], answer["offset"]), positive),
        "direction": _ORIENTATION_WEIGHT * mean(orientation, positive & direction.any(dim=1)),
    }
    return {name: _STEP_TWO_WEIGHT * term for name, term in terms.items()}
