"""Turns the heads' raw outputs into what the runtime reads, the same for both presets."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from fpcore.pipeline.conventions import CELL_PX
from fpcore.training.network.compact import TWIN_UNIT_PX
from fpcore.training.network.layers import Outputs


def grid(raw: Outputs) -> Tensor:
    """Planes of score, dx and dy, as `decode_grid` takes them."""
    if "classes" in raw:
        score = 1 - raw["classes"].softmax(dim=1)[:, :1]
    else:
        score = torch.maximum(raw["heat"][:, :1], raw["heat"][:, 1:2]).sigmoid()
    return torch.cat([score, raw["offset"] * CELL_PX], dim=1)


def maps(raw: Outputs) -> Outputs:
    """Of the paper's backbone. The compact one is written out in `export.integers`."""
    return {"features": raw["features"], "grid": grid(raw)}


def points(raw: Outputs) -> Outputs:
    result = {"classes": raw["classes"].softmax(dim=1), "offset": raw["offset"] * CELL_PX}
    if "angle" in raw:
        turn = raw["angle"] * math.pi
        return result | {"direction": torch.cat([turn.cos(), turn.sin()], dim=1)}
    return result | {
        "twin": raw["twin"].sigmoid(),
        "twin_offset": raw["twin_offset"] * TWIN_UNIT_PX,
        "radius": raw["radius"].exp(),
        **{name: raw[name] for name in ("direction", "axis", "arms")},
    }
