"""An image's resolution, from its tag and the distance between its ridges."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from fpcore.pipeline.conventions import DPI, USUAL_PERIOD_PX
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.parameters import glance as limits
from fpcore.pipeline.pyramid import Patch, Pyramid
from fpcore.reading.scan import MAX_DPI, MIN_DPI, within_limit
from fpcore.results import DpiSource

# About 500, 1000, 2000 and 250 dpi. The last costs three times as much as the others together.
_LEVELS = (2, 4, 6, 0)


class _Sighting(NamedTuple):
    """A level's largest patch, its area in blocks of level 0, and the resolution it speaks for."""

    patch: Patch
    area: int
    choice: tuple[float, DpiSource]


def settle(
    pyramid: Pyramid, tag: float | None, coloured: bool, skin_at: Callable[[Frame, complex], float]
) -> tuple[float, DpiSource]:
    """The resolution across. `skin_at` asks the backbone about a caller's position."""
    presumed: tuple[float, DpiSource] = float(DPI), "default"
    if tag and tag >= limits.TRUSTED_TAG_DPI and within_limit(*pyramid.frame(tag).working_size):
        presumed = tag, "file"
    doubtful: list[_Sighting] = []

    def accepted(seen: _Sighting, certain: bool = False) -> bool:
        def skin(one: _Sighting) -> float:
            return skin_at(pyramid.frame(one.choice[0]), one.patch.peak)

        if seen.choice == presumed:
            return True
        # A print's pores and ridge edges can look like finer ridges, and more plainly than its own.
        rivals = (one for one in doubtful if one.choice == presumed and 2 * one.area >= seen.area)
        if any(skin(rival) >= limits.RIVAL_AREA for rival in rivals):
            return False
        return certain or skin(seen) >= limits.SECOND_LOOK_AREA

    for level in dict.fromkeys((round(pyramid.level(presumed[0])), *_LEVELS)):
        if patch := _largest(pyramid, level, limits.SURE_ODDS, limits.LEAST_BLOCKS):
            choice = choose(_period(pyramid, level, patch, coloured), tag)
            seen = _Sighting(patch, patch.blocks * 2**level, choice)
            if not _largest(pyramid, level, limits.PLAIN_ODDS, limits.PLAIN_BLOCKS):
                doubtful.append(seen)
            elif choice == presumed or accepted(
                seen, bool(_largest(pyramid, level, limits.CERTAIN_ODDS, limits.PLAIN_BLOCKS))
            ):
                return choice
    best = sorted(doubtful, key=lambda seen: -seen.patch.blocks)[: limits.SECOND_LOOKS]
    return next((seen.choice for seen in best if accepted(seen)), presumed)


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
