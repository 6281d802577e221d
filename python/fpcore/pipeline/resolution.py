"""An image's resolution, from its tag and the distance between its ridges."""

from __future__ import annotations

import math
from collections.abc import Callable

from fpcore.pipeline.conventions import DPI, USUAL_PERIOD_PX
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.parameters import glance as limits
from fpcore.pipeline.pyramid import Patch, Pyramid
from fpcore.reading.scan import MAX_DPI, MIN_DPI, within_limit
from fpcore.results import DpiSource

# About 500, 1000, 2000 and 250 dpi. The last costs three times as much as the others together.
_LEVELS = (2, 4, 6, 0)


def settle(
    pyramid: Pyramid, tag: float | None, confirms: Callable[[Frame, complex], bool]
) -> tuple[float, DpiSource]:
    """The resolution across. `confirms` says whether a frame shows skin at a caller's position."""
    presumed: tuple[float, DpiSource] = float(DPI), "default"
    if tag and tag >= limits.TRUSTED_TAG_DPI and within_limit(*pyramid.frame(tag).working_size):
        presumed = tag, "file"
    doubtful = []
    for level in dict.fromkeys((round(pyramid.level(presumed[0])), *_LEVELS)):
        if patch := _largest(pyramid, level, limits.SURE_ODDS, limits.LEAST_BLOCKS):
            chosen = choose(_period(pyramid, level, patch), tag)
            odds = limits.PLAIN_ODDS if chosen == presumed else limits.CERTAIN_ODDS
            if _largest(pyramid, level, odds, limits.PLAIN_BLOCKS):
                return chosen
            doubtful.append((patch, chosen))
    doubtful.sort(key=lambda seen: -seen[0].blocks)
    for patch, chosen in doubtful[: limits.SECOND_LOOKS]:
        if chosen == presumed or confirms(pyramid.frame(chosen[0]), patch.peak):
            return chosen
    return presumed


def _largest(pyramid: Pyramid, level: int, odds: float, least_blocks: float) -> Patch | None:
    found = max(pyramid.patches(level, odds, odds), key=lambda patch: patch.blocks, default=None)
    return found if found and found.blocks >= least_blocks else None


def _period(pyramid: Pyramid, level: int, patch: Patch) -> float:
    """Near the ends of a level's range, periods read too close to its middle: ask the next one."""
    off = pyramid.level(DPI * patch.period / USUAL_PERIOD_PX) - level
    step = 2 if off > 0 else -min(level, 2)
    if abs(off) > 1:
        better = _largest(pyramid, level + step, limits.SURE_ODDS, patch.blocks / 2**step / 2)
        return (better or patch).period
    return patch.period


def choose(period: float, tag: float | None) -> tuple[float, DpiSource]:
    """The resolution that best explains a ridge period, in the caller's pixels."""

    def plausible(dpi: float) -> bool:
        narrowest, widest = limits.PLAUSIBLE_PERIOD_PX
        return narrowest <= period * DPI / dpi <= widest

    def misfit(dpi: float) -> float:
        return abs(math.log(period * DPI / dpi / USUAL_PERIOD_PX))

    if tag and plausible(tag) and (tag >= limits.TRUSTED_TAG_DPI or misfit(tag) < misfit(DPI)):
        return tag, "file"
    if plausible(DPI):
        return float(DPI), "default"
    return float(min(max(round(DPI * period / USUAL_PERIOD_PX, -1), MIN_DPI), MAX_DPI)), "ridges"
