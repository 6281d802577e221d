"""Trains the layout network on composed slaps, and measures the shapes of their hands."""

from __future__ import annotations

import cmath
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional
from tqdm import tqdm

from fpcore.inference import model
from fpcore.inference.networks import Networks
from fpcore.pipeline import hands
from fpcore.pipeline.conventions import LAYOUT_MULTIPLE, LAYOUT_STEP_PX, VIEW_PLANES
from fpcore.pipeline.pieces import Fingertip, Sampler
from fpcore.training.export import graphs
from fpcore.training.fit.losses import distance, mean
from fpcore.training.heads.impressions import surveyed
from fpcore.training.heads.learning import Course, learn, mirrored, pairs, stacked
from fpcore.training.labels.flow import Array, positions
from fpcore.training.network.layers import Outputs
from fpcore.training.network.small import BOX_UNIT_PX, Layout
from fpcore.training.render.hands import Composer, Scene
from fpcore.training.render.noise import spread

_SCENES_A_STEP, _LOOSE_EVERY = 8, 3
_ROWS, _COLUMNS = 64, 80
_SIZE = complex(_COLUMNS, _ROWS) * LAYOUT_STEP_PX
_VOTERS = positions(int(_SIZE.imag), int(_SIZE.real), 2 * LAYOUT_STEP_PX) - (_SIZE - 1 - 1j) / 2
# The log density of a stray print's features: anywhere on a card, and of any finger's size.
_STRAY = -5.5
# Variances added to a hand's: of where it lies, and of the network's errors in place and in size.
_ANYWHERE, _ERRORS = 3.0**2, (0.12**2, 0.3**2, 0.08**2, 0.15**2)


class Seen(NamedTuple):
    """A scene without its image, and the boxes that show. `sampler` is halved, to save memory."""

    sampler: Sampler
    boxes: list[Fingertip]
    scene: Scene


def render(composer: Composer, networks: Networks, count: int) -> list[Seen]:
    found = []
    for number in tqdm(range(count), "slaps", disable=None):
        scene = composer.slap(number) if number % _LOOSE_EVERY else composer.loose(number)
        survey, labels = surveyed(scene.image, networks)
        halved = [one._replace(at=one.at / 2) for one in survey.candidates]
        sampler = Sampler(survey.planes[:, ::2, ::2].copy(), labels[::2, ::2].copy(), 0, halved)
        shown = [box for box in (*scene.fingers.values(), *scene.joints) if _shows(box, sampler)]
        found.append(Seen(sampler, shown, scene._replace(image=np.empty(0))))
    return found


def _shows(box: Fingertip, sampler: Sampler) -> bool:
    """A finger that left no ridges must not be guessed from its neighbours."""
    size = (max(int(side // LAYOUT_STEP_PX), 1) for side in (box.length, box.width))
    view = sampler.view(box.middle / 2, box.down / 1j * LAYOUT_STEP_PX / 2, *size)
    return bool(view[2].mean() > 0.15)


def _example(seen: Seen, rng: Generator) -> tuple[Array, Array]:
    """A turned view, and for each voter: tip, joint, known, and its box's middle, down and size."""
    turn = rng.uniform(0, cmath.tau) if rng.random() < 0.2 else rng.normal(0, 0.25)
    step, mirror = (
        cmath.rect(spread(0.88 if seen.scene.hand else 0.8, 1.15, rng), turn),
        rng.random() < 0.5,
    )
    rows, columns = seen.sampler.labels.shape
    middle = complex(columns, rows) * 4 + complex(rng.normal(0, 170), rng.normal(0, 110))
    view = seen.sampler.view(middle / 2, step * LAYOUT_STEP_PX / 2, _ROWS, _COLUMNS)
    view[3] *= rng.uniform(0.7, 1.25)
    at = middle + (-_VOTERS.conj() if mirror else _VOTERS) * step
    wanted, nearest = np.zeros((6, *at.shape), np.complex64), np.full(at.shape, 1.2)
    wanted[2] = 1
    for box in seen.boxes:
        local = (at - box.middle) / box.down
        reach = ((2 * local.real / box.length) ** 4 + (2 * local.imag / box.width) ** 4) ** 0.25
        own = reach < nearest
        nearest[own] = reach[own]
        inside = reach[own] < 1
        ways = np.array(np.broadcast_arrays(box.middle - at[own], box.down * abs(step))) / step
        wanted[:3, own] = inside * box.chance, inside * (1 - box.chance), inside
        wanted[3:5, own] = -ways.conj() if mirror else ways
        wanted[5, own] = complex(box.length, box.width) / abs(step)
    return mirrored(view) if mirror else view, wanted


def fit(scenes: Sequence[Seen], course: Course) -> dict[str, bytes]:
    network = Layout()

    def terms(rng: Generator) -> Outputs:
        drawn = (scenes[i] for i in rng.integers(len(scenes), size=_SCENES_A_STEP))
        views, targets = zip(*(_example(one, rng) for one in drawn), strict=True)
        raw, wanted = network(stacked(views)), pairs(np.stack(targets))
        part, known, tip = wanted[:, :2, ..., 0], wanted[:, 2, ..., 0], wanted[:, 0, ..., 0]
        middle, down, size = wanted[:, 3:].permute(1, 0, 4, 2, 3)
        axis = torch.stack([down[:, 0] ** 2 - down[:, 1] ** 2, 2 * down[:, 0] * down[:, 1]], dim=1)
        size = (size.clamp(min=1) / (2 * BOX_UNIT_PX)).log()
        entropy = functional.binary_cross_entropy_with_logits(raw["part"], part, reduction="none")
        return {
            "part": 8 * mean(entropy[:, 0] + entropy[:, 1] / 2, known),
            "middle": 2 * mean(distance(raw["middle"], middle / BOX_UNIT_PX, 0.05), tip),
            "axis": 0.7 * mean(distance(raw["axis"], axis, 0.05), tip),
            "down": 0.5 * mean(distance(raw["down"], down, 0.05), tip),
            "size": 4 * mean(distance(raw["size"], size, 0.02), tip),
        }

    files = learn(network, model.LAYOUT, terms, course)
    graph = graphs.of_any_size(network, network.read, VIEW_PLANES, LAYOUT_MULTIPLE)
    return files | {model.LAYOUT: graph} | _shapes([one.scene for one in scenes])


def _shapes(scenes: Sequence[Scene]) -> dict[str, bytes]:
    """Nothing, where too few whole hands were composed to tell."""
    stored: dict[str, object] = {"stray": _STRAY}
    for name, kinds in (("fingers", ("left", "right")), ("thumbs", ("thumbs",))):
        rows = []
        for _, hand, boxes, _ in scenes:
            if hand and hand in kinds and len(boxes) == len(hands.POSITIONS[hand]):
                tips: list[Fingertip] = [boxes[position] for position in hands.POSITIONS[hand]]
                table = hands.features(tips, hands.direction(tips), hand == "left")
                table[:, :2] -= table[:, :2].mean(axis=0)
                rows.append(table.ravel())
        if len(rows) < 20:
            return {}
        slots = len(rows[0]) // len(_ERRORS)
        covariance = np.cov(np.transpose(rows)) + np.diag(_ERRORS * slots)
        covariance += np.kron(np.ones((slots, slots)), np.diag([_ANYWHERE, _ANYWHERE, 0, 0]))
        stored[name] = {
            "mean": np.mean(rows, 0).round(4).tolist(),
            "covariance": covariance.round(5).tolist(),
        }
    return {model.HANDS: json.dumps(stored).encode() + b"\n"}
