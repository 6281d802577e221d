"""Whether each finger of a slap is boxed under its own position, in either hand and turned."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fpcore.datasets.fingertips import Fingertip, hand_of
from fpcore.detector import Detector
from fpcore.evaluation.cases import Case, turned
from fpcore.evaluation.points import percent
from fpcore.pipeline.conventions import DPI
from fpcore.reading.scan import Pixels
from fpcore.results import Outline

# Whether it is mirrored, and by how many degrees it is turned.
_VIEWS = ((False, 0), (False, 12), (True, 0), (True, 20))
# A box reaches this near the tip and the crease, and ends within these of them.
_REACH_PX, _ABOVE_PX, _BELOW_PX = 64, 96, 128

# The spots that a finger's box must hold, and those that it must not.
Probes = tuple[list[complex], list[complex]]


def tally(detector: Detector, case: Case, pixels: Pixels) -> dict[str, float]:
    """`pixels` are grey and square."""
    counts: Counter[str] = Counter()
    dpi = None if case.dpi == DPI else case.dpi
    for view, fingers in _views(case, pixels):
        hand = hand_of(fingers)
        found = detector.slap(view, dpi, hand).fingers
        known = [one for one in found if one.position in fingers]
        boxed = sum(_is_boxed(one.corners, *fingers[one.position]) for one in known)
        counts.update(fingers=len(fingers), boxed=boxed, extra=len(found) - len(known))
        if hand:
            counts.update(hands=1, told=int(detector.slap(view, dpi).hand == hand))
    return dict(counts)


def summary(total: Mapping[str, float]) -> dict[str, float]:
    return {
        "fingers": int(total["fingers"]),
        "boxed": percent(total["boxed"], total["fingers"]),
        "extra": int(total["extra"]),
        "hand told": percent(total["told"], total["hands"]),
    }


def _views(case: Case, pixels: Pixels) -> Iterator[tuple[Pixels, dict[int, Probes]]]:
    """Each view, with the probes by the position that a finger has in it."""
    labelled = case.image.fingertips or ()
    tips = [Fingertip(f.position, case.square(f.tip), case.square(f.crease)) for f in labelled]
    probes = {one.position: _probes(one, tips, case.scale, pixels.shape) for one in tips}
    paper = int(np.median(pixels))
    for mirrored, angle in _VIEWS:
        view, turn = turned(pixels[:, ::-1] if mirrored else pixels, angle, paper)
        fingers = {}
        for position, groups in probes.items():
            inside, outside = (
                [turn(pixels.shape[1] - 1 - at.conjugate() if mirrored else at) for at in group]
                for group in groups
            )
            fingers[(position + 4) % 10 + 1 if mirrored else position] = inside, outside
        yield view, fingers


def _probes(
    one: Fingertip, tips: Sequence[Fingertip], scale: float, shape: tuple[int, ...]
) -> Probes:
    down = (one.crease - one.tip) / abs(one.crease - one.tip) * scale
    outside = [one.tip - _ABOVE_PX * down, one.crease + _BELOW_PX * down]
    outside += [(other.tip + other.crease) / 2 for other in tips if other is not one]
    in_view = [at for at in outside if 0 <= at.real < shape[1] and 0 <= at.imag < shape[0]]
    return [one.tip + _REACH_PX * down, one.crease - _REACH_PX * down], in_view


def _is_boxed(corners: Outline, inside: list[complex], outside: list[complex]) -> bool:
    ring = [complex(*corner) for corner in corners]

    def holds(at: complex) -> bool:
        edges = zip(ring, [*ring[1:], ring[0]], strict=True)
        return len({((at - a) * (b - a).conjugate()).imag > 0 for a, b in edges}) == 1

    return all(map(holds, inside)) and not any(map(holds, outside))
