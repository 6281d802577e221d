"""Trains the search vector: two impressions of a finger must score above all other fingers."""

from __future__ import annotations

import cmath
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import torch
from numpy.random import Generator
from torch.nn import functional

from fpcore.errors import InputError
from fpcore.inference import model
from fpcore.inference.networks import Networks
from fpcore.pipeline import anatomy, vectors
from fpcore.pipeline.conventions import VECTOR_PLANES, VECTOR_SAMPLES, VIEW_STEP_PX
from fpcore.pipeline.pieces import Sampler
from fpcore.training.export import graphs
from fpcore.training.heads.impressions import Impression, cell_positions
from fpcore.training.heads.learning import Course, learn, mirrored, stacked
from fpcore.training.labels.flow import Array, positions
from fpcore.training.network.layers import Outputs
from fpcore.training.network.small import Embedder

_FINGERS_A_STEP, _REAL_SHARE, _TEMPERATURE = 96, 0.45, 0.07
_SIDE_PX = VECTOR_SAMPLES * VIEW_STEP_PX
_GRID = positions(_SIDE_PX, _SIDE_PX, VIEW_STEP_PX) - (_SIDE_PX - 1) / 2 * (1 + 1j)


class Posed(NamedTuple):
    """An impression, and the pose that the pipeline gives it."""

    sampler: Sampler
    middle: complex
    turn: complex


def posed(impression: Impression, networks: Networks) -> Posed:
    middle = complex(cell_positions(impression)[impression.inside].mean())
    read = anatomy.read(impression.sampler, middle, networks.whole_print, networks.model.thresholds)
    return Posed(impression.sampler, *vectors.pose(read))


def _view(one: Posed, change: complex, shift: complex, rng: Generator) -> Array:
    """`change` and `shift` are shared by a pair, and make a new finger of it. The rest is its own:
    an error of pose, now and then a large one, a sensor's scale, and a smaller touch.
    """
    x, y, turn, scale, spacing = rng.standard_normal(5).tolist()
    wide = 4 if rng.random() < 0.12 else 1
    step = one.turn * change * cmath.exp(complex(0.025 * scale, 0.04 * wide * turn))
    view = vectors.view(
        one.sampler, one.middle + shift * one.turn + 2.5 * wide * complex(x, y), step
    )
    view[4] = ((view[4] + 1) * (1 + 0.01 * spacing) / abs(step) - 1) * view[2]
    if rng.random() < 0.55:
        away = _GRID - complex(*rng.normal(0, 40, 2))
        view *= away.real**2 + (away.imag / rng.uniform(1, 1.4)) ** 2 < rng.uniform(95, 190) ** 2
    view[3] *= rng.uniform(0.7, 1.2)
    return view


def fit(impressions: Iterable[Impression], networks: Networks, course: Course) -> dict[str, bytes]:
    by_finger: dict[tuple[bool, str], list[Posed]] = defaultdict(list)
    for one in impressions:
        if one.known.fingertip:
            by_finger[one.known.synthetic, one.known.finger].append(posed(one, networks))
    real, made = (
        [own for (synthetic, _), own in by_finger.items() if synthetic == kind and len(own) > 1]
        for kind in (False, True)
    )
    if len(real) + len(made) < 2:
        raise InputError("the search vector needs two or more fingers whose prints are found")
    network, of_real = Embedder(), min(int(_FINGERS_A_STEP * _REAL_SHARE), len(real))

    def terms(rng: Generator) -> Outputs:
        views: list[Array] = []
        for pool, count in ((real, of_real), (made, min(_FINGERS_A_STEP - of_real, len(made)))):
            for own in (pool[i] for i in rng.choice(len(pool), count, replace=False)):
                # A finger's impressions come image by image, so one from each half are two images.
                pair = own[rng.integers(len(own) // 2)], own[rng.integers(len(own) // 2, len(own))]
                change = cmath.exp(complex(rng.normal(0, 0.07), rng.normal(0, 0.07)))
                shift, mirror = complex(*rng.normal(0, 5, 2)), rng.random() < 0.5
                both = [_view(one, change, shift, rng) for one in pair]
                views += map(mirrored, both) if mirror else both
        found = network(stacked(views))["vector"]
        with torch.autocast("cpu", enabled=False):
            scores = (found @ found.T / _TEMPERATURE).fill_diagonal_(-1e4)
        losses = functional.cross_entropy(scores, torch.arange(len(found)) ^ 1, reduction="none")
        return {
            "real": losses[: 2 * of_real].sum() / len(found),
            "synthetic": losses[2 * of_real :].sum() / len(found),
        }

    files = learn(network, model.VECTOR, terms, course)
    shape = (VECTOR_PLANES, VECTOR_SAMPLES, VECTOR_SAMPLES)
    return files | {model.VECTOR: graphs.batched(network, network.read, *shape)}
