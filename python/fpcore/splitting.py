"""Separates prints that touch, as the fingers of a slap do."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fpcore import regions
from fpcore.conventions import CELL_PX
from fpcore.points import Candidate

# No whorl's cores lie further apart than the first; cores that face the same way are never a
# whorl's, so the second is enough for them.
_OTHER_FINGER_PX, _OTHER_LOOP_PX = 210, 150
_CONFIDENT = 0.7
# Each part of a region must have room for a fingertip.
_LEAST_CELLS = 150 * 150 // CELL_PX**2


def separate(labels: regions.Labels, found: Sequence[Candidate]) -> regions.Labels:
    """Shares a region that has several fingers' cores between them. Keeps the largest first."""
    centres: dict[int, list[Candidate]] = {}
    for core in found:
        if core.kind == "core" and core.score >= _CONFIDENT:
            known = centres.setdefault(regions.owner(labels, core.at), [])
            if all(_on_different_fingers(core, other) for other in known):
                known.append(core)
    crowded = {number: cores for number, cores in centres.items() if number and len(cores) > 1}
    if not crowded:
        return labels
    result, count = labels.copy(), int(labels.max())
    for number, cores in crowded.items():
        rows, columns = np.nonzero(labels == number)
        at = ((columns + 1j * rows) * CELL_PX).astype(np.complex64)
        nearest, part = np.full(len(at), np.inf, np.float32), np.full(len(at), number)
        for i, core in enumerate(cores[: max(len(at) // _LEAST_CELLS, 1)]):
            distance = np.abs(at - core.at)
            part[distance < nearest] = count + i if i else number
            np.minimum(nearest, distance, out=nearest)
        result[rows, columns] = part
        count = max(count, int(part.max()))
    by_size = np.argsort(-np.bincount(result.ravel())[1:], kind="stable")
    return np.concatenate([[0], np.argsort(by_size) + 1]).astype(np.int32)[result]


def _on_different_fingers(core: Candidate, other: Candidate) -> bool:
    same_way = (core.direction * other.direction.conjugate()).real > 0
    return abs(core.at - other.at) > (_OTHER_LOOP_PX if same_way else _OTHER_FINGER_PX)
