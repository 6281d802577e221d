"""The paper's measures for cores and deltas."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from fpcore.datasets.labels import Label
from fpcore.pipeline.conventions import DPI
from fpcore.results import Point

HIT_PX, HIT_DEGREES, UNSCORED_PX = 10.0, 20.0, 16.0


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else math.nan


def _distance(label: Label, point: Point) -> float:
    return math.hypot(label.x - point.x, label.y - point.y)


def _matches(label: Label, point: Point, reach: float) -> bool:
    if label.kind != point.kind or _distance(label, point) > reach:
        return False
    if label.angle is None or not label.scored:
        return True
    return (
        point.angle is not None
        and abs((point.angle - label.angle + 180) % 360 - 180) <= HIT_DEGREES
    )


def pairs(labels: Sequence[Label], found: Sequence[Point], reach: float) -> dict[int, float]:
    """{point's index: px from its label}."""
    return {i: _distance(labels[j], found[i]) for i, j in matched(labels, found, reach).items()}


def matched(labels: Sequence[Label], found: Sequence[Point], reach: float) -> dict[int, int]:
    """The one-to-one pairing with the most pairs, then the least distance: {point: label}."""
    options = [
        {
            i: _distance(label, point)
            for i, point in enumerate(found)
            if _matches(label, point, reach)
        }
        for label in labels
    ]

    def rank(pairing: dict[int, int]) -> tuple[int, float]:
        return -len(pairing), sum(options[label][i] for i, label in pairing.items())

    # Pairings that leave later labels the same choices compete, and only the best goes on.
    best: list[dict[int, int]] = [{}]
    for label, own in enumerate(options):
        wanted_later = set().union(*options[label + 1 :])
        grown = [p | {i: label} for p in best for i in own if i not in p]
        ranked = sorted(best + grown, key=rank, reverse=True)
        best = list({frozenset(wanted_later & p.keys()): p for p in ranked}.values())
    return best[0]


def tally(labels: Sequence[Label], found: Sequence[Point], dpi: float) -> dict[str, float]:
    scale, scored = dpi / DPI, [label for label in labels if label.scored]
    hits = pairs(scored, found, HIT_PX * scale)
    spare = [point for i, point in enumerate(found) if i not in hits]
    excused = pairs([label for label in labels if not label.scored], spare, UNSCORED_PX * scale)
    false = [point for i, point in enumerate(spare) if i not in excused]
    counts: dict[str, float] = defaultdict(
        float,
        images=1,
        faultless=len(hits) == len(scored) and not false,
        px=sum(hits.values()) / scale,
    )
    names = [f"hit {found[i].kind}" for i in hits] + [f"false {point.kind}" for point in false]
    for name in [*names, *(label.kind for label in scored)]:
        counts[name] += 1
    return counts


def summary(total: Mapping[str, float]) -> dict[str, float]:
    labelled, hits = total["core"] + total["delta"], total["hit core"] + total["hit delta"]
    return {
        "points": int(labelled),
        "core found": percent(total["hit core"], total["core"]),
        "delta found": percent(total["hit delta"], total["delta"]),
        "core false": percent(total["false core"], total["core"]),
        "delta false": percent(total["false delta"], total["delta"]),
        "mean px": total["px"] / hits if hits else math.nan,
        "faultless": percent(total["faultless"], total["images"]),
        "errors": percent(labelled - hits + total["false core"] + total["false delta"], labelled),
    }
