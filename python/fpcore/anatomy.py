"""Reads one print as a whole: which way the finger points, its pattern, and its reference."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fpcore import kernels
from fpcore.conventions import CELL_PX, PATTERNS, VIEW_SAMPLES, VIEW_STEP_PX, Role
from fpcore.coordinates import Frame
from fpcore.points import Candidate
from fpcore.regions import Labels
from fpcore.results import Box
from fpcore.runtime import Head, Tensors
from fpcore.selection import Selected

_STRIDE = VIEW_STEP_PX // CELL_PX
# Below this much ridge area, or this probability, no pattern is named.
_LEAST_SAMPLES, _LEAST_CHANCE = 120 * 120 // VIEW_STEP_PX**2, 0.4
_HEAD_WEIGHT = 1.1
_VIEW_MIDDLE = (VIEW_SAMPLES - 1) / 2 * (1 + 1j)


@dataclass(frozen=True)
class Patch:
    """One print's flow and extent as planes of (cos, sin, inside), one sample every 8 px.

    `origin` is the position of the first sample at 500 dpi.
    """

    planes: NDArray[np.float32]
    origin: complex

    @classmethod
    def cut(cls, maps: Tensors, labels: Labels, number: int, frame: Frame, box: Box) -> Patch:
        first, last = (frame.to_working(complex(x, y)) / CELL_PX for x, y in (box[:2], box[2:]))
        left, top = max(int(first.real), 0), max(int(first.imag), 0)
        rows, columns = (
            slice(a, int(b) + 1, _STRIDE) for a, b in ((top, last.imag), (left, last.real))
        )
        inside = labels[rows, columns] == number
        planes = np.empty((3, *inside.shape), np.float32)
        np.multiply(maps["flow"][:, rows, columns], inside, out=planes[:2])
        planes[2] = inside
        return cls(planes, complex(left, top) * CELL_PX + (CELL_PX - 1) / 2 * (1 + 1j))

    def _corner(self, centre: complex) -> complex:
        corner = (centre - self.origin) / VIEW_STEP_PX - _VIEW_MIDDLE
        return complex(round(corner.real), round(corner.imag))

    def snapped(self, centre: complex) -> complex:
        """The true middle of the view around `centre`, which keeps to whole samples."""
        return self.origin + (self._corner(centre) + _VIEW_MIDDLE) * VIEW_STEP_PX

    def view(self, centre: complex) -> NDArray[np.float32]:
        """The print head's input: the square around `centre`."""
        corner = self._corner(centre)
        top, left = int(corner.imag), int(corner.real)
        rows, columns = (slice(max(at, 0), max(at + VIEW_SAMPLES, 0)) for at in (top, left))
        shown = self.planes[:, rows, columns]
        view = np.zeros((3, VIEW_SAMPLES, VIEW_SAMPLES), np.float32)
        view[:, max(-top, 0) :, max(-left, 0) :][:, : shown.shape[1], : shown.shape[2]] = shown
        return view

    def sharpest_bend(self) -> complex:
        """Where the ridges curve most, away from the print's edge."""
        return self.origin + kernels.sharpest_bend(self.planes) * VIEW_STEP_PX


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
    seen = []
    for _ in range(1 if known else 2):
        answer = head(patch.view(centre)[None])
        seen.append(answer["pattern"][0].tolist())
        if not known:  # the head tells where the pattern lies, even past the edge: look there next
            centre = patch.snapped(centre) + _vector(answer, "anchor")
    down, heading = (cmath.rect(1, cmath.phase(_vector(answer, n))) for n in ("down", "heading"))
    chances = _with_points([sum(both) for both in zip(*seen, strict=True)], len(cores), len(deltas))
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


def _vector(answer: Tensors, name: str) -> complex:
    return complex(*answer[name][0].tolist())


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
