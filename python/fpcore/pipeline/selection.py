"""Decides which of one print's candidates are its points, by what a finger can have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fpcore.pipeline.points import SAME_PX, Candidate

# Candidates under the threshold still count for something, down to this score.
WEAKEST = 0.04
_TINY_LOOP_PX = 35
_WHORL_EVIDENCE = 2


class Selected(NamedTuple):
    """`faint_core` is too weak to report, but a delta beside it shows that a tiny loop is there."""

    cores: list[Candidate]
    deltas: list[Candidate]
    faint_core: Candidate | None


def select(found: Sequence[Candidate], threshold: float) -> Selected:
    """`found` is best first. A finger has at most two cores and two deltas."""
    deltas = [c for c in found if c.kind == "delta" and c.score >= threshold][:2]
    cores = [c for c in found if c.kind == "core"][:2]
    if len(cores) == 2 and abs(cores[0].at - cores[1].at) < SAME_PX:
        cores[1] = replace(cores[1], score=cores[0].score)  # a tight whorl stands or falls as one
    elif len(cores) == len(deltas) == 2 and cores[1].score < threshold <= cores[0].score:
        # Two deltas make a whorl, whose second core is there even if its place is in doubt.
        cores[1] = replace(cores[1], score=min(cores[1].score * _WHORL_EVIDENCE, threshold))
    reported = [core for core in cores if core.score >= threshold]
    beside = (c for c in cores for delta in deltas if abs(c.at - delta.at) < _TINY_LOOP_PX)
    return Selected(reported, deltas, None if reported else next(beside, None))
