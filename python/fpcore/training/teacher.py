"""Ridge area, flow and period of a real print, from pyfing's networks."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

# (degrees, mirrored). The teacher errs differently in each view: their mean is better than
# any one of them, and their spread shows where not to trust it.
VIEWS = ((0, False), (0, True), (20, False), (20, True))


class Lesson(NamedTuple):
    """Per pixel. `flow` is the mean over the views of exp(2i * orientation), with y down."""

    mask: NDArray[np.bool_]
    flow: NDArray[np.complex64]
    period: NDArray[np.float32]


class Teacher:
    """Takes upright 500 dpi prints with dark ridges."""

    def __init__(self) -> None:
        os.environ.setdefault("KERAS_BACKEND", "torch")
        import pyfing

        self._area, self._flow, self._period = pyfing.Sufs(), pyfing.Snfoe(), pyfing.Snffe()

    def __call__(self, grey: NDArray[np.uint8]) -> Lesson:
        import torch

        with torch.no_grad():
            mask = self._area.run(grey)
            flow = np.mean([self._view(grey, mask, *view) for view in VIEWS], axis=0)
            period = self._period.run(grey, mask, -np.angle(flow) / 2)
        return Lesson(mask > 0, flow.astype(np.complex64), period.astype(np.float32))

    def _view(self, grey: Any, mask: Any, degrees: float, mirrored: bool) -> Any:
        if mirrored:
            flow = self._view(cv2.flip(grey, 1), cv2.flip(mask, 1), degrees, False)
            return flow[:, ::-1].conj()
        height, width = grey.shape
        turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)
        outline = cv2.findNonZero(mask) if mask.any() else np.zeros((1, 1, 2), np.int32)
        left, top, across, down = cv2.boundingRect(cv2.transform(outline.reshape(-1, 1, 2), turn))
        turn[:, 2] = 8 - left, 8 - top
        size = (across + 16, down + 16)
        orientation, _ = self._flow.run(
            cv2.warpAffine(grey, turn, size, flags=cv2.INTER_CUBIC, borderValue=255),
            cv2.warpAffine(mask, turn, size, flags=cv2.INTER_NEAREST),
        )
        doubled = -2 * (orientation - np.radians(degrees))
        pair = np.dstack([np.cos(doubled), np.sin(doubled)]).astype(np.float32)
        back = cv2.warpAffine(
            pair,
            turn,
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return back[..., 0] + 1j * back[..., 1]
