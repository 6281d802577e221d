"""Whole training runs, from labelled folders to a model folder."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import torch

from fpcore.datasets.labels import LabelledImage
from fpcore.detector import Detector
from fpcore.errors import InputError
from fpcore.inference import model, selfcheck
from fpcore.inference.networks import Networks
from fpcore.training.export import graphs, weights
from fpcore.training.fit import campaign, loop
from fpcore.training.heads import confidence, impressions, layout, vector, whole_print
from fpcore.training.heads.learning import Course
from fpcore.training.labels import corpus
from fpcore.training.render.hands import Composer, Shape
from fpcore.training.render.renderer import Renderer

_STEPS_A_SLAP = 6


def train_network(
    data: corpus.Corpus,
    out: Path,
    start: campaign.Start,
    plan: loop.Plan,
    machine: loop.Machine,
) -> None:
    """A parent's other parts and its thresholds carry over."""
    network, plan = campaign.two_steps(data, out, start, plan, machine)
    files = graphs.graphs(network) | {model.WEIGHTS: weights.packed(network)}
    run = {"method": "network", "images": len(data.masters), **asdict(plan)}
    write_model(out, start.parent, files, run, asdict(network.preset))
    (out / campaign.CHECKPOINT).unlink(missing_ok=True)


def train_head(
    method: str, data: corpus.Corpus, out: Path, course: Course, shapes: Sequence[Shape] = ()
) -> None:
    """Writes the course's model again, with one of the small networks trained further."""
    cv2.setNumThreads(1)
    torch.manual_seed(course.seed)
    networks = Networks(course.source, "cpu", 1)
    networks.require_period("training for the small networks")
    renderer = Renderer(data.masters, data.textures, course.seed)
    if method == "regions":
        files = confidence.fit(renderer, networks, course.steps)
    elif method == "slaps":
        composer = Composer(data.masters, shapes, data.textures, course.seed)
        scenes = layout.render(composer, networks, -(-course.steps // _STEPS_A_SLAP))
        files = layout.fit(scenes, course)
    else:
        searching = method == "vector"
        seen = impressions.render(data.masters, data.fingers, renderer, networks, not searching)
        files = vector.fit(seen, networks, course) if searching else whole_print.fit(seen, course)
    run = {"method": method, "images": len(data.masters), **course._asdict()}
    del run["source"]
    write_model(out, course.source, files, run)


def train_cascade(
    images: Sequence[LabelledImage], out: Path, parent: model.Model, selected: bool, seed: int
) -> None:
    """Writes `parent` again with a new cascade."""
    from fpcore.training.cascade import export

    run = {"method": "cascade", "images": len(images), "selected": selected, "seed": seed}
    write_model(out, parent, export.files(images, selected, seed), run)


def write_model(
    out: Path,
    parent: model.Model | None,
    new: Mapping[str, bytes],
    run: Mapping[str, Any],
    preset: Mapping[str, Any] | None = None,
) -> None:
    """Runs the model once from a scratch folder, for the outputs that `fpcore bench` expects."""
    # Format 1 had a graph that cut patches, and a pattern head that a newly trained one replaces.
    gone = {"patches.onnx", model.EXPECTED, model.WHOLE_PRINT in new and model.PATTERN_HEAD}
    kept = parent.checksums.keys() - gone if parent else ()
    files = {name: parent.read(name) for name in kept if parent} | dict(new)
    earlier, thresholds = (
        (parent.training, parent.thresholds) if parent else ({}, model.Thresholds())
    )
    runs = [*earlier.get("runs", []), {**run, "from": parent and parent.version}]
    training = {"preset": preset or earlier["preset"], "runs": runs}
    with tempfile.TemporaryDirectory() as scratch:
        model.write(Path(scratch), files, thresholds, training)
        expected = selfcheck.expected(Detector(scratch, "cpu"))
    model.write(out, files | {model.EXPECTED: expected}, thresholds, training)


def require_no_model(out: Path) -> None:
    if (out / model.MANIFEST).exists():
        raise InputError(f"{out} already holds a model; choose another --out")
