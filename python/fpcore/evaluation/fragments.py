"""Whether a part of a print is given a wrong class, where it should be given none."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fpcore import reading
from fpcore.detector import Detector
from fpcore.evaluation.cases import Case
from fpcore.evaluation.patterns import is_right
from fpcore.evaluation.points import percent
from fpcore.inference import parallel
from fpcore.reading.scan import Pixels

_SIDES_PX, _MARGIN_PX = (160, 192, 256), 32
# A tip ends this far above the highest core, and is at least this high.
_ABOVE_CORE_PX, _LEAST_TIP_PX = 30, 100


def observe(detector: Detector, cases: Sequence[Case], jobs: int) -> dict[str, list[Any]]:
    def named(fragment: tuple[Case, Pixels]) -> tuple[Case, str | None]:
        case, pixels = fragment
        return case, detector.detect(pixels, case.dpi).pattern

    pieces, tips = (parallel.in_order(named, cut(cases), jobs) for cut in (_pieces, _tips))
    return {
        "pieces": [
            {
                "pieces": 1,
                "named": said is not None,
                "right": is_right(said, (case.image.pattern, case.image.second), four=True),
            }
            for case, said in pieces
        ],
        "tips": [{"tips": 1, "arch": "arch" in (said or "")} for _, said in tips],
    }


def _pixels(case: Case) -> Pixels:
    return case.square_pixels(reading.load(case.image.path).pixels)


def _pieces(cases: Sequence[Case]) -> Iterator[tuple[Case, Pixels]]:
    """Squares at random places, which are the same in every run."""
    rng = np.random.default_rng(0)
    for case in (case for case in cases if case.image.pattern):
        whole, margin = _pixels(case), round(_MARGIN_PX * case.scale)
        for side in (round(px * case.scale) for px in _SIDES_PX):
            if side + 2 * margin < min(whole.shape):
                top, left = (rng.integers(margin, length - side - margin) for length in whole.shape)
                yield case, whole[top : top + side, left : left + side]


def _tips(cases: Sequence[Case]) -> Iterator[tuple[Case, Pixels]]:
    for case in cases:
        cores = [case.squared(p) for p in case.image.points or () if p.kind == "core" and p.scored]
        cut = round(min((core.y for core in cores), default=0) - _ABOVE_CORE_PX * case.scale)
        if cut > _LEAST_TIP_PX * case.scale:
            tip = _pixels(case).copy()
            tip[cut:] = np.percentile(tip, 95)
            yield case, tip


def pieces_summary(total: Mapping[str, float]) -> dict[str, float]:
    return {
        "pieces": int(total["pieces"]),
        "named": percent(total["named"], total["pieces"]),
        "wrong": percent(total["named"] - total["right"], total["named"]),
    }


def tips_summary(total: Mapping[str, float]) -> dict[str, float]:
    return {"tips": int(total["tips"]), "called arch": percent(total["arch"], total["tips"])}
