"""Reads one print as a whole: which way the finger points, its pattern, and its reference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from fpcore.inference.runtime import Head
from fpcore.pipeline.conventions import PATTERNS, VIEW_STEP_PX, Role
from fpcore.pipeline.points import Candidate
from fpcore.pipeline.print_head import Patch
from fpcore.pipeline.selection import Selected

# Below this much ridge area, or this probability, no pattern is named.
_LEAST_SAMPLES, _LEAST_CHANCE = 120 * 120 // VIEW_STEP_PX**2, 0.4
# Above 1, so that the head prevails over a core that points the opposite way.
_HEAD_WEIGHT = 1.1


@dataclass(frozen=True)
class Anatomy:
    """`heading` is the reference's direction; `down` points from the fingertip to the hand."""

    pattern: str | None
    probabilities: Sequence[float]
    reference: complex
    heading: complex
    down: complex
    roles: list[tuple[Candidate, Role]]


def read(patch: Patch, selected: Selected, head: Head | None) -> Anatomy:
    cores, deltas, faint_core = selected
    known = [faint_core] if faint_core else cores
    centre = sum(core.at for core in known) / len(known) if known else patch.sharpest_bend()
    if head is None:
        return _from_points_alone(cores, deltas, centre)
    answer = first = patch.ask(head, centre)
    if not known:  # the head tells where the pattern lies, even past the edge: look again there
        answer = patch.ask(head, first.anchor)
        centre = answer.anchor
    down, heading = answer.down, answer.heading
    both = [a + b for a, b in zip(first.chances, answer.chances, strict=True)]
    chances = _with_points(both, len(cores), len(deltas))
    best = max(chances)
    # With no point in view, anything but an arch is a guess from the outskirts of the pattern.
    likely = best >= _LEAST_CHANCE if cores or deltas else sum(chances[:2]) >= 0.6 or best >= 0.85
    shows = likely and patch.planes[2].sum() >= _LEAST_SAMPLES
    pattern = PATTERNS[chances.index(best)] if shows else None

    # Of two cores side by side, the upper is the one that opens downwards.
    cores = sorted(cores, key=lambda core: ((core.at - 20 * core.direction) / down).real)
    deltas = sorted(deltas, key=lambda delta: -(delta.at / down).imag)
    roles = _named(cores, ("upper", "lower")) + _named(deltas, ("left", "right"))
    if len(cores) == 1 and pattern == "whorl" and (cores[0].direction / down).real < -0.5:
        roles[0] = (cores[0], "lower")
    if len(deltas) == 1:
        # A loop's delta lies on the side away from its opening.
        left = ((deltas[0].at - centre) / down).imag > 0
        left = {"left_loop": False, "right_loop": True}.get(pattern or "", left)
        roles[-1] = (deltas[0], "left" if left else "right")
    if upper := cores[0] if cores else faint_core:
        # A loop's own direction repeats best. A whorl's is less sure, so the head has a say too.
        centre, heading = upper.at, upper.direction + heading * (len(cores) == 2) * _HEAD_WEIGHT
    return Anatomy(pattern, chances, centre, heading, down, roles)


def _with_points(chances: Sequence[float], cores: int, deltas: int) -> list[float]:
    """The head sees only a coarse flow; the points that were found are further evidence."""
    odds = dict(zip(PATTERNS, chances, strict=True))
    odds["whorl"] *= 30 if cores == 2 else 3 if deltas == 2 else 1
    odds["arch"] /= 30 if cores else 1
    odds["tented_arch"] /= 1 if cores or deltas else 20
    return [value / sum(odds.values()) for value in odds.values()]


def _named(found: Sequence[Candidate], names: tuple[Role, Role]) -> list[tuple[Candidate, Role]]:
    return list(zip(found, names, strict=False))


def _from_points_alone(
    cores: Sequence[Candidate], deltas: Sequence[Candidate], centre: complex
) -> Anatomy:
    """For a model with no print head: step two's own classes give the roles."""
    roles = []
    pairs: tuple[tuple[Role, Role], ...] = (("upper", "lower"), ("left", "right"))
    for found, names in zip((cores, deltas), pairs, strict=True):
        ranked = sorted(found, key=lambda candidate: -candidate.first_role)
        alone_and_second = len(ranked) == 1 and ranked[0].first_role < 0.5
        roles += _named(ranked, (names[1], names[0]) if alone_and_second else names)
    at, down = (roles[0][0].at, roles[0][0].direction) if cores else (centre, 1j)
    return Anatomy(None, [1 / len(PATTERNS)] * len(PATTERNS), at, down, down, roles)
