"""The training loop that the small networks share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from fpcore.errors import ModelError
from fpcore.inference import model
from fpcore.training.export import weights
from fpcore.training.fit import optimisers
from fpcore.training.fit.step import has_bfloat16
from fpcore.training.labels.flow import Array, as_pairs
from fpcore.training.network.layers import Outputs

_REPORTS = 10


class Course(NamedTuple):
    """`source` is the model whose backbone is read, and whose weights are the start."""

    source: model.Model
    steps: int
    learning_rate: float
    seed: int


def stacked(views: Sequence[Array]) -> Tensor:
    return torch.from_numpy(np.stack(views)).contiguous(memory_format=torch.channels_last)


def pairs(values: Sequence[complex] | Array) -> Tensor:
    return torch.from_numpy(as_pairs(np.asarray(values)))


def mirrored(view: Array) -> Array:
    """Left for right. That negates the flow's sine, and the x of a core's direction."""
    signs = np.array([1, -1, 1, 1, 1, 1, 1, -1, 1][: len(view)], np.float32)
    return view[:, :, ::-1] * signs[:, None, None]


def learn(
    network: nn.Module, name: str, terms: Callable[[np.random.Generator], Outputs], course: Course
) -> dict[str, bytes]:
    """`name` is the network's ONNX file. Returns the file of weights that goes beside it."""
    stored = name.removesuffix(".onnx") + ".npz"
    for source in (course.source, model.Model.open(model.SHIPPED)):
        if stored in source.checksums:
            network.load_state_dict(weights.tensors(source.read(stored)))
            break
    half, rng = has_bfloat16(torch.device("cpu")), np.random.default_rng(course.seed)
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    steppers = optimisers.muon_and_adam(network, torch.bfloat16 if half else torch.float32)
    history: dict[str, list[float]] = defaultdict(list)
    for step in (progress := tqdm(range(course.steps), name, disable=None)):
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            losses = terms(rng)
        network.zero_grad()
        torch.autograd.backward(total := torch.stack(list(losses.values())).sum())
        if not total.isfinite():
            raise ModelError(f"the loss diverged at step {step + 1}; lower --learning-rate")
        rate = course.learning_rate * optimisers.schedule(step, course.steps, False)
        for stepper in steppers:
            optimisers.set_rate(stepper, rate)
            stepper.step()
        for term, loss in losses.items():
            history[term].append(loss.item())
        if (step + 1) * _REPORTS % course.steps < _REPORTS:
            report = " ".join(f"{term} {np.mean(values):.3f}" for term, values in history.items())
            progress.write(f"step {step + 1}/{course.steps} {report}")
            history.clear()
    network.eval()
    return {stored: weights.packed(network)}
