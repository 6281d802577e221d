"""Which core is the upper one and which delta the left one. Training labels by the same rules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, TypeVar

from fpcore.pipeline.conventions import Kind, Role

# Of two cores side by side, the upper is the one that opens downwards: each is ranked by the spot
# this far behind it.
_BEHIND_PX = 20
# A loop's delta lies on the side away from its opening.
_DELTA_OF: dict[str | None, Role] = {"left_loop": "right", "right_loop": "left"}


class Singular(Protocol):
    @property
    def kind(self) -> Kind: ...
    @property
    def at(self) -> complex: ...
    @property
    def direction(self) -> complex: ...


One = TypeVar("One", bound=Singular)


def assign(
    points: Sequence[One], down: complex, centre: complex | None = None, pattern: str | None = None
) -> list[tuple[One, Role]]:
    """`down` points from the fingertip to the hand. Points whose role is unclear are left out."""
    cores, deltas = ([one for one in points if one.kind == kind] for kind in ("core", "delta"))
    cores.sort(key=lambda core: ((core.at - _BEHIND_PX * core.direction) / down).real)
    deltas.sort(key=lambda delta: -(delta.at / down).imag)
    named: list[tuple[One, Role]] = []
    if len(cores) <= 2:
        named += zip(cores, ("upper", "lower"), strict=False)
    centre = cores[0].at if cores else centre
    if len(deltas) == 2:
        named += zip(deltas, ("left", "right"), strict=True)
    elif len(deltas) == 1 and centre is not None:
        opens_down = len(cores) == 1 and (cores[0].direction / down).real > 0
        left = ((deltas[0].at - centre) / (cores[0].direction if opens_down else down)).imag > 0
        named.append((deltas[0], _DELTA_OF.get(pattern, "left" if left else "right")))
    return named
