"""Trains both steps together. A run is seeded, and resumes from its last checkpoint."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from fpcore.errors import InputError, ModelError
from fpcore.training.export import integers
from fpcore.training.fit import optimisers
from fpcore.training.fit.batches import Batch
from fpcore.training.fit.holding import Teacher
from fpcore.training.fit.replay import replayed
from fpcore.training.fit.step import Recorded, Step
from fpcore.training.network.layers import Outputs, fix_statistics
from fpcore.training.network.two_steps import Network

_CHECKPOINT_SECONDS = 60
REPORT_STEPS = 500
# For this last share of a run the hidden weights are rounded and fixed, and the rest adapt to them.
_SETTLING = 0.04


@dataclass(frozen=True)
class Plan:
    """What decides a run's result; a checkpoint resumes only under the same plan.

    `batch` multiplies the pictures in a step, and each is shown about `repeats` times. With
    `frozen`, step one stays as it is. A `continued` run keeps the batch norms' statistics, and a
    `held` one also keeps the network's answers wherever there are no labels. A `pruned` one
    learns from the wider network's answers as well as from the labels.
    """

    steps: int
    seed: int = 0
    learning_rate: float | None = None
    batch: int = 1
    repeats: int = 1
    frozen: bool = False
    continued: bool = False
    held: bool = False
    pruned: bool = False
    data: str = ""


@dataclass(frozen=True)
class Machine:
    """How to run it. `workers` are the processes that render."""

    device: str = "cpu"
    threads: int = 1
    workers: int = 1


def fit(
    network: Network,
    batches: Dataset[Batch],
    plan: Plan,
    machine: Machine,
    checkpoint: Path,
    held_out: Sequence[Batch] = (),
    teacher: Teacher | None = None,
) -> None:
    """`held_out` batches are scored at each report, and never learnt from."""
    torch.set_num_threads(machine.threads)
    device, preset = torch.device(machine.device), network.preset
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    network.backbone.requires_grad_(not plan.frozen).train(not plan.frozen)
    if plan.continued:
        fix_statistics(network)
    if teacher:
        teacher.network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    on_cuda, step = device.type == "cuda", Step(network, device, teacher)
    parts: list[Any] = [network, *step.steppers]
    identity = repr((asdict(plan), asdict(preset)))
    first = _resume(checkpoint, identity, parts)
    learn: Callable[[Batch], Outputs] = step
    if on_cuda and not preset.as_published:
        learn = Recorded(step, device)
    numbers = range(first // plan.repeats, math.ceil(plan.steps / plan.repeats))
    fresh = DataLoader(
        batches, None, sampler=numbers, num_workers=machine.workers, pin_memory=on_cuda
    )
    feed, rate = replayed(fresh, plan.repeats, device), plan.learning_rate or preset.learning_rate
    settled = plan.steps - int(plan.steps * _SETTLING * (not (preset.as_published or plan.frozen)))
    progress = tqdm(range(first, plan.steps), "training", plan.steps, initial=first, disable=None)
    history, saved = [], time.monotonic()
    for number, batch in zip(progress, feed, strict=False):
        torch.manual_seed((plan.seed * plan.steps + number) % 2**63)
        if number == settled:
            integers.round_weights(network.backbone)
        for stepper, end in zip(step.steppers, (settled, plan.steps), strict=False):
            optimisers.set_rate(
                stepper, rate * optimisers.schedule(number, end, preset.as_published)
            )
        terms, done = learn(batch), number + 1
        history.append(torch.stack(list(terms.values())))

        due = time.monotonic() - saved > _CHECKPOINT_SECONDS or done == plan.steps
        if due or done % REPORT_STEPS == 0:
            means = dict(zip(terms, torch.stack(history).mean(dim=0).tolist(), strict=True))
            if not math.isfinite(means["loss"]):
                raise ModelError(f"the loss diverged by step {done}; lower --learning-rate")
        if done % REPORT_STEPS == 0 or done == plan.steps:
            report = " ".join(f"{name} {value:.3f}" for name, value in means.items())
            if held_out:
                report += f"; held out {step.score(held_out):.3f}"
            progress.write(f"step {done}/{plan.steps} {report}")
            history.clear()
        if due:
            _save(checkpoint, identity, done, parts)
            saved = time.monotonic()


def _save(path: Path, identity: str, done: int, parts: list[Any]) -> None:
    partial = path.with_suffix(".partial")
    torch.save(
        {"identity": identity, "done": done, "parts": [p.state_dict() for p in parts]}, partial
    )
    partial.replace(path)


def _resume(path: Path, identity: str, parts: list[Any]) -> int:
    if not path.exists():
        return 0
    stored = torch.load(path, map_location="cpu", weights_only=True)
    if stored["identity"] != identity:
        raise InputError(
            f"{path} belongs to a run with other settings or data: {stored['identity']}; "
            "repeat those, or choose another --out"
        )
    for part, state in zip(parts, stored["parts"], strict=True):
        part.load_state_dict(state)
    return int(stored["done"])
