"""Groups points by print, and gives each print its pattern, reference and roles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fpcore import kernels
from fpcore.inference.networks import Survey
from fpcore.inference.runtime import Head
from fpcore.pipeline import anatomy, regions, splitting
from fpcore.pipeline.conventions import CELL_PX, Role
from fpcore.pipeline.coordinates import Frame, degrees
from fpcore.pipeline.points import Candidate
from fpcore.pipeline.print_head import Patch
from fpcore.pipeline.selection import select
from fpcore.reading.scan import Pixels
from fpcore.results import Point, Print, Reference

# A residue's ridges differ from its valleys by less than this many grey levels, and by less than
# this share of the boldest print's.
_RESIDUE_LEVELS, _RESIDUE_SHARE = 8, 0.2


def assemble(
    survey: Survey,
    found: Sequence[Candidate],
    labels: regions.Labels,
    threshold: float,
    head: Head | None,
) -> list[Print]:
    """`found` is best first. A point off the ridges belongs to no print, and is dropped."""
    labels = splitting.separate(labels, found)
    owned = defaultdict(list)
    for candidate in found:
        owned[regions.owner(labels, candidate.at)].append(candidate)
    frame, prints = survey.frame, []
    residue = _residue(survey.grey, labels)
    for number, region in enumerate(regions.describe(labels, survey.maps, frame), 1):
        if number in residue:
            continue
        patch = Patch.cut(survey.maps, labels, number, frame, region.box)
        read = anatomy.read(patch, select(owned[number], threshold), head)
        points = [_point(candidate, role, read.down, frame) for candidate, role in read.roles]
        points.sort(key=lambda point: -point.score)
        reference = Reference(*_position(read.reference, frame), frame.angle(read.heading))
        probabilities = tuple(round(p, 4) for p in read.probabilities)
        prints.append(
            Print(
                tuple(points),
                read.pattern,
                reference,
                region.quality,
                region.box,
                region.outline,
                probabilities,
                centre=reference[:2],
                reference_source="core" if any(p.kind == "core" for p in points) else "estimate",
                rotation=round(180 - (450 - degrees(frame.stretched(read.down))) % 360, 1),
            )
        )
    return prints


def _residue(grey: Pixels, labels: regions.Labels) -> set[int]:
    """The regions that are an earlier finger's trace on a sensor: next to a print, hardly there."""
    if (count := int(labels.max())) < 2:
        return set()
    corners = grey[::CELL_PX, ::CELL_PX].astype(np.float32)
    contrast = np.zeros_like(corners)
    contrast[:-1, :-1] = abs(np.diff(corners[:-1])) + abs(np.diff(corners[:, :-1], axis=0))
    means = [total / cells / 2 for cells, total in kernels.region_sums(labels, contrast, count)]
    least = min(max(means) * _RESIDUE_SHARE, _RESIDUE_LEVELS)
    return {number for number, mean in enumerate(means, 1) if mean < least}


def _position(at: complex, frame: Frame) -> tuple[float, float]:
    at = frame.to_caller(at)
    x, y = min(max(at.real, 0.0), frame.width - 1.0), min(max(at.imag, 0.0), frame.height - 1.0)
    return round(x, 2), round(y, 2)


def _point(candidate: Candidate, role: Role, down: complex, frame: Frame) -> Point:
    position, score = _position(candidate.at, frame), round(min(candidate.score, 1.0), 4)
    if candidate.kind == "core":
        return Point("core", *position, score, role, angle=frame.angle(candidate.direction))
    # Up the finger first, then left and right: counter-clockwise, as the EFS orders them.
    arms = [
        frame.angle(arm) for arm in sorted(candidate.arms(), key=lambda a: (a / abs(a) / down).real)
    ]
    ordered = sorted(arms, key=lambda arm: (arm - arms[0]) % 360)
    return Point("delta", *position, score, role, arms=tuple(ordered) or None)
