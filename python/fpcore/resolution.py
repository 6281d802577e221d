"""Brings an image to 500 dpi, and works out its resolution where the caller gives none."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np
from PIL import Image

from fpcore.conventions import DPI, USUAL_PERIOD_PX
from fpcore.coordinates import Frame
from fpcore.reading.scan import (
    MAX_DPI,
    MIN_DPI,
    Pixels,
    Scan,
    check_size,
    checked_dpi,
    within_limit,
)
from fpcore.results import DpiSource

# Ridge periods at 500 dpi that a resolution may imply and still be believed.
_PLAUSIBLE_PX = (7.0, 13.5)
# Editors write 72, 96 and 300 on anything, so a lower tag has to earn its place.
_TRUSTED_TAG = 400


class Look(Protocol):
    """What the network made of an image at one assumed resolution."""

    @property
    def frame(self) -> Frame: ...
    @property
    def period(self) -> float | None:
        """Between ridges, in pixels of the 500 dpi copy; None where too few show."""


SomeLook = TypeVar("SomeLook", bound=Look)


def frame_of(pixels: Pixels, dpi: float) -> Frame:
    return Frame(pixels.shape[1], pixels.shape[0], dpi)


def grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))


def resampled(pixels: Pixels, frame: Frame) -> Pixels:
    """The 500 dpi copy."""
    size = frame.working_size
    if size == (frame.width, frame.height):
        return pixels
    check_size(*size, f"resampled from {frame.dpi:g} to {DPI} dpi, the image")
    return np.asarray(
        Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC, reducing_gap=1)
    )


def settle(
    scan: Scan, dpi: float | None, look: Callable[[Pixels, Frame], SomeLook]
) -> tuple[SomeLook, DpiSource]:
    """Looks once where the first guess holds, and again where the ridges contradict it."""
    pixels = grey(scan.pixels)

    def at(assumed: float) -> SomeLook:
        frame = frame_of(pixels, assumed)
        return look(resampled(pixels, frame), frame)

    if dpi is not None:
        return at(checked_dpi(dpi)), "argument"
    tag = scan.dpi if scan.dpi and MIN_DPI <= scan.dpi <= MAX_DPI else None
    trusted = tag and tag >= _TRUSTED_TAG and within_limit(*frame_of(pixels, tag).working_size)
    seen = at(tag if tag and trusted else DPI)
    if seen.period is None and seen.frame.dpi != DPI and (plain := at(DPI)).period is not None:
        seen = plain
    if seen.period is None:
        return seen, "file" if seen.frame.dpi == tag else "default"
    chosen, source = choose(seen.period * seen.frame.dpi / DPI, tag)
    return (seen if chosen == seen.frame.dpi else at(chosen)), source


def choose(period: float, tag: float | None) -> tuple[float, DpiSource]:
    """The resolution that best explains a ridge period, in the caller's pixels."""

    def plausible(dpi: float) -> bool:
        return _PLAUSIBLE_PX[0] <= period * DPI / dpi <= _PLAUSIBLE_PX[1]

    def misfit(dpi: float) -> float:
        return abs(math.log(period * DPI / dpi / USUAL_PERIOD_PX))

    if tag and plausible(tag) and (tag >= _TRUSTED_TAG or misfit(tag) < misfit(DPI)):
        return tag, "file"
    if plausible(DPI):
        return float(DPI), "default"
    return float(min(max(round(DPI * period / USUAL_PERIOD_PX, -1), MIN_DPI), MAX_DPI)), "ridges"
