"""The bundled synthetic prints, and whether a model still finds in them what it found when made."""

from __future__ import annotations

import json
import math
from pathlib import Path

from fpcore.detector import Detector
from fpcore.inference.model import EXPECTED, Model

SAMPLES = {
    name: Path(__file__).parents[1] / "samples" / f"{name}.png"
    for name in ("whorl", "loop", "latent")
}
SLAP = SAMPLES["whorl"].with_name("slap.png")
_SAME_PX, _SAME_SCORE = 0.5, 0.02


def expected(detector: Detector) -> bytes:
    """What a model folder stores for `differing`."""
    found = {
        name: [[p.kind, p.x, p.y, p.score] for p in detector.detect(path).points]
        for name, path in SAMPLES.items()
    }
    return json.dumps(found).encode() + b"\n"


def differing(detector: Detector, source: Model) -> list[str]:
    """The samples on which this machine's points are not the stored ones."""
    stored, found = json.loads(source.read(EXPECTED)), json.loads(expected(detector))

    def same(name: str) -> bool:
        return len(stored[name]) == len(found[name]) and all(
            any(
                a[0] == b[0]
                and math.dist(a[1:3], b[1:3]) < _SAME_PX
                and abs(a[3] - b[3]) < _SAME_SCORE
                for b in found[name]
            )
            for a in stored[name]
        )

    return [name for name in SAMPLES if name in stored and not same(name)]
