"""A whole training run, from labelled folders to a model folder."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from fpcore.datasets.labels import read_folder
from fpcore.detector import Detector
from fpcore.errors import InputError
from fpcore.inference import model, selfcheck
from fpcore.pipeline import cascade
from fpcore.training.export import graphs as export
from fpcore.training.fit import loop, print_training
from fpcore.training.fit.batches import Batches
from fpcore.training.labels import corpus
from fpcore.training.labels.master import Master
from fpcore.training.network.layers import Network
from fpcore.training.network.presets import Preset
from fpcore.training.render.renderer import Renderer

CHECKPOINT = "checkpoint.pt"
_PRINT_STEPS = 8000


def train_network(
    folders: Sequence[Path],
    out: Path,
    start: Preset | model.Model,
    plan: loop.Plan,
    machine: loop.Machine,
    textures: Path | None = None,
    print_steps: int | None = None,
) -> None:
    """Starts afresh from a preset, or from a model, whose cascade and thresholds carry over."""
    _require_no_model(out)
    torch.manual_seed(plan.seed)
    parent = start if isinstance(start, model.Model) else None
    network = export.read(start) if isinstance(start, model.Model) else Network(start)
    masters, surfaces = corpus.masters(folders, plan.seed), corpus.textures(textures)
    plan = replace(plan, data=_digest(masters, len(surfaces), parent))
    out.mkdir(parents=True, exist_ok=True)
    batches = Batches(Renderer(masters, surfaces, plan.seed), plan.batch, machine.workers)
    loop.fit(network, batches, plan, machine, out / CHECKPOINT)
    if print_steps is None:
        print_steps = 0 if parent else min(plan.steps, _PRINT_STEPS)
    if network.print_head is not None and print_steps:
        print_training.fit(network.print_head, masters, print_steps, plan.seed)

    files = _files(parent) | export.graphs(network) | {model.WEIGHTS: export.weights(network)}
    run = {"method": "network", "images": len(masters), "print_steps": print_steps, **asdict(plan)}
    training = {"preset": asdict(network.preset), "runs": [*_runs(parent), run]}
    write_model(out, files, parent.thresholds if parent else model.Thresholds(), training)
    (out / CHECKPOINT).unlink(missing_ok=True)


def train_cascade(
    folders: Sequence[Path], out: Path, parent: model.Model, selected: bool, seed: int
) -> None:
    """Writes `parent` again with a new cascade."""
    from fpcore.training.cascade import export as cascade_export

    _require_no_model(out)
    images = [image for folder in folders for image in read_folder(folder)]
    files = _files(parent) | cascade_export.files(images, selected, seed)
    run = {"method": "cascade", "images": len(images), "selected": selected, "seed": seed}
    write_model(out, files, parent.thresholds, {**parent.training, "runs": [*_runs(parent), run]})


def write_model(
    out: Path, files: dict[str, bytes], thresholds: model.Thresholds, training: dict[str, Any]
) -> None:
    """Runs the model once from a scratch folder, for the outputs that `fpcore bench` expects."""
    with tempfile.TemporaryDirectory() as scratch:
        model.write(Path(scratch), files, thresholds, training)
        expected = selfcheck.expected(Detector(scratch, "cpu"))
    model.write(out, files | {model.EXPECTED: expected}, thresholds, training)


def _require_no_model(out: Path) -> None:
    if (out / model.MANIFEST).exists():
        raise InputError(f"{out} already holds a model; choose another --out")


def _files(parent: model.Model | None) -> dict[str, bytes]:
    known = (model.BACKBONE, model.PATCHES, model.HEAD, model.PRINT_HEAD, model.WEIGHTS)
    names = (*known, cascade.SETTINGS_FILE, *cascade.FILES.values())
    return {name: parent.read(name) for name in names if parent and name in parent.checksums}


def _runs(parent: model.Model | None) -> list[object]:
    return list(parent.training.get("runs", [])) if parent else []


def _digest(masters: Sequence[Master], surfaces: int, parent: model.Model | None) -> str:
    """Tells a resumed run's data and starting point from another's."""
    digest = hashlib.sha256(repr((surfaces, parent and parent.version)).encode())
    for master in masters:
        for part in (master.grey, master.area):
            digest.update(b"" if part is None else part[::4, ::4].tobytes())
        digest.update(repr(master.marks).encode())
    return digest.hexdigest()[:12]
