"""Rebuilds a model folder's two steps in PyTorch."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from fpcore.inference import model
from fpcore.pipeline.conventions import USUAL_PERIOD_PX
from fpcore.training.export import weights
from fpcore.training.fit.batches import Batches
from fpcore.training.network import compact
from fpcore.training.network.layers import doubled
from fpcore.training.network.presets import Preset
from fpcore.training.network.two_steps import Network
from fpcore.training.render.renderer import Renderer

_BATCHES, _STEPS, _ROWS = 10, 2500, 1024


def restored(source: model.Model, renderer: Renderer) -> Network:
    """`renderer` supplies the pictures on which a format 1 model's grid is copied."""
    network = Network(Preset(**source.training["preset"])).eval()
    stored = weights.tensors(source.read(model.WEIGHTS))
    if isinstance(network.backbone, compact.Backbone) and "head.merge.0.weight" not in stored:
        _from_format_1(network, stored, Batches(renderer))
    else:
        network.load_state_dict(stored)
    return network


def _carried_over(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights of a format 1 model that today's network also has, under today's names."""
    return {
        name.replace("backbone.pyramid.blend.2", "head.merge"): values
        for name, values in stored.items()
        if not name.startswith(("backbone.grid_out", "print_head"))
    }


def _from_format_1(network: Network, stored: dict[str, Tensor], batches: Batches) -> None:
    """Format 1 merged the last two levels everywhere, and read its grid from the result.

    All other layers carry over. The new grid learns to give the old one's answers.
    """
    backbone, head = network.backbone, network.head
    assert isinstance(backbone, compact.Backbone) and isinstance(head, compact.PointHead)
    old_grid = [stored[f"backbone.grid_out.{part}"].float() for part in ("weight", "bias")]
    moved = _carried_over(stored)
    for part in ("weight", "bias"):  # and a radius of about 4 px, until it is learnt
        known = moved[f"head.point_out.{part}"].float()
        moved[f"head.point_out.{part}"] = torch.cat([known, 0 * known[:1] + 1.4 * (part == "bias")])
    network.load_state_dict(moved, strict=False)

    inputs, targets = [], []
    with torch.no_grad():
        for batch in map(batches.__getitem__, range(_BATCHES)):
            fine, merged = backbone.trunk(batch["image"].float(), batch["tone"].float())
            shared = head.merge(fine + doubled(backbone.pyramid.narrow[-1](merged)))
            inputs.append(merged.permute(0, 2, 3, 1).flatten(0, 2))
            answers = _as_new_grid(functional.conv2d(shared, old_grid[0], old_grid[1]))
            targets.append(answers.permute(0, 2, 3, 1).flatten(0, 2))
    _fit_grid(backbone, torch.cat(inputs), torch.cat(targets))


def _as_new_grid(old: Tensor) -> Tensor:
    by_cell, area, flow, period = torch.split(old, [4, 1, 2, 1], dim=1)
    period = (period.exp() - 1) * USUAL_PERIOD_PX / compact.PERIOD_UNIT_PX
    quality = flow.square().sum(dim=1, keepdim=True).clamp(max=1) ** 4 * area.sigmoid()
    smooth = functional.avg_pool2d(torch.cat([area, flow, period, quality], dim=1), 2)
    return torch.cat([functional.pixel_unshuffle(by_cell, 2), smooth], dim=1)


def _fit_grid(backbone: compact.Backbone, inputs: Tensor, targets: Tensor) -> None:
    layers, cells = torch.nn.Sequential(backbone.grid, backbone.grid_out), compact.CELL_CHANNELS
    odds = [*range(cells // 2), cells]
    heat = targets[:, : cells // 2].sigmoid().amax(dim=1, keepdim=True)
    ridge = targets[:, cells, None].sigmoid()
    # Offsets matter near a point, and the other maps on ridges. Points are rare, so drawn oftener.
    counts = torch.cat(
        [0 * heat.expand(-1, 8), 5 * heat.expand(-1, 8), 0 * ridge, *[8 * ridge] * 4], 1
    )
    drawn = torch.multinomial(heat[:, 0] + 0.02, _STEPS * _ROWS, True).view(_STEPS, _ROWS)
    stepper = torch.optim.Adam(layers.parameters())
    for step, rows in enumerate(drawn):
        stepper.param_groups[0]["lr"] = 0.01 * (1 - step / _STEPS)
        got, wanted = layers(inputs[rows, :, None, None]).flatten(1), targets[rows]
        loss = (
            counts[rows] * functional.smooth_l1_loss(got, wanted, reduction="none", beta=0.2)
        ).sum()
        entropy = functional.binary_cross_entropy_with_logits
        loss += 3 * entropy(got[:, odds], wanted[:, odds].sigmoid(), reduction="sum")
        stepper.zero_grad()
        torch.autograd.backward(loss)
        stepper.step()
