"""Ridge area, flow and period of a real print, from pyfing's networks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

# (degrees, mirrored). The teacher errs differently in each view: their mean is better than
# any one of them, and their spread shows where not to trust it.
Views = Sequence[tuple[float, bool]]
VIEWS: Views = [(degrees, mirrored) for degrees in (-20, 0, 20) for mirrored in (False, True)]
# Its errors also average out over many prints, so those that cost nothing to make get fewer.
FEW_VIEWS: Views = ((-10, False), (-10, True))


class Lesson(NamedTuple):
    """Per pixel. `flow` is the mean over the views of exp(2i * orientation), with y down."""

    mask: NDArray[np.bool_]
    flow: NDArray[np.complex64]
    period: NDArray[np.float32]


@cache
def _pyfing(method: str) -> Any:
    os.environ.setdefault("KERAS_BACKEND", "torch")
    import pyfing

    algorithm = getattr(pyfing, method)()
    network = torch.no_grad()(algorithm.model.__call__)
    # Keras uses a GPU where there is one, and pyfing reads results only from the host.
    algorithm.model = lambda values, training: network(values, training=training).cpu()
    return algorithm


def lesson(grey: NDArray[np.uint8]) -> Lesson:
    """For an upright 500 dpi print with dark ridges."""
    mask = _pyfing("Sufs").run(grey)
    flow = mean_flow(grey, mask, VIEWS)
    period = _pyfing("Snffe").run(grey, mask, -np.angle(flow) / 2)
    return Lesson(mask > 0, flow, period.astype(np.float32))


def mean_flow(
    grey: NDArray[np.uint8], mask: NDArray[np.uint8], views: Views
) -> NDArray[np.complex64]:
    return np.asarray(np.mean([_view(grey, mask, *view) for view in views], axis=0), "F")


def _view(grey: Any, mask: Any, degrees: float, mirrored: bool) -> Any:
    if mirrored:
        flow = _view(cv2.flip(grey, 1), cv2.flip(mask, 1), degrees, False)
        return flow[:, ::-1].conj()
    height, width = grey.shape
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    outline = cv2.findNonZero(mask) if mask.any() else np.zeros((1, 1, 2), np.int32)
    left, top, across, down = cv2.boundingRect(cv2.transform(outline.reshape(-1, 1, 2), turn))
    turn[:, 2] = 8 - left, 8 - top
    size = (across + 16, down + 16)
    orientation, _ = _pyfing("Snfoe").run(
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
