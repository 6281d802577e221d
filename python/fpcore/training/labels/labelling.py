"""Automatic labels for real prints: a teacher's ridge flow, read with the Poincare index."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from fpcore.datasets.labels import LabelledImage
from fpcore.kernels import normalise
from fpcore.training.labels.flow import (
    Array,
    Depth,
    core_direction,
    delta_arms,
    is_peaked,
    is_tented,
    sample,
    singularities,
    smooth,
)
from fpcore.training.labels.master import Mark, Master, at_cells, ridge_bytes, with_roles
from fpcore.training.labels.teacher import Lesson
from fpcore.training.synthesis import ridges

# A core and a delta closer than this are a flaw in the flow.
_FLAW_PX = 10
_EDGE_PX = 3
# Mean agreement of the teacher's views around a point that can be trusted.
_AGREEMENT = 0.91
# The teacher's point is the one that a synthetic print was grown around, if it is this near.
_SAME_PX = 30
# The teacher puts a whorl's lower core about this much further in than people do, and than it does
# itself when it sees several impressions.
_LOWER_CORE_PX = 2.3


def label(grey: Array, lesson: Lesson) -> Master:
    # The teacher takes the holes punched in cards for ridge area.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (31, 31))
    holes = cv2.morphologyEx((grey < 40).astype(np.uint8), cv2.MORPH_OPEN, disc)
    inside = lesson.mask & (holes == 0)
    depth = Depth(inside)
    marks = tuple(_marks(lesson.flow, depth, _AGREEMENT))
    period = float(np.median(lesson.period[lesson.mask])) if lesson.mask.any() else 9.0
    return Master(
        grey=grey,
        marks=marks,
        area=inside.astype(np.uint8) * 255,
        pattern=_pattern(marks, lesson.flow, depth, period),
        ridges=ridge_bytes(ridges.clean(normalise(grey), lesson.flow, period)),
        flow=at_cells(lesson.flow),
        period=np.clip(at_cells(lesson.period), 5, 20),
    )


def has_tiny_loop(made: Master) -> bool:
    """The teacher smooths these away, so a synthetic one keeps the points that it was grown on."""
    pairs = product(made.marks or (), repeat=2)
    return any(a.kind != b.kind and abs(a.at - b.at) < _SAME_PX for a, b in pairs)


def relabel(made: Master, flow: Array) -> Master:
    """Gives a synthetic print the teacher's points, so that it teaches what real ones teach.

    Grown ridges recurve a few pixels from where their flow does, and the teacher goes by the
    ridges. A point that only one of the two has is in doubt.
    """
    assert made.area is not None and made.marks is not None

    def among(mark: Mark, others: Sequence[Mark]) -> bool:
        return any(one.kind == mark.kind and abs(one.at - mark.at) < _SAME_PX for one in others)

    read = _marks(flow, Depth(made.area > 0), 0)
    marks = [replace(mark, sure=mark.sure and among(mark, made.marks)) for mark in read]
    marks += [replace(mark, sure=False) for mark in made.marks if not among(mark, read)]
    return replace(made, marks=with_roles(marks), flow=at_cells(flow))


def _marks(flow: Array, depth: Depth, least_agreement: float) -> list[Mark]:
    # More smoothing would push every core out through the top of its loop.
    found = [(at, index) for at, index in singularities(smooth(flow, 1)) if depth(at) > 0]
    cores, deltas = ([at for at, index in found if index * sign > 0] for sign in (1, -1))
    for core, delta in sorted(product(cores, deltas), key=lambda pair: abs(pair[0] - pair[1])):
        if core in cores and delta in deltas and abs(core - delta) < _FLAW_PX:
            cores.remove(core)
            deltas.remove(delta)
    agreement = smooth(np.abs(flow), 10)

    def trusted(at: complex) -> bool:
        agreed = float(sample(agreement, np.array(at))) > least_agreement
        return agreed and depth(at) > _EDGE_PX

    def sure(at: complex) -> bool:
        """No finger has three of a kind."""
        return trusted(at) and all(sum(map(trusted, kind)) <= 2 for kind in (cores, deltas))

    marks = [Mark("core", at, (core_direction(flow, at),), sure=sure(at)) for at in cores]
    marks += [Mark("delta", at, delta_arms(flow, at), sure=sure(at)) for at in deltas]
    return [
        replace(m, at=m.at - _LOWER_CORE_PX * m.directions[0]) if m.role == "lower" else m
        for m in with_roles(marks)
    ]


def _pattern(marks: Sequence[Mark], flow: Array, depth: Depth, period: float) -> str | None:
    cores = [mark for mark in marks if mark.kind == "core"]
    deltas = [mark for mark in marks if mark.kind == "delta"]
    if not marks:
        return "tented_arch" if is_peaked(flow, depth) else "arch"
    if len(cores) == len(deltas) == 1 and is_tented(flow, cores[0].at, deltas[0].at, period):
        return "tented_arch" if depth(cores[0].at) > 48 else None
    if not all(core.sure for core in cores):
        return None
    if len(cores) != 1 or len(deltas) > 1:
        return "whorl" if len(cores) == 2 else None
    core = cores[0]
    if deltas and abs(side := ((deltas[0].at - core.at) / core.directions[0]).imag) > 12:
        return "right_loop" if side > 0 else "left_loop"
    # With the delta out of view, the loop's side is where its ridges run off to.
    at, heading = core.at, core.directions[0]
    for _ in range(30):
        at += 4 * heading
        along = complex(np.sqrt(sample(flow, np.array(at)) + 1e-6))
        heading = (along if (along / heading).real > 0 else -along) / abs(along)
    if depth(core.at + 60j) < 0 or abs(at.real - core.at.real) < 20:
        return None
    return "right_loop" if at.real > core.at.real else "left_loop"


def agreed_patterns(images: Sequence[LabelledImage]) -> list[LabelledImage]:
    """Drops the pattern of a finger whose impressions were read differently."""
    seen = defaultdict(set)
    for image in images:
        if image.pattern:
            seen[image.finger or image.name].add(image.pattern)
    return [
        image if len(seen[image.finger or image.name]) == 1 else replace(image, pattern=None)
        for image in images
    ]
