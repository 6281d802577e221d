"""Whether points stay put when a print is turned, inverted or shifted. It needs no labels."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from PIL import Image

from fpcore.datasets.labels import Label
from fpcore.detector import Detector
from fpcore.evaluation.points import pairs, percent
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.coordinates import direction
from fpcore.pipeline.parts import grey
from fpcore.reading.scan import Pixels
from fpcore.results import Result

_KEPT_PX = 5
# Neither lines up with the pixel grid or with the network's strides.
_DEGREES, _SHIFT = 37, 13 + 7j
_CHANGES = ("turned", "inverted", "shifted")


def tally(detector: Detector, pixels: Pixels, result: Result) -> dict[str, float]:
    pixels = grey(pixels)
    paper = int(np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])))
    image = Image.fromarray(pixels)
    turned = image.rotate(_DEGREES, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    before, after = ((complex(*one.size) - (1 + 1j)) / 2 for one in (image, turned))
    shifted = np.pad(pixels, ((int(_SHIFT.imag), 0), (int(_SHIFT.real), 0)), constant_values=paper)
    changed = (
        (np.asarray(turned), direction(_DEGREES), after - before * direction(_DEGREES)),
        (255 - pixels, 1, 0),
        (shifted, 1, _SHIFT),
    )
    counts: dict[str, float] = {"points": len(result.points)}
    for name, (other, factor, shift) in zip(_CHANGES, changed, strict=True):
        moved = ((p.kind, complex(p.x, p.y) * factor + shift) for p in result.points)
        expected = [Label(kind, at.real, at.imag) for kind, at in moved]
        found = detector.detect(other, result.dpi).points
        counts[name] = len(pairs(expected, found, _KEPT_PX * result.dpi / DPI))
    return counts


def summary(total: Mapping[str, float]) -> dict[str, float]:
    kept = {name: percent(total[name], total["points"]) for name in _CHANGES}
    return {"points": int(total["points"]), **kept, "kept": sum(kept.values()) / len(kept)}
