"""Reads one piece as a whole: what part of the hand it is, its pattern, and its reference."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from fpcore.inference.model import Thresholds
from fpcore.inference.runtime import Head
from fpcore.pipeline import parameters, roles
from fpcore.pipeline.candidates import Candidate
from fpcore.pipeline.conventions import PATTERNS, VIEW_SAMPLES, VIEW_STEP_PX, Role
from fpcore.pipeline.pieces import Sampler
from fpcore.results import ReferenceSource


class Answer(NamedTuple):
    """The whole-print head's, on the 500 dpi part. `told` is the chance that the pattern shows.

    `anchor` and `heading` are its own idea of the reference. `radius` bounds the anchor's error,
    and `margin` that of `down`, in degrees.
    """

    chances: Sequence[float]
    told: float
    fingertip: float
    down: complex
    centre: complex
    anchor: complex
    heading: complex
    radius: float
    margin: float


class Anatomy(NamedTuple):
    """`heading` is the reference's direction; `down` points from the fingertip to the hand."""

    points: list[tuple[Candidate, Role]]
    reference: complex
    heading: complex
    radius: float
    source: ReferenceSource
    centre: complex | None
    down: complex
    margin: float | None = None
    pattern: str | None = None
    chances: Sequence[float] = (1 / len(PATTERNS),) * len(PATTERNS)


def read(
    sampler: Sampler,
    middle: complex,
    head: Head | None,
    thresholds: Thresholds,
    down: complex | None = None,
    is_joint: bool = False,
) -> Anatomy:
    """`down` is the finger's direction, for a piece that is known to be a fingertip.

    With no head, the points alone must tell.
    """
    found = [one for one in sampler.candidates if one.score >= thresholds.point]
    # A finger has at most two of each kind.
    cores, deltas = ([one for one in found if one.kind == kind][:2] for kind in ("core", "delta"))
    start = sum(core.at for core in cores) / len(cores) if cores else middle
    if head is None:
        return _from_points_alone(cores, deltas, start)
    answer = _settled(sampler, head, start, down, on_cores=bool(cores))
    is_tip = bool(down) or (answer.fingertip >= 0.5 and not is_joint)
    pattern = None
    if is_tip and answer.told >= thresholds.pattern:
        pattern = max(zip(answer.chances, PATTERNS, strict=True))[1]
    points = roles.assign([*cores, *deltas], answer.down, answer.centre, pattern)

    at, heading, radius = answer.anchor, answer.heading, answer.radius
    source: ReferenceSource = "arch" if "arch" in (pattern or "") else "estimate"
    if cores:
        upper = points[0][0]
        # A loop's own direction repeats best. A whorl's is less sure, so the head has a say too.
        heading = upper.direction + heading * (len(cores) == 2) * parameters.HEAD_HEADING_SHARE
        at, radius, source = upper.at, upper.radius, "core"
    if down and (heading / down).real < 0:
        heading = down
    centre = (
        (start if len(cores) == (2 if pattern == "whorl" else 1) else answer.centre)
        if is_tip
        else None
    )
    return Anatomy(
        points,
        at,
        heading,
        radius,
        source,
        centre,
        answer.down,
        answer.margin,
        pattern,
        answer.chances,
    )


def _settled(
    sampler: Sampler, head: Head, start: complex, down: complex | None, on_cores: bool
) -> Answer:
    """Each look is turned upright and centred by the one before: the head reads best so."""
    answers = [ask(sampler, head, start, down or 1j)]
    first, near = answers[0], math.cos(math.radians(parameters.UPRIGHT_DEGREES))
    upright = bool(down) or first.down.imag > near
    if on_cores and upright and abs(first.centre - start) < parameters.CENTRED_PX:
        return first._replace(down=down or first.down)
    for _ in range(1 if on_cores else 2):
        last = answers[-1]
        answers.append(ask(sampler, head, towards(start, last.centre), down or last.down))
    *_, before, last = answers
    chances = [(a + 2 * b) / 3 for a, b in zip(before.chances, last.chances, strict=True)]
    anchor = sum(one.anchor for one in answers[1:]) / (len(answers) - 1)
    return last._replace(chances=chances, anchor=anchor, down=down or last.down)


def towards(start: complex, centre: complex) -> complex:
    return start + (centre - start) * min(
        parameters.FURTHEST_LOOK_PX / (abs(centre - start) or 1), 1
    )


def ask(sampler: Sampler, head: Head, middle: complex, down: complex) -> Answer:
    turn = down / 1j
    view = sampler.view(middle, VIEW_STEP_PX * turn, VIEW_SAMPLES, VIEW_SAMPLES)
    *chances, told, fingertip, radius, margin, a, b, c, d, e, f, g, h = head(view[None])["answer"][
        0
    ].tolist()
    way, heading = (cmath.rect(1, cmath.phase(z)) * turn for z in (complex(a, b), complex(c, d)))
    centre, anchor = (middle + z * turn for z in (complex(e, f), complex(g, h)))
    return Answer(chances, told, fingertip, way, centre, anchor, heading, radius, margin)


def _from_points_alone(
    cores: Sequence[Candidate], deltas: Sequence[Candidate], centre: complex
) -> Anatomy:
    """For a model that knows no flow: step two's own classes give the roles."""
    points: list[tuple[Candidate, Role]] = []
    pairs: tuple[tuple[Role, Role], ...] = (("upper", "lower"), ("left", "right"))
    for found, names in zip((cores, deltas), pairs, strict=True):
        ranked = sorted(found, key=lambda candidate: -candidate.first_role)
        alone_and_second = len(ranked) == 1 and ranked[0].first_role < 0.5
        points += zip(ranked, names[::-1] if alone_and_second else names, strict=False)
    if not cores:
        return Anatomy(points, centre, 1j, 0, "estimate", None, 1j)
    upper = points[0][0]
    return Anatomy(points, upper.at, upper.direction, 0, "core", centre, upper.direction)
