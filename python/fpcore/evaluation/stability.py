"""Whether points stay put when a print is turned, inverted or shifted. It needs no labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from fpcore.alignment import Transform
from fpcore.datasets.labels import Label
from fpcore.detector import Detector
from fpcore.evaluation.cases import turned
from fpcore.evaluation.points import pairs, percent
from fpcore.pipeline.conventions import DPI
from fpcore.reading.scan import Pixels
from fpcore.results import Point

_KEPT_PX = 5
# Neither lines up with the pixel grid or with the network's strides.
_DEGREES, _SHIFT = 37, 13 + 7j
_CHANGES = ("turned", "inverted", "shifted")


def tally(
    detector: Detector, pixels: Pixels, points: Sequence[Point], dpi: float
) -> dict[str, float]:
    """`pixels` are grey and square, and `points` were found in them."""
    paper = int(np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])))
    shifted = np.pad(pixels, ((int(_SHIFT.imag), 0), (int(_SHIFT.real), 0)), constant_values=paper)
    changed = (
        turned(pixels, _DEGREES, paper),
        (255 - pixels, Transform(1, 0)),
        (shifted, Transform(1, _SHIFT)),
    )
    counts: dict[str, float] = {"points": len(points)}
    for name, (other, move) in zip(_CHANGES, changed, strict=True):
        expected = [Label(p.kind, *move.apply((p.x, p.y)).tolist()) for p in points]
        found = detector.detect(other, dpi).points
        counts[name] = len(pairs(expected, found, _KEPT_PX * dpi / DPI))
    return counts


def summary(total: Mapping[str, float]) -> dict[str, float]:
    kept = {name: percent(total[name], total["points"]) for name in _CHANGES}
    return {"points": int(total["points"]), **kept, "kept": sum(kept.values()) / len(kept)}
