"""Trains both steps together. A run is seeded, and resumes from its last checkpoint."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from fpcore.errors import InputError, ModelError
from fpcore.training import losses, optimisers, published_losses, readout, sampling
from fpcore.training.batches import Batch
from fpcore.training.network import Network, Outputs, patches

_CHECKPOINT_SECONDS = 60
_REPORT_STEPS = 500


@dataclass(frozen=True)
class Plan:
    """What decides a run's result; a checkpoint resumes only under the same plan."""

    steps: int
    seed: int = 0
    learning_rate: float | None = None
    data: str = ""


@dataclass(frozen=True)
class Machine:
    """How to run it. `workers` are the processes that render."""

    device: str = "cpu"
    threads: int = 1
    workers: int = 1


def fit(
    network: Network, batches: Dataset[Batch], plan: Plan, machine: Machine, checkpoint: Path
) -> None:
    torch.set_num_threads(machine.threads)
    device, preset = torch.device(machine.device), network.preset
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    half = _has_bfloat16(device) and not preset.as_published
    both = torch.nn.ModuleList([network.backbone, network.head])
    dtype = torch.bfloat16 if half else torch.float32
    steppers = (
        optimisers.published(both) if preset.as_published else optimisers.muon_and_adam(both, dtype)
    )
    parts: list[Any] = [network, *steppers]
    identity = repr((asdict(plan), asdict(preset)))
    first = _resume(checkpoint, identity, parts)
    loader = DataLoader(
        batches, None, sampler=range(first, plan.steps), num_workers=machine.workers
    )
    progress = tqdm(loader, "training", plan.steps, initial=first, disable=None)
    totals: Counter[str] = Counter()
    saved, reported = time.monotonic(), first
    for step, batch in enumerate(progress, first):
        rng = np.random.default_rng([plan.seed, step])
        torch.manual_seed(int(rng.integers(2**62)))
        with torch.autocast(device.type, torch.bfloat16, enabled=half):
            terms = _terms(network, {k: v.to(device) for k, v in batch.items()}, rng)
        loss = torch.stack(list(terms.values())).sum()
        if not loss.isfinite():
            raise ModelError(f"the loss is {loss.item()} at step {step}; lower --learning-rate")
        network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10, foreach=True)
        share = optimisers.schedule(step, plan.steps, preset.as_published)
        optimisers.advance(steppers, (plan.learning_rate or preset.learning_rate) * share)

        done = step + 1
        totals.update({"loss": loss.item()} | {name: term.item() for name, term in terms.items()})
        if done % _REPORT_STEPS == 0 or done == plan.steps:
            means = " ".join(
                f"{name} {total / (done - reported):.3f}" for name, total in totals.items()
            )
            progress.write(f"step {done}/{plan.steps} {means}")
            totals, reported = Counter(), done
        if time.monotonic() - saved > _CHECKPOINT_SECONDS or done == plan.steps:
            _save(checkpoint, identity, done, parts)
            saved = time.monotonic()


def _terms(network: Network, batch: Batch, rng: np.random.Generator) -> Outputs:
    as_published = network.preset.as_published
    objective = published_losses if as_published else losses
    raw = network.backbone(batch["image"].contiguous(memory_format=torch.channels_last))
    centres, planted = sampling.choose(readout.grid(raw), batch, as_published, rng)
    answered = network.head(patches(raw["features"], centres))
    step_one: Outputs = objective.grid_terms(raw, batch)
    step_two: Outputs = objective.point_terms(answered, sampling.answers(centres, planted, batch))
    return step_one | step_two


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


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
