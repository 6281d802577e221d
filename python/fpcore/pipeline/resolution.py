"""Brings an image to 500 dpi, and works out its resolution where the caller gives none."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image

from fpcore.inference.networks import Survey
from fpcore.pipeline.conventions import DPI, USUAL_PERIOD_PX
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.spacing import ridge_period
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
_PLAUSIBLE_PX = (6.3, 15.0)
# Editors write 72, 96 and 300 on anything, so a lower tag has to earn its place.
_TRUSTED_TAG = 400
# The network sees few ridges under 350 or over 900 dpi. So an image that shows none is looked at
# again at these resolutions, where its copy then has a size between these numbers of pixels.
_OTHER_GUESSES, _SMALLEST_LOOK, _LARGEST_ENLARGEMENT = (1000.0, 2000.0, 300.0), 140**2, 1200**2
# Ridges tell a resolution no better than this, so a look so near needs no repeating.
_NEAR_ENOUGH = 0.15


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
    scan: Scan, dpi: float | None, look: Callable[[Pixels, Frame], Survey]
) -> tuple[Survey, DpiSource]:
    """Looks once where the first guess holds, and again where the ridges contradict it."""
    pixels = grey(scan.pixels)

    @cache
    def at(assumed: float) -> Survey:
        frame = frame_of(pixels, assumed)
        return look(resampled(pixels, frame), frame)

    if dpi is not None:
        return at(checked_dpi(dpi)), "argument"
    tag = scan.dpi if scan.dpi and MIN_DPI <= scan.dpi <= MAX_DPI else None
    trusted = tag and tag >= _TRUSTED_TAG and within_limit(*frame_of(pixels, tag).working_size)
    first = tag if tag and trusted else float(DPI)
    others = (
        guess
        for guess in _OTHER_GUESSES
        if _SMALLEST_LOOK
        <= pixels.size * (DPI / guess) ** 2
        <= max(pixels.size, _LARGEST_ENLARGEMENT)
    )
    for guess in (first, float(DPI), *others):
        if period := ridge_period(at(guess)):
            chosen, source = choose(period, tag)
            near = source == "ridges" and abs(chosen / guess - 1) < _NEAR_ENOUGH
            return at(guess if near else chosen), source
    return at(first), "file" if first == tag else "default"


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
