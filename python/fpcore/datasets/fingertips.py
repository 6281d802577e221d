"""`fingers.csv`: where each fingertip of a slap lies."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from fpcore.datasets.tables import Row

FINGER_COLUMNS = ("image", "position", "tip_x", "tip_y", "crease_x", "crease_y")
_THUMBS = (1, 6)


@dataclass(frozen=True)
class Fingertip:
    """`position` is the ANSI/NIST code. `tip` and `crease` are the ends of its axis, as x + iy."""

    position: int
    tip: complex
    crease: complex

    def row(self) -> dict[str, object]:
        ends = (round(v, 2) for end in (self.tip, self.crease) for v in (end.real, end.imag))
        return dict(zip(FINGER_COLUMNS[1:], (self.position, *ends), strict=True))


def hand_of(positions: Iterable[int]) -> Literal["left", "right", "thumbs"] | None:
    if (position := next(iter(positions), None)) is None:
        return None
    return "thumbs" if position in _THUMBS else "right" if position < _THUMBS[1] else "left"


def read_fingertips(rows: Iterable[Row]) -> tuple[Fingertip, ...]:
    """From the rows of one image."""
    found: list[Fingertip] = []
    for row in rows:
        position, *ends = map(row.number, FINGER_COLUMNS[1:])
        one = Fingertip(int(position), complex(*ends[:2]), complex(*ends[2:]))
        if position not in range(1, 11) or any(other.position == position for other in found):
            row.refuse("position", "a finger's code from 1 to 10, once for each image")
        if found and hand_of([found[0].position]) != hand_of([one.position]):
            row.refuse("position", "the fingers of one hand, or the two thumbs")
        if one.tip == one.crease:
            row.refuse("crease_y", "a crease that lies apart from the tip")
        found.append(one)
    return tuple(found)
