"""Where an image may hold ridges, and at what resolution."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from fpcore.inference.model import Model
from fpcore.inference.networks import Networks, Survey
from fpcore.pipeline.conventions import DPI, USUAL_PERIOD_PX
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.parts import Part, frame_of, grey, resampled
from fpcore.pipeline.spacing import ridge_period
from fpcore.reading.scan import (
    MAX_DPI,
    MIN_DPI,
    Pixels,
    Scan,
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


Dpi = float | tuple[float, float]


class Sight(NamedTuple):
    """`frames` are windows on `whole` that do not overlap, and outside which there is no print."""

    whole: Frame
    dpi_source: DpiSource
    frames: list[Frame]


class Glance:
    def __init__(self, source: Model, networks: Networks) -> None:
        self._networks = networks

    def __call__(self, scan: Scan, dpi: Dpi | None) -> Sight:
        if dpi is not None:
            whole = frame_of(scan.pixels, checked_dpi(dpi))
            return Sight(whole, "argument", [whole])
        survey, source = settle(scan, dpi, lambda *part: self._networks.survey(Part(*part), False))
        return Sight(survey.frame, source, [survey.frame])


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
