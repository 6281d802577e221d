"""Candidate cores and deltas, read out of the point head's answers."""

from __future__ import annotations

import cmath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpcore.inference.runtime import Tensors
from fpcore.pipeline.conventions import Kind
from fpcore.pipeline.parameters import (
    NEGLIGIBLE_SCORE,
    PROPOSAL_POWER,
    SAME_POINT_PX,
    TWIN_WEIGHT_SHARE,
)

_NEIGHBOURS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]


class Candidate(NamedTuple):
    """Positions and directions are x + iy at 500 dpi, with y down.

    `first_role` is the chance that a core is the upper one, or a delta the left one. `arm_sum` and
    `arm_product` are those of a delta's three unit directions. `weight` is its say in the mean
    of the candidates that reach one point. `radius` bounds its error, and is 0 where not known.
    """

    kind: Kind
    at: complex
    score: float
    first_role: float
    direction: complex
    arm_sum: complex = 0
    arm_product: complex = 0
    weight: float = 1
    radius: float = 0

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


def read(proposals: NDArray[np.float32], answers: Tensors, origin: complex) -> list[Candidate]:
    """`origin` is where the proposals' tile starts."""
    found = []
    columns = (values.tolist() for values in answers.values())
    for (x, y, proposed), *row in zip(proposals.tolist(), *columns, strict=True):
        answer = dict(zip(answers, row, strict=True))
        _, upper, lower, left, right = answer["classes"]
        centre = origin + complex(x, y)
        at, weight = centre + complex(*answer["offset"]), proposed**PROPOSAL_POWER
        (radius,) = answer.get("radius", [0])
        if left + right > max(upper + lower, NEGLIGIBLE_SCORE):
            arms = answer.get("arms", [0, 0, 0, 0])
            score, sums = left + right, (complex(*arms[:2]), complex(*arms[2:]))
            found.append(Candidate("delta", at, score, left / score, 0, *sums, weight, radius))
        elif (score := upper + lower) > NEGLIGIBLE_SCORE:
            core = Candidate(
                "core", at, score, upper / score, _direction(answer), 0, 0, weight, radius
            )
            found.append(core)
            if "twin" in answer and (chance := answer["twin"][0]) > 0.5:
                found.append(_twin(core, centre + complex(*answer["twin_offset"]), chance))
    return found


def _twin(core: Candidate, at: complex, chance: float) -> Candidate:
    """The two cores of a tight whorl share a proposal, so the head reports them together."""
    return core._replace(
        at=at,
        score=core.score * chance,
        first_role=1 - core.first_role,
        direction=-core.direction,
        weight=core.weight * TWIN_WEIGHT_SHARE,
    )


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
        square = complex(candidate.at.real // SAME_POINT_PX, candidate.at.imag // SAME_POINT_PX)
        group = next((group for group in nearby[square] if _same(candidate, group[0])), None)
        if group is not None:
            group.append(candidate)
        elif candidate.score >= threshold:
            groups.append([candidate])
            for step in _NEIGHBOURS:
                nearby[square + step].append(groups[-1])
    return [_merged(group) for group in groups]


def _same(a: Candidate, b: Candidate) -> bool:
    facing = (a.direction * b.direction.conjugate()).real < 0
    return abs(a.at - b.at) < SAME_POINT_PX and a.kind == b.kind and not facing


def _merged(group: Sequence[Candidate]) -> Candidate:
    weights = [c.score**2 * c.weight for c in group]
    at = sum(w * c.at for w, c in zip(weights, group, strict=True)) / sum(weights)
    direction = sum(w * c.direction for w, c in zip(weights, group, strict=True))
    return group[0]._replace(at=at, direction=direction / (abs(direction) or 1))
