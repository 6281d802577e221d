"""The parts of an image that the networks read, at 500 dpi."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpcore._core.glance import luma, resample
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.coordinates import Frame
from fpcore.reading.scan import Pixels, Scan, check_size

HIDDEN_PX = 16


@dataclass(frozen=True)
class SharedFrame(Frame):
    """A window that reaches over another's prints. `hidden` marks them, by square of HIDDEN_PX."""

    hidden: NDArray[np.bool_] = field(kw_only=True, compare=False, repr=False)


class Part(NamedTuple):
    """The grey pixels in a frame's window."""

    grey: Pixels
    frame: Frame


def cut(scan: Scan, frames: Iterable[Frame]) -> Iterator[Part]:
    return (Part(grey(resampled(scan.pixels, frame)), frame) for frame in frames)


def frame_of(pixels: Pixels, dpi: float) -> Frame:
    return Frame(pixels.shape[1], pixels.shape[0], dpi, dpi)


def grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else luma(pixels)


def check(frame: Frame) -> None:
    """Refuses a window that resampling would take past the limit on an image's size."""
    left, top, right, bottom = frame.bounds
    check_size(right - left, bottom - top, f"resampled from {frame.dpi:g} to {DPI} dpi, the image")


def resampled(pixels: Pixels, frame: Frame) -> Pixels:
    """The frame's window on the 500 dpi copy."""
    window = _window(pixels, frame)
    if isinstance(frame, SharedFrame):
        shade = np.median(window[::HIDDEN_PX, ::HIDDEN_PX][~frame.hidden], axis=0)
        window = window.copy()
        edges = np.diff(frame.hidden, prepend=False, append=False)
        for (top, left), (_, right) in (np.argwhere(edges) * HIDDEN_PX).reshape(-1, 2, 2).tolist():
            window[top : top + HIDDEN_PX, left:right] = shade
    return window


def _window(pixels: Pixels, frame: Frame) -> Pixels:
    left, top, right, bottom = frame.bounds
    if frame.working_size == (frame.width, frame.height):
        return pixels[top:bottom, left:right]
    check(frame)
    across, down = frame.scale
    ends = min(right * across, frame.width), min(bottom * down, frame.height)
    return resample(pixels, (right - left, bottom - top), (left * across, top * down, *ends))
