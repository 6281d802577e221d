"""Shows the print head a print's flow, and reads its answers."""

from __future__ import annotations

import cmath
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpcore import kernels
from fpcore.inference.runtime import Head, Tensors
from fpcore.pipeline.conventions import CELL_PX, VIEW_SAMPLES, VIEW_STEP_PX
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.regions import Labels
from fpcore.results import Box

_STRIDE = VIEW_STEP_PX // CELL_PX
_VIEW_MIDDLE = (VIEW_SAMPLES - 1) / 2 * (1 + 1j)


class Answer(NamedTuple):
    """Each pattern's chance, the way to the hand, and the head's own idea of the reference."""

    chances: list[float]
    down: complex
    anchor: complex
    heading: complex


@dataclass(frozen=True)
class Patch:
    """One print's flow and extent as planes of (cos, sin, inside), one sample every 8 px.

    `origin` is the position of the first sample at 500 dpi.
    """

    planes: NDArray[np.float32]
    origin: complex

    @classmethod
    def cut(cls, maps: Tensors, labels: Labels, number: int, frame: Frame, box: Box) -> Patch:
        first, last = (frame.to_working(complex(x, y)) / CELL_PX for x, y in (box[:2], box[2:]))
        left, top = max(int(first.real), 0), max(int(first.imag), 0)
        rows, columns = (
            slice(a, int(b) + 1, _STRIDE) for a, b in ((top, last.imag), (left, last.real))
        )
        inside = labels[rows, columns] == number
        planes = np.empty((3, *inside.shape), np.float32)
        np.multiply(maps["flow"][:, rows, columns], inside, out=planes[:2])
        planes[2] = inside
        return cls(planes, complex(left, top) * CELL_PX + (CELL_PX - 1) / 2 * (1 + 1j))

    def sharpest_bend(self) -> complex:
        """Where the ridges curve most, away from the print's edge."""
        return self.origin + kernels.sharpest_bend(self.planes) * VIEW_STEP_PX

    def ask(self, head: Head, centre: complex) -> Answer:
        """The head's answer for the square around `centre`."""
        corner = (centre - self.origin) / VIEW_STEP_PX - _VIEW_MIDDLE
        top, left = round(corner.imag), round(corner.real)
        rows, columns = (slice(max(at, 0), max(at + VIEW_SAMPLES, 0)) for at in (top, left))
        shown = self.planes[:, rows, columns]
        view = np.zeros((3, VIEW_SAMPLES, VIEW_SAMPLES), np.float32)
        view[:, max(-top, 0) :, max(-left, 0) :][:, : shown.shape[1], : shown.shape[2]] = shown
        answer = {name: values[0].tolist() for name, values in head(view[None]).items()}
        down, anchor, heading = (complex(*answer[name]) for name in ("down", "anchor", "heading"))
        return Answer(
            answer["pattern"],
            cmath.rect(1, cmath.phase(down)),
            self.origin + (complex(left, top) + _VIEW_MIDDLE) * VIEW_STEP_PX + anchor,
            cmath.rect(1, cmath.phase(heading)),
        )
