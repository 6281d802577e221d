"""Separates prints that touch, as the fingers of a slap do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fpcore import kernels
from fpcore.pipeline import regions
from fpcore.pipeline.conventions import CELL_PX
from fpcore.pipeline.points import Candidate
from fpcore.pipeline.regions import Labels

# No whorl's cores lie further apart than the first; cores that face the same way are never a
# whorl's, so the second is enough for them.
_OTHER_FINGER_PX, _OTHER_LOOP_PX = 230, 150
_CONFIDENT = 0.6
# Each part of a region must have room for a fingertip.
_LEAST_CELLS = 150 * 150 // CELL_PX**2
# A neck is a place through which a square of 100 px cannot pass.
_NECK_CELLS = 12
# No finger reaches further than this from its centre.
_REACH_CELLS = 800 // CELL_PX


def separate(labels: Labels, found: Sequence[Candidate]) -> Labels:
    """Cuts regions at their necks, and between different fingers' cores. Largest first."""
    if np.count_nonzero(labels) < 2 * _LEAST_CELLS:
        return labels
    labels = _at_necks(labels)
    cores: dict[int, list[Candidate]] = defaultdict(list)
    for core in found:
        if core.kind == "core" and core.score >= _CONFIDENT:
            known = cores[regions.owner(labels, core.at)]
            if all(_on_different_fingers(core, other) for other in known):
                known.append(core)
    return _cut(
        labels, {number: [core.at / CELL_PX for core in own] for number, own in cores.items()}
    )


def _on_different_fingers(core: Candidate, other: Candidate) -> bool:
    same_way = (core.direction * other.direction.conjugate()).real > 0
    return abs(core.at - other.at) > (_OTHER_LOOP_PX if same_way else _OTHER_FINGER_PX)


def _at_necks(labels: Labels) -> Labels:
    # Closing the gaps of the background removes the necks of the foreground.
    coarse = labels[::2, ::2]  # a quarter of the work
    thick = kernels.label_regions(coarse == 0, _NECK_CELLS // 2) == 0
    bodies = kernels.label_regions(thick, smallest_area=_LEAST_CELLS // 4)
    if bodies.max() < 2:
        return labels
    rows, columns = np.nonzero(bodies)
    body, centres = bodies[rows, columns], defaultdict(list)
    counts = np.bincount(body)[1:]
    means = (np.bincount(body, v)[1:] / counts for v in (columns, rows, coarse[rows, columns]))
    for x, y, number in zip(*means, strict=True):
        centres[round(number)].append(2 * complex(x, y))
    return _cut(labels, centres)


def _cut(labels: Labels, centres: dict[int, list[complex]]) -> Labels:
    """Opens a gap halfway between a region's centres, which are given in cells."""
    crowded = {number: own for number, own in centres.items() if number and len(own) > 1}
    if not crowded:
        return labels
    areas = np.bincount(labels.ravel())
    nearest, second = np.full((2, *labels.shape), np.inf, np.float32)
    for number, own in crowded.items():
        for centre in own[: max(areas[number] // _LEAST_CELLS, 1)]:
            rows, columns = (
                slice(max(int(at) - _REACH_CELLS, 0), min(int(at) + _REACH_CELLS, length))
                for at, length in zip((centre.imag, centre.real), labels.shape, strict=True)
            )
            y, x = np.ogrid[rows, columns]
            distance = np.sqrt((x - centre.real) ** 2 + (y - centre.imag) ** 2, dtype=np.float32)
            distance[labels[rows, columns] != number] = np.inf
            best, next_best = nearest[rows, columns], second[rows, columns]
            np.minimum(next_best, np.maximum(best, distance), out=next_best)
            np.minimum(best, distance, out=best)
    kept = (labels > 0) & (second >= nearest + 1.5)
    return kernels.label_regions(kept, smallest_area=regions.SMALLEST_AREA)
