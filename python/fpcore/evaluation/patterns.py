"""Pattern class, and whether a print has as many cores as its class implies."""

from __future__ import annotations

from collections.abc import Mapping

from fpcore.evaluation.points import percent
from fpcore.results import Result

_CORES = {"arch": 0, "left_loop": 1, "right_loop": 1, "whorl": 2}  # a tented arch has 0 or 1


def tally(pattern: str, result: Result) -> dict[str, float]:
    return {
        "images": 1,
        "countable": pattern in _CORES,
        "counted": len(result.cores) == _CORES.get(pattern),
        "four": pattern.removeprefix("tented_") == (result.pattern or "").removeprefix("tented_"),
        "five": pattern == result.pattern,
    }


def summary(total: Mapping[str, float]) -> dict[str, float]:
    return {
        "images": int(total["images"]),
        "core count": percent(total["counted"], total["countable"]),
        "four classes": percent(total["four"], total["images"]),
        "five classes": percent(total["five"], total["images"]),
    }
