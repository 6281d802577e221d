"""Tells which hand a slap shows and which finger is which, from the shapes of real hands."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpcore.pipeline import parameters
from fpcore.pipeline.pieces import Fingertip
from fpcore.results import Hand

# Finger positions from the index outwards; the left hand is read in a mirror.
POSITIONS: dict[Hand, tuple[int, ...]] = {
    "right": (2, 3, 4, 5),
    "left": (7, 8, 9, 10),
    "thumbs": (6, 1),
}
_FEATURES = 4
# The tails of the shapes' Student distribution.
_FREEDOM = 8


class Reading(NamedTuple):
    """`fingers` has the index of each position's fingertip. `evidence` is against chance."""

    evidence: float
    hand: Hand
    fingers: dict[int, int]


def direction(tips: Sequence[Fingertip]) -> complex:
    """From the fingertips to the wrist."""
    total = sum(tip.down * tip.chance * tip.length for tip in tips)
    return total / abs(total) if total else 1j


def features(tips: Sequence[Fingertip], down: complex, mirrored: bool) -> NDArray[np.float64]:
    """A row each: where its crease lies across the upright hand and along it, and its size."""
    creases = [tip.crease / (down / 1j) / 100 for tip in tips]
    sizes = [(math.log(tip.width), math.log(tip.length)) for tip in tips]
    rows = [
        (-at.real if mirrored else at.real, at.imag, *size)
        for at, size in zip(creases, sizes, strict=True)
    ]
    return np.array(rows).reshape(-1, _FEATURES)


class Shapes:
    """The mean and covariance of the features of four fingers, and of two thumbs."""

    def __init__(self, content: bytes) -> None:
        stored = json.loads(content)
        self._stray = float(stored["stray"])
        self._known = {}
        for name in ("fingers", "thumbs"):
            mean, covariance = (np.array(stored[name][part]) for part in ("mean", "covariance"))
            slots = range(len(mean) // _FEATURES)
            for present in (c for n in slots for c in combinations(slots, n + 1)):
                rows = [slot * _FEATURES + i for slot in present for i in range(_FEATURES)]
                own, size = covariance[np.ix_(rows, rows)], len(rows)
                peak = math.lgamma((_FREEDOM + size) / 2) - math.lgamma(_FREEDOM / 2)
                peak -= (size * math.log(_FREEDOM * math.pi) + np.linalg.slogdet(own)[1]) / 2
                self._known[name, present] = mean[rows], np.linalg.inv(own), peak

    def readings(
        self,
        tips: Sequence[Fingertip],
        sides: Sequence[float],
        hand: Hand,
        missing: Collection[int],
    ) -> Iterator[Reading]:
        """The best reading for each set of positions that may be present.

        `sides` is how much likelier each print is a right loop than a left one.
        """
        table = features(tips, direction(tips), hand == "left")
        order, positions = np.argsort(table[:, 0]).tolist(), POSITIONS[hand]
        # What taking a fingertip gains over leaving it as a stray print or a false find.
        stray = math.exp(parameters.STRAY_PRINT_NATS)
        gain = np.array([math.log(t.chance / (t.chance * stray + 1 - t.chance)) for t in tips])
        for (name, present), (mean, precision, peak) in self._known.items():
            wanted = (
                [positions[slot] for slot in present]
                if (name == "thumbs") == (hand == "thumbs")
                else []
            )
            if not wanted or len(present) > len(tips) or set(wanted) & set(missing):
                continue
            chosen = np.array(list(combinations(order, len(present))))
            rows = table[chosen]
            off = rows - mean.reshape(-1, _FEATURES)
            off[..., :2] -= off[..., :2].mean(axis=1, keepdims=True)  # a hand may lie anywhere
            flat = off.reshape(len(chosen), -1)
            misfit = ((flat @ precision) * flat).sum(axis=1)
            evidence = peak - (_FREEDOM + flat.shape[1]) / 2 * np.log1p(misfit / _FREEDOM)
            evidence += (gain - self._stray)[chosen].sum(axis=1)
            evidence += (
                np.array(sides)[chosen]
                @ [1 if p <= 5 else -1 for p in wanted]
                * parameters.LOOP_SIDE_NATS
            )
            evidence += len(set(positions) - {*wanted, *missing}) * parameters.MISSING_FINGER_NATS
            best = int(evidence.argmax())
            yield Reading(
                float(evidence[best]), hand, dict(zip(wanted, chosen[best].tolist(), strict=True))
            )
