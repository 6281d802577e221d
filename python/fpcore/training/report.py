"""What a run changed: figures before and after, on held-out fingers and on our validation set."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from fpcore import evaluation
from fpcore.detector import Detector, Method
from fpcore.training import validation
from fpcore.training.labels.corpus import Corpus
from fpcore.training.render.hands import Shape

_PICTURES = 12
_SHOWN = {
    "points": ("errors", "mean px"),
    "repeatability": ("within 4 px",),
    "patterns": ("five classes",),
    "masks": ("IoU",),
    "search": ("visited",),
    "slaps": ("boxed",),
}


def rows(
    data: Corpus, before: Path | None, after: Path, method: Method, shapes: Sequence[Shape]
) -> Iterator[dict[str, object]]:
    detectors = [folder and Detector(folder, "cpu") for folder in (before, after)]
    with tempfile.TemporaryDirectory() as scratch:
        ours = validation.write(data, Path(scratch), _PICTURES, shapes)
        sets = {
            "held-out fingers": data.held_out,
            "validation": [i for own in ours.values() for i in own],
        }
        for name, images in sets.items():
            old, new = (evaluation.score(one, images, method) if one else {} for one in detectors)
            for measure, figures in _SHOWN.items():
                for figure in figures if measure in new else ():
                    values = (one.get(measure, {}).get(figure, math.nan) for one in (old, new))
                    yield {
                        "on": name,
                        "figure": f"{measure}: {figure}",
                        **dict(zip(("before", "after"), values, strict=True)),
                    }
