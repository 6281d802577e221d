"""Sets up a run of the two steps: its starting network, its pictures, and what it is scored on."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import torch

from fpcore.inference import model
from fpcore.training import validation
from fpcore.training.export import restoring
from fpcore.training.fit import loop, pruning
from fpcore.training.fit.batches import SHAPES, Batches
from fpcore.training.fit.holding import Teacher
from fpcore.training.labels import corpus
from fpcore.training.labels.master import Master
from fpcore.training.network.presets import Preset
from fpcore.training.network.two_steps import Network
from fpcore.training.render.renderer import Renderer

CHECKPOINT = "checkpoint.pt"
_PRUNED_ON = 2 * len(SHAPES)


class Start(NamedTuple):
    """A preset to train afresh, a model to go on from, or a model to prune to a preset's shape."""

    preset: Preset | None
    parent: model.Model | None


def two_steps(
    data: corpus.Corpus,
    out: Path,
    start: Start,
    plan: loop.Plan,
    machine: loop.Machine,
) -> tuple[Network, loop.Plan]:
    """Returns the network, and the plan as it was carried out."""
    # Here, not in the workers: a forked child that stops OpenCV's threads waits for them for ever.
    cv2.setNumThreads(1)
    torch.set_num_threads(machine.threads)
    torch.manual_seed(plan.seed)
    masters = corpus.labelled(data)
    renderer = Renderer(masters, data.textures, plan.seed)
    preset, parent = start
    if parent:
        network = restoring.restored(parent, renderer)
    else:
        assert preset is not None
        network = Network(preset)
    # A few made-up prints cannot teach what the model knows; they only give it pictures to keep to.
    held = bool(parent) and data.made_up and not network.preset.as_published
    pruned = bool(parent and preset)
    teacher = Teacher(deepcopy(network), everywhere=pruned) if held or pruned else None
    if parent and preset:
        shown = Batches(renderer)
        network = pruning.pruned(network, preset, [shown[n] for n in range(_PRUNED_ON)])
    digest = _digest(masters, len(data.textures), parent)
    plan = replace(plan, continued=bool(parent), held=held, pruned=pruned, data=digest)
    out.mkdir(parents=True, exist_ok=True)
    unseen = list(filter(corpus.has_labels, corpus.load(data.held_out)))
    unseen += validation.masters() if plan.steps >= loop.REPORT_STEPS and not held else []
    scored = Batches(validation.renderer(unseen, data.textures))
    held_out = [scored[step] for step in range(2 * len(SHAPES) if unseen else 0)]
    batches = Batches(renderer, plan.batch, machine.workers, teach=not held)
    loop.fit(network, batches, plan, machine, out / CHECKPOINT, held_out, teacher)
    return network, plan


def _digest(masters: Sequence[Master], surfaces: int, parent: model.Model | None) -> str:
    """Tells a resumed run's data and starting point from another's."""
    digest = hashlib.sha256(repr((surfaces, parent and parent.version)).encode())
    for master in masters:
        for part in (master.grey, master.area):
            digest.update(b"" if part is None else part[::4, ::4].tobytes())
        digest.update(repr(master.marks).encode())
    return digest.hexdigest()[:12]
