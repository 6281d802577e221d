"""Pattern class, and whether a print has as many cores as its class implies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from fpcore.evaluation.points import percent
from fpcore.results import Result

_CORES = {"arch": 0, "left_loop": 1, "right_loop": 1, "whorl": 2}  # a tented arch has 0 or 1


def is_right(said: str | None, accepted: Iterable[str | None], four: bool) -> bool:
    """In `four` classes, the two arches count as one. No answer is wrong."""
    prefix = "tented_" if four else ""
    names = (name.removeprefix(prefix) for name in accepted if name)
    return said is not None and said.removeprefix(prefix) in names


def tally(pattern: str, result: Result, second: str | None = None) -> dict[str, float]:
    return {
        "images": 1,
        "countable": pattern in _CORES,
        "counted": len(result.cores) == _CORES.get(pattern),
        "four": is_right(result.pattern, (pattern, second), four=True),
        "five": is_right(result.pattern, (pattern, second), four=False),
    }


def summary(total: Mapping[str, float]) -> dict[str, float]:
    return {
        "images": int(total["images"]),
        "core count": percent(total["counted"], total["countable"]),
        "four classes": percent(total["four"], total["images"]),
        "five classes": percent(total["five"], total["images"]),
    }
