"""Where an image may hold ridges, and at what resolution."""

from __future__ import annotations

import io
from typing import NamedTuple

import numpy as np

from fpcore.inference.model import Model
from fpcore.inference.networks import Networks
from fpcore.pipeline import parts, resolution, survey
from fpcore.pipeline.coordinates import Frame, nearest_cell
from fpcore.pipeline.parameters import glance as limits
from fpcore.pipeline.pyramid import Pyramid
from fpcore.pipeline.windows import around, windows
from fpcore.reading.scan import MAX_DPI, MIN_DPI, Pixels, Scan, checked_resolution
from fpcore.results import DpiSource

FILE = "glance.npy"

Dpi = float | tuple[float, float]


class Sight(NamedTuple):
    """`frames` are windows on `whole` outside which there is no print.

    Where two overlap, each has the other's prints blanked, so a print shows in one of them.
    """

    whole: Frame
    dpi_source: DpiSource
    frames: list[Frame]


class Glance:
    def __init__(self, source: Model, networks: Networks) -> None:
        self._weights = np.load(io.BytesIO(source.or_shipped(FILE)))
        self._networks = networks

    def __call__(self, scan: Scan, dpi: Dpi | None) -> Sight:
        grey = parts.grey(scan.pixels)
        if dpi is not None:
            given = checked_resolution(dpi)
            parts.check(Frame(grey.shape[1], grey.shape[0], *given))
            return _sight(Pyramid(grey, self._weights, given), given[0], "argument")

        def skin_at(whole: Frame, at: complex) -> float:
            return self._skin_at(grey, whole, at)

        tag, coloured = (scan.dpi or 0, scan.dpi_y or 0), scan.pixels.ndim == 3
        across = tag[0] if min(tag) >= MIN_DPI and max(tag) <= MAX_DPI else None
        if across and tag[0] != tag[1]:
            pyramid = Pyramid(grey, self._weights, tag)
            settled = resolution.settle(pyramid, across, coloured, skin_at)
            if settled[1] == "file":
                return _sight(pyramid, *settled)
            across = None
        pyramid = Pyramid(grey, self._weights)
        return _sight(pyramid, *resolution.settle(pyramid, across, coloured, skin_at))

    def _skin_at(self, grey: Pixels, whole: Frame, at: complex) -> float:
        """The backbone's mean probability of ridges around a position in the caller's pixels."""
        half = limits.SECOND_LOOK_PX // 2
        frame = whole.showing(around(whole, (at.real, at.imag) * 2, half))
        part = parts.Part(parts.resampled(grey, frame), frame)
        area, middle = survey.run(part, self._networks, None).area, frame.to_working(at)
        (top, left), (bottom, right) = (
            nearest_cell(middle + side * half * (1 + 1j), area.shape) for side in (-0.5, 0.5)
        )
        return float(area[top : bottom + 1, left : right + 1].mean())


def _sight(pyramid: Pyramid, dpi: float, source: DpiSource) -> Sight:
    whole = pyramid.frame(dpi)
    return Sight(whole, source, windows(pyramid, whole))
