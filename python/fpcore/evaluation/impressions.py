"""Whether two impressions of a finger get the same points and the same reference."""

from __future__ import annotations

import cmath
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import median
from typing import Any, NamedTuple

from fpcore.datasets.labels import LabelledImage
from fpcore.datasets.warps import Warp
from fpcore.evaluation.cases import Case
from fpcore.evaluation.points import matched, percent
from fpcore.pipeline.coordinates import direction

_WITHIN_PX = (4, 10)
# A detection this near a label is that point. Labels this near on the finger are one point.
_SAME_POINT_PX, _SAME_LABEL_PX = 40, 3
_ALIGNED_PX, _ALIGNED_DEGREES = 15, 15
# The length of the step that carries a direction through a warp.
_STEP_PX = 20


class _Sighting(NamedTuple):
    """On the finger: a labelled point, and its detection or NaN."""

    kind: str
    labelled: complex
    found: complex


class _Pose(NamedTuple):
    """A reference on the finger."""

    at: complex
    heading: complex
    radius: float | None
    on_core: bool


class _Bound(NamedTuple):
    held: bool
    on_cores: bool
    radii: tuple[float, float]


def mates(images: Sequence[LabelledImage]) -> list[list[int]]:
    """The indices of each finger that has several images. A name holds within its folder."""
    fingers = defaultdict(list)
    for i, image in enumerate(images):
        if image.finger:
            fingers[image.folder, image.finger].append(i)
    return [own for own in fingers.values() if len(own) > 1]


def compare(cases: Sequence[Case]) -> dict[str, list[Any]]:
    """The outcomes of repeatability, alignment and bounds, for the images that have warps."""
    warped = [(case, case.image.warp) for case in cases if case.image.warp]
    fingers = mates([case.image for case, _ in warped])
    pairs = [pair for own in fingers for pair in combinations(own, 2)]
    poses, seen = [_pose(*one) for one in warped], [_sightings(*one) for one in warped]
    repeated = [_repeated(seen[i][0], seen[j][0]) for i, j in pairs]
    marked = any(tally["pairs"] for tally in repeated)
    return {
        "repeatability": [*repeated, *(counts for _, counts in seen)] if marked else [],
        "alignment": [_aligned(poses[i], poses[j]) for i, j in pairs],
        "bounds": [bound for i, j in pairs if (bound := _bound(poses[i], poses[j]))],
    }


def _sightings(case: Case, warp: Warp) -> tuple[list[_Sighting], dict[str, float]]:
    """Labels only say which point is which, so their own offsets drop out."""
    if case.image.points is None:
        return [], {}
    labels, found = [replace(p, angle=None) for p in case.image.points], case.result.points
    hits = matched(
        list(map(case.squared, labels)), list(map(case.squared, found)), _SAME_POINT_PX * case.scale
    )
    seen = {label: warp(complex(found[i].x, found[i].y)) for i, label in hits.items()}
    sightings = [
        _Sighting(label.kind, warp(complex(label.x, label.y)), seen.get(i, cmath.nan))
        for i, label in enumerate(labels)
        if label.scored
    ]
    return sightings, {"false": len(found) - len(hits), "labels": len(sightings)}


def _repeated(one: Sequence[_Sighting], other: Sequence[_Sighting]) -> dict[str, float]:
    apart = [
        abs(a.found - b.found)
        for a in one
        for b in other
        if a.kind == b.kind and abs(a.labelled - b.labelled) < _SAME_LABEL_PX
    ]
    return {"pairs": len(apart), **{str(px): sum(d <= px for d in apart) for px in _WITHIN_PX}}


def repeatability_summary(total: Mapping[str, float]) -> dict[str, float]:
    return {
        "pairs": int(total["pairs"]),
        **{f"within {px} px": percent(total[str(px)], total["pairs"]) for px in _WITHIN_PX},
        "false": percent(total["false"], total["labels"]),
    }


def _pose(case: Case, warp: Warp) -> _Pose | None:
    if (one := case.result.choose(None)) is None:
        return None
    at = complex(*one.reference[:2])
    heading = warp(at + _STEP_PX * direction(one.reference.angle)) - warp(at)
    radius = one.reference_radius and one.reference_radius * min(case.squeeze, 1) / case.scale
    return _Pose(warp(at), heading, radius, one.reference_source == "core")


def _aligned(a: _Pose | None, b: _Pose | None) -> bool:
    if a is None or b is None:
        return False
    turn = math.degrees(cmath.phase(a.heading * b.heading.conjugate()))
    return abs(a.at - b.at) <= _ALIGNED_PX and abs(turn) <= _ALIGNED_DEGREES


def alignment_summary(aligned: Sequence[bool]) -> dict[str, float]:
    return {"pairs": len(aligned), "aligned": percent(sum(aligned), len(aligned))}


def _bound(a: _Pose | None, b: _Pose | None) -> _Bound | None:
    if a is None or b is None or a.radius is None or b.radius is None:
        return None
    held = abs(a.at - b.at) <= math.hypot(a.radius, b.radius)
    return _Bound(held, a.on_core and b.on_core, (a.radius, b.radius))


def bounds_summary(bounds: Sequence[_Bound]) -> dict[str, float]:
    cores, others = ([b.held for b in bounds if b.on_cores == on] for on in (True, False))
    return {
        "pairs": len(bounds),
        "held, cores": percent(sum(cores), len(cores)),
        "held, others": percent(sum(others), len(others)),
        "median px": median(radius for bound in bounds for radius in bound.radii),
    }
