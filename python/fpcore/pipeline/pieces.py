"""The pieces of ridge area that become prints, each with its candidate points."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpcore._core import stages
from fpcore.pipeline import regions
from fpcore.pipeline.candidates import Candidate
from fpcore.pipeline.conventions import CELL_PX, USUAL_PERIOD_PX
from fpcore.pipeline.coordinates import HALF, to_cells
from fpcore.pipeline.regions import Labels
from fpcore.pipeline.survey import Survey
from fpcore.results import Region


class Fingertip(NamedTuple):
    """A box on the whole 500 dpi image, from the middle of its `tip` end to that of its `crease`.

    `down` points along the finger to the hand, and `chance` is how surely it is a fingertip.
    """

    tip: complex
    crease: complex
    width: float
    down: complex
    chance: float

    @property
    def middle(self) -> complex:
        return (self.tip + self.crease) / 2

    @property
    def length(self) -> float:
        return max(((self.crease - self.tip) / self.down).real, CELL_PX)

    def pointing(self, down: complex) -> Fingertip:
        """The same box about its middle, turned."""
        half = down * self.length / 2
        return self._replace(tip=self.middle - half, crease=self.middle + half, down=down)

    @property
    def corners(self) -> list[complex]:
        """Clockwise from the upright finger's top left."""
        ends = ((-1, 1), (-1, -1), (1, -1), (1, 1))
        return [
            self.middle + self.down * complex(a * self.length, b * self.width) / 2 for a, b in ends
        ]


class Ridged(NamedTuple):
    """A survey with its regions numbered. Where known, `parts` says what each number is."""

    survey: Survey
    labels: Labels
    parts: dict[int, Fingertip | None]


@dataclass(frozen=True)
class Sampler:
    """Samples one region's maps and points for the small networks. Number 0 is every region."""

    planes: NDArray[np.float32]
    labels: Labels
    number: int
    candidates: Sequence[Candidate]

    @cached_property
    def _marks(self) -> NDArray[np.float32]:
        cells = ((to_cells(one.at), one) for one in self.candidates)
        rows = [(at.real, at.imag, c.score, c.direction.real, c.direction.imag) for at, c in cells]
        return np.array(rows, np.float32).reshape(-1, 5)

    def view(self, middle: complex, step: complex, rows: int, columns: int) -> NDArray[np.float32]:
        """Planes on a lattice around `middle`. `step` leads along one of its rows."""
        first = to_cells(middle - step * (complex(columns, rows) / 2 - HALF))
        arguments = (self.planes, self.labels, self.number, self._marks, first, step / CELL_PX)
        return stages.print_view(*arguments, rows, columns, USUAL_PERIOD_PX)


class Piece(NamedTuple):
    """`fingertip` is its box, where one was found. `is_joint` says that it lies past a crease."""

    survey: Survey
    region: Region
    sampler: Sampler
    fingertip: Fingertip | None
    is_joint: bool

    @property
    def down(self) -> complex | None:
        return self.fingertip.down if self.fingertip else None

    @property
    def middle(self) -> complex:
        left, top, right, bottom = self.region.box
        return self.survey.frame.to_working(complex(left + right, top + bottom) / 2 - HALF)


def split(ridged: Sequence[Ridged]) -> list[Piece]:
    """Largest first. A point off the ridges belongs to no piece, and is dropped."""
    pieces = []
    for survey, labels, parts in ridged:
        owned = defaultdict(list)
        for candidate in survey.candidates:
            owned[regions.owner(labels, candidate.at)].append(candidate)
        for number, region in enumerate(regions.describe(labels, survey.quality, survey.frame), 1):
            sampler = Sampler(survey.planes, labels, number, owned[number])
            is_joint = number in parts and parts[number] is None
            pieces.append(Piece(survey, region, sampler, parts.get(number), is_joint))
    return sorted(pieces, key=lambda piece: -piece.region.area)
