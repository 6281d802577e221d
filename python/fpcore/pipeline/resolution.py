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
    pyramid: Pyramid, tag: float | None, coloured: bool, confirms: Callable[[Frame, complex], bool]
) -> tuple[float, DpiSource]:
    """The resolution across. `confirms` says whether a frame shows skin at a caller's position."""
    presumed: tuple[float, DpiSource] = float(DPI), "default"
    if tag and tag >= limits.TRUSTED_TAG_DPI and within_limit(*pyramid.frame(tag).working_size):
        presumed = tag, "file"
    doubtful = []
    for level in dict.fromkeys((round(pyramid.level(presumed[0])), *_LEVELS)):
        if patch := _largest(pyramid, level, limits.SURE_ODDS, limits.LEAST_BLOCKS):
            chosen = choose(_period(pyramid, level, patch, coloured), tag)
            if not _largest(pyramid, level, limits.PLAIN_ODDS, limits.PLAIN_BLOCKS):
                doubtful.append((patch, chosen))
            elif (
                chosen == presumed
                or _largest(pyramid, level, limits.CERTAIN_ODDS, limits.PLAIN_BLOCKS)
                or confirms(pyramid.frame(chosen[0]), patch.peak)
            ):
                return chosen
    doubtful.sort(key=lambda seen: -seen[0].blocks)
    for patch, chosen in doubtful[: limits.SECOND_LOOKS]:
        if chosen == presumed or confirms(pyramid.frame(chosen[0]), patch.peak):
            return chosen
    return presumed


def _largest(pyramid: Pyramid, level: int, odds: float, least_blocks: float) -> Patch | None:
    patches, _ = pyramid.patches(level, odds, odds)
    found = max(patches, key=lambda patch: patch.blocks, default=None)
    return found if found and found.blocks >= least_blocks else None


def _period(pyramid: Pyramid, level: int, patch: Patch, coloured: bool) -> float:
    """Near the end of a level's range, it sees a print's narrow ridges and the next its wide ones.

    A grey image may be a scan, so each level counts by the area that it sees. A camera has no usual
    resolution to favour, and its picture goes by the next level, whose range fits better.
    """
    off = pyramid.level(DPI * patch.period / USUAL_PERIOD_PX) - level
    step = 2 if off > 0 else -min(level, 2)
    own = patch.blocks / 2**step  # in the next level's blocks
    other = _largest(pyramid, level + step, limits.SURE_ODDS, own / 2) if abs(off) > 0.8 else None
    if other is None:
        return patch.period
    share = 1 if coloured else other.blocks / (other.blocks + own)
    return patch.period + share * (other.period - patch.period)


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
