"""From the pieces of a slap to its numbered fingers."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral
from typing import NamedTuple

from fpcore.errors import InputError, excerpt
from fpcore.pipeline import hands, parameters
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.hands import POSITIONS, Reading
from fpcore.pipeline.pieces import Fingertip, Piece
from fpcore.results import Finger, Hand, HandSource, Print

# ANSI/NIST codes of plain impressions: the hand, and the positions that such an image cannot hold.
_CODES: dict[int | None, tuple[Hand, tuple[int, ...]]] = {
    11: ("thumbs", (6,)),
    12: ("thumbs", (1,)),
    13: ("right", ()),
    14: ("left", ()),
    15: ("thumbs", ()),
}


class Claim(NamedTuple):
    """What the caller and the file say of a slap."""

    hand: Hand | None
    source: HandSource
    missing: frozenset[int]


class Numbering(NamedTuple):
    hand: Hand | None
    conflict: bool
    fingers: tuple[Finger, ...]


def claim(hand: Hand | None, missing: Collection[int], code: int | None) -> Claim:
    if hand is not None and not (isinstance(hand, str) and hand in POSITIONS):
        raise InputError(f"hand is {excerpt(repr(hand))}; pass 'left', 'right', 'thumbs' or None")
    listed = isinstance(missing, Iterable) and not isinstance(missing, str | bytes)
    named, possible = list(missing) if listed else [0], POSITIONS[hand] if hand else range(1, 11)
    if not all(
        isinstance(n, Integral) and not isinstance(n, bool) and n in possible for n in named
    ):
        raise InputError(
            f"missing is {excerpt(repr(missing))}; pass a list of finger positions from "
            f"{sorted(possible)}"
        )
    coded, absent = _CODES.get(code, (None, ()))
    gone = frozenset(named).union(absent if hand in (None, coded) else ())
    return Claim(hand or coded, "argument" if hand else "position" if coded else "image", gone)


def aligned(pieces: Sequence[Piece]) -> tuple[list[Piece], list[Fingertip]]:
    """The pieces that are fingertips, and their boxes, each pointing about as its hand does."""
    owners = [piece for piece in pieces if piece.fingertip]
    tips = [piece.fingertip for piece in owners if piece.fingertip]
    # A hand is upright unless three or more of its fingers say otherwise.
    upright = 1j if sum(tip.down.imag < 0 for tip in tips) < 3 else -1j
    tips = [tip if (tip.down / upright).real > 0 else tip.pointing(-tip.down) for tip in tips]
    down, near = hands.direction(tips), math.cos(math.radians(parameters.ASTRAY_DEGREES))
    tips = [tip if (tip.down / down).real >= near else tip.pointing(down) for tip in tips]
    found = [piece._replace(fingertip=tip) for piece, tip in zip(owners, tips, strict=True)]
    return (found, tips) if len(found) <= parameters.MOST_FINGERTIPS else ([], [])


def number(
    tips: Sequence[Fingertip],
    prints: Sequence[Print],
    said: Claim,
    shapes: hands.Shapes,
    whole: Frame,
) -> Numbering:
    """`prints` are what was read from the `tips`."""
    sides = [
        p["right_loop"] - p["left_loop"] for p in (one.pattern_probabilities for one in prints)
    ]

    def possible(reading: Reading) -> bool:
        """One print alone is no slap, unless the rest are known to be missing, or it is a thumb."""
        if len(reading.fingers) > 1:
            # Any two scraps lie as some hand's fingers might, so two must show patterns or cores.
            whole_prints = all(
                prints[i].pattern or prints[i].cores for i in reading.fingers.values()
            )
            likely = reading.evidence > 0 and (whole_prints or len(reading.fingers) > 2)
            return likely or reading.hand == said.hand
        others = set(POSITIONS[reading.hand]) - said.missing - reading.fingers.keys()
        on_the_right = (
            tips[next(iter(reading.fingers.values()))].middle.real > whole.working_size[0] / 2
        )
        return not others or (said.hand == "thumbs" and on_the_right == (1 in reading.fingers))

    readings = [r for hand in POSITIONS for r in shapes.readings(tips, sides, hand, said.missing)]
    ranked = sorted(filter(possible, readings), key=lambda reading: -reading.evidence)
    best = next((one for one in ranked if said.hand in (None, one.hand)), None)
    if best is None:
        return Numbering(said.hand, bool(said.hand and ranked), ())
    fingers = (
        Finger(position, tuple(_corner(at, whole) for at in tips[i].corners), prints[i])
        for position, i in sorted(best.fingers.items())
    )
    conflict = ranked[0].evidence - best.evidence > parameters.PLAIN_CONFLICT_NATS
    return Numbering(best.hand, conflict, tuple(fingers))


def _corner(at: complex, whole: Frame) -> tuple[float, float]:
    at = whole.to_caller(at)
    return round(at.real, 1), round(at.imag, 1)
