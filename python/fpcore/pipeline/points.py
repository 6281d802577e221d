"""Reads cores and deltas out of the point head's answers."""

from __future__ import annotations

import cmath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fpcore.inference.runtime import Tensors
from fpcore.pipeline.conventions import CELL_PX, Kind

# Nearer than this, two deltas are one, and so are two cores unless they face each other.
SAME_PX = 22
_NEGLIGIBLE = 0.01
# A twin this likely gets the whole score of the core that reported it.
_SURE_TWIN = 0.8
# Cells each way over which ridges must surround a point.
_AROUND = 3
# A twin is only ever taught to lie close, so any direct sighting places a core better.
_INFERRED_WEIGHT = 0.02
# Weak proposals lie off to one side, and their answers lean that way.
_PROPOSAL_POWER = 3
_NEIGHBOURS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]


@dataclass(frozen=True)
class Candidate:
    """Positions and directions are x + iy at 500 dpi, with y down.

    `first_role` is the chance that a core is the upper one, or a delta the left one. `arm_sum` and
    `arm_product` are those of a delta's three unit directions. `weight` is its say in the mean
    of the candidates that reach one point.
    """

    kind: Kind
    at: complex
    score: float
    first_role: float
    direction: complex
    arm_sum: complex = 0
    arm_product: complex = 0
    weight: float = 1

    def arms(self) -> list[complex]:
        """Roots of the cubic that has the arms' sum and product; none if they were not learnt."""
        if not self.arm_product:
            return []
        total, product = self.arm_sum, self.arm_product / abs(self.arm_product)
        arms = [product ** (1 / 3) * cmath.rect(1, turn * cmath.tau / 3) for turn in range(3)]
        for _ in range(4):  # Durand-Kerner, from evenly spaced arms
            for i, arm in enumerate(arms):
                value = ((arm - total) * arm + product * total.conjugate()) * arm - product
                arms[i] -= value / ((arm - arms[i - 1]) * (arm - arms[i - 2]) or 1)
        return arms


def candidates(
    proposals: NDArray[np.float32], answers: Tensors, origin: complex
) -> list[Candidate]:
    found = []
    columns = {name: values.tolist() for name, values in answers.items()}
    for i, (x, y, proposed) in enumerate(proposals.tolist()):
        answer = {name: values[i] for name, values in columns.items()}
        _, upper, lower, left, right = answer["classes"]
        centre = origin + complex(x, y)
        at, direction = centre + complex(*answer["offset"]), _direction(answer)
        weight = proposed**_PROPOSAL_POWER
        if left + right > max(upper + lower, _NEGLIGIBLE):
            arms = answer.get("arms", [0, 0, 0, 0])
            score, sums = left + right, (complex(*arms[:2]), complex(*arms[2:]))
            found.append(Candidate("delta", at, score, left / score, 0, *sums, weight))
        elif (score := upper + lower) > _NEGLIGIBLE:
            core = Candidate("core", at, score, upper / score, direction, weight=weight)
            found.append(core)
            if "twin" in answer and (chance := answer["twin"][0]) > 0.5:
                # The two cores of a tight whorl share a proposal, and always face each other.
                at, share = centre + complex(*answer["twin_offset"]), min(chance / _SURE_TWIN, 1)
                twin = Candidate("core", at, score * share, 1 - core.first_role, -direction)
                found.append(replace(twin, weight=weight * _INFERRED_WEIGHT))
    return found


def _direction(answer: dict[str, list[float]]) -> complex:
    """Where a core could face either way its direction averages out, but its axis does not."""
    direction = complex(*answer["direction"])
    axis = cmath.sqrt(complex(*answer.get("axis", [0])))
    direction += axis if (axis * direction.conjugate()).real >= 0 else -axis
    return cmath.rect(1, cmath.phase(direction))


def distinct(found: Iterable[Candidate], threshold: float) -> list[Candidate]:
    """Best first. Several proposals usually reach one point, and their mean beats the best one."""
    groups: list[list[Candidate]] = []
    # By square of the image, so that a card of many prints takes time in proportion to them.
    nearby: dict[complex, list[list[Candidate]]] = defaultdict(list)
    for candidate in sorted(found, key=lambda c: -c.score):
        square = complex(candidate.at.real // SAME_PX, candidate.at.imag // SAME_PX)
        group = next((group for group in nearby[square] if _same(candidate, group[0])), None)
        if group is not None:
            group.append(candidate)
        elif candidate.score >= threshold:
            groups.append([candidate])
            for step in _NEIGHBOURS:
                nearby[square + step].append(groups[-1])
    return [_merged(group) for group in groups]


def on_ridges(found: Iterable[Candidate], area: NDArray[np.float32]) -> list[Candidate]:
    """Best first, each score scaled by how surely ridges surround the point."""
    scaled = []
    for candidate in found:
        x, y = (max(int(v // CELL_PX), 0) for v in (candidate.at.real, candidate.at.imag))
        around = area[max(y - _AROUND, 0) : y + _AROUND + 1, max(x - _AROUND, 0) : x + _AROUND + 1]
        support = float(around.sum()) / (2 * _AROUND + 1) ** 2
        scaled.append(replace(candidate, score=candidate.score * support))
    return sorted(scaled, key=lambda c: -c.score)


def _same(a: Candidate, b: Candidate) -> bool:
    facing = (a.direction * b.direction.conjugate()).real < 0
    return abs(a.at - b.at) < SAME_PX and a.kind == b.kind and not facing


def _merged(group: Sequence[Candidate]) -> Candidate:
    weights = [c.score**2 * c.weight for c in group]
    at = sum(w * c.at for w, c in zip(weights, group, strict=True)) / sum(weights)
    direction = sum(w * c.direction for w, c in zip(weights, group, strict=True))
    return replace(group[0], at=at, direction=direction / (abs(direction) or 1))
