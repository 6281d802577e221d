"""Narrows a trained compact backbone's layers, so that it gives nearly the same answers sooner.

Each layer keeps the channels from which its others are best predicted. Then, from the first layer
on, its weights are fitted by least squares to give those channels from its now narrower input.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from fpcore.errors import InputError
from fpcore.training.fit import sampling
from fpcore.training.fit.batches import Batch
from fpcore.training.network import readout
from fpcore.training.network.layers import Layer
from fpcore.training.network.presets import Preset
from fpcore.training.network.two_steps import Network

_POSITIONS_A_BATCH, _DAMPING = 12_000, 1e-4
_GRID_OUT, _MERGE = "backbone.grid_out", "head.merge"


@torch.no_grad()
def pruned(wide: Network, preset: Preset, batches: Sequence[Batch]) -> Network:
    """With the preset's widths where they are less. The stem and the point head keep theirs.

    `batches` are the pictures on which the two networks are made to agree.
    """
    if wide.preset.as_published:
        raise InputError("only a compact network can be pruned")
    (stem, layers), *deeper = wide.preset.blocks
    pairs = zip(deeper, preset.blocks[1:], strict=True)
    blocks = ((stem, layers), *((min(width, most), depth) for (width, depth), (most, _) in pairs))
    if blocks[1:] == tuple(map(tuple, deeper)):
        raise InputError("the network is already that narrow; pass a lower --width")
    narrow, known = Network(replace(wide.preset, blocks=blocks)).eval(), wide.eval().state_dict()
    for name, values in narrow.state_dict().items():
        values.copy_(known[name][tuple(map(slice, values.shape))])
    pictures = [(batch["image"].float(), batch["tone"].float()) for batch in batches]
    centres = [
        sampling.strongest(readout.grid(wide.backbone(*one)), sampling.PATCHES)[0]
        for one in pictures
    ]
    before = _inputs(wide, pictures, centres)
    for name, own in before.items():
        old, new = wide.get_submodule(name), narrow.get_submodule(name)
        if isinstance(old, Layer) and isinstance(new, Layer):
            outputs = (map(wide.get_submodule(n), before[n]) for n in _added(name, wide.preset))
            spreads = [torch.cat([_rows(one) for one in each]).T.cov() for each in outputs]
            kept = _telling(torch.stack(spreads), new.parts[0].out_channels)
            norm = {k: v[kept] if v.ndim else v for k, v in old[1].state_dict().items()}
            new[1].load_state_dict(norm)
            convolution, targets = new.parts[0], [old[0](one)[:, kept] for one in own]
        else:
            assert isinstance(new, nn.Conv2d)
            convolution, targets = new, [old(one) for one in own]
        shift = _fit(convolution, _inputs(narrow, pictures, centres)[name], targets)
        if isinstance(new, Layer):
            new[1].get_buffer("running_mean").sub_(shift)
        else:
            new.get_parameter("bias").copy_(shift)
    return narrow


def _inputs(
    network: Network, pictures: Sequence[tuple[Tensor, Tensor]], centres: Sequence[Tensor]
) -> dict[str, list[Tensor]]:
    """What reaches each layer that pruning changes, in the order that they run."""
    found: dict[str, list[Tensor]] = {}
    names = {
        layer: name
        for name, layer in network.named_modules()
        if name in (_GRID_OUT, _MERGE) or (isinstance(layer, Layer) and name.startswith("backbone"))
    }

    def keep(layer: nn.Module, given: tuple[Tensor, ...]) -> None:
        found.setdefault(names[layer], []).append(given[0])

    hooks = [layer.register_forward_pre_hook(keep) for layer in names]
    for picture, own in zip(pictures, centres, strict=True):
        network.step_two(network.backbone(*picture), own)
    for hook in hooks:
        hook.remove()
    return found


def _added(name: str, preset: Preset) -> tuple[str, ...]:
    """The layers whose outputs are summed with this one's, and so must keep the same channels."""
    levels = [f"backbone.blocks.{i}.{depth - 1}" for i, (_, depth) in enumerate(preset.blocks)]
    sums = ((one, f"backbone.pyramid.narrow.{i}") for i, one in enumerate(levels[-2:0:-1]))
    return next((pair for pair in sums if name in pair), (name,))


def _rows(maps: Tensor) -> Tensor:
    return maps.movedim(1, -1).flatten(0, -2)


def _telling(covariances: Tensor, count: int) -> list[int]:
    """Channels, each in turn the one that explains most of the variance that is still left."""
    left, kept = covariances.double(), list[int]()
    for _ in range(count):
        own = left.diagonal(dim1=1, dim2=2) + 1e-9
        gains = (left.square().sum(dim=1) / own).sum(dim=0)
        gains[kept] = -1
        kept.append(best := int(gains.argmax()))
        left = left - left[:, best, :, None] * left[:, best, None] / own[:, best, None, None]
    return sorted(kept)


def _fit(convolution: nn.Conv2d, inputs: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
    """Sets the weights, and returns the bias that goes with them."""
    side, length = convolution.kernel_size[0], convolution.weight[0].numel()
    sums = torch.zeros(length + 1, length + 1 + convolution.out_channels, dtype=torch.float64)
    for given, wanted in zip(inputs, targets, strict=True):
        windows = _rows(functional.unfold(given, side, 1, side // 2, convolution.stride))
        some = torch.randperm(len(windows))[:_POSITIONS_A_BATCH]
        terms = functional.pad(windows[some], (0, 1), value=1)
        sums += terms.T @ torch.cat([terms, _rows(wanted)[some]], dim=1)
    gram, moments = sums[:, : length + 1], sums[:, length + 1 :]
    gram.diagonal().add_(_DAMPING * gram.diagonal().mean())
    solution: Tensor = torch.linalg.solve(gram, moments).float()
    convolution.weight.copy_(solution[:-1].T.view_as(convolution.weight))
    return solution[-1]
