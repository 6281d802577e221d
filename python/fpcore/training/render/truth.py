"""The labels of a rendered picture. Only what stayed visible counts as ridge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from fpcore.pipeline.conventions import CELL_PX
from fpcore.training.labels.flow import Array, positions, smooth
from fpcore.training.labels.master import Mark
from fpcore.training.render.deposit import Deposit
from fpcore.training.render.pose import Posed

# Correlation between the picture and the clean ridges: seen above the first, lost below the second.
_SEEN, _LOST = 0.31, 0.19
# And the correlation at which quality reaches 1.
_PERFECT = 0.76
# At a scene, ridges count in full if they swing by this share of the light around them.
_BOLD_SHARE = 0.09
# Added to the picture's energy, so that ridges of a grey level or two count for less.
_FAINT = 0.25
# How much must show around a cell for it to be in doubt, to count if it shows too, and to count
# though it is hidden.
_BESIDE, _OUTLINED, _ENCLOSED = 0.28, 0.4, 0.45
# And for the flow to be inferred, and for a point to be placed.
_INFERABLE, _PLACEABLE = 0.27, 0.22
_AROUND_A_POINT_PX = 32
# The rest of a touch belongs to its print if this share of it shows nearby, and it left this much
# of a mark: on a sensor or a card, and at a scene.
_WHOLE = {False: (0.25, 0.05), True: (0.45, 0.25)}
# A gap this wide, in cells, such as a marker stroke, still belongs to the ridge area.
_BRIDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
_SPECK = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass
class Truth:
    """By cell. `area` is 1, 0 or NaN for unknown.

    `judged` is where the absence of a mark means that there is no point, and `traced` is where
    `flow`, `period` and `quality` hold.
    """

    area: Array
    judged: Array
    traced: Array
    flow: Array
    period: Array
    quality: Array
    marks: list[Mark] = field(default_factory=list)

    @classmethod
    def empty(cls, height: int, width: int) -> Truth:
        cells = (height // CELL_PX, width // CELL_PX)
        return cls(
            area=np.zeros(cells, np.float32),
            judged=np.ones(cells, bool),
            traced=np.zeros(cells, bool),
            flow=np.zeros(cells, np.complex64),
            period=np.ones(cells, np.float32),
            quality=np.zeros(cells, np.float32),
        )

    @classmethod
    def unknown(cls, height: int, width: int) -> Truth:
        truth = cls.empty(height, width)
        truth.area[:], truth.judged[:] = np.nan, False
        return truth


def by_cell(image: Array) -> Array:
    return np.asarray(
        cv2.resize(image, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)
    )


def _at(cells: Array, at: complex) -> float:
    row, column = (
        min(max(int(v // CELL_PX), 0), n - 1)
        for v, n in zip((at.imag, at.real), cells.shape, strict=True)
    )
    return float(cells[row, column])


def _inside(at: complex, cells: Array, margin: float) -> bool:
    height, width = (n * CELL_PX - 1 for n in cells.shape)
    return margin <= at.real <= width - margin and margin <= at.imag <= height - margin


def _closed(cells: Array) -> Array:
    joined = cv2.morphologyEx(cells.astype(np.uint8), cv2.MORPH_OPEN, _SPECK)
    return np.asarray(cv2.morphologyEx(joined, cv2.MORPH_CLOSE, _BRIDGE) > 0)


def _shown(clarity: Array, touch: Array) -> tuple[Array, Array, Array]:
    """Where ridges are seen, where they may be, and how much of either lies around each cell."""
    seen = _closed((clarity > _SEEN) & (touch > 0.3)) & (touch > 0.45)
    maybe = _closed((clarity > _LOST) & (touch > 0.25)) | seen
    return seen, maybe, smooth((seen + 1.0 * maybe) / 2, 7)


def _boldness(grey: Array, laid: Deposit) -> Array:
    """An examiner outlines the dark mark that a finger left, and not every trace of a ridge."""
    levels = grey.astype(np.float32)
    light = cv2.blur(levels, (15, 15))
    swing = 2 * np.abs(smooth(by_cell((levels - light) * laid.ridges), 3))
    contrast = np.clip(swing / (by_cell(light) + 20) / _BOLD_SHARE, 0.42, 1.15)
    return np.asarray(contrast * (0.65 + 0.9 * smooth(by_cell(laid.coverage), 3)))


def _share(shown: Array, touched: Array) -> Array:
    """Of the touch within some 50 px of each of its cells."""
    return np.asarray(smooth(shown & touched, 13) / (smooth(touched, 13) + 0.05) * touched)


def observe(
    grey: Array, normalised: Array, prints: Sequence[tuple[Posed, Deposit]], at_a_scene: bool
) -> Truth:
    truth = Truth.empty(*normalised.shape)
    energy = smooth(by_cell(normalised**2), 2) + _FAINT
    touches = [by_cell(laid.touch) for _, laid in prints]
    overlap = np.sum([touch > 0.3 for touch in touches], axis=0) > 1
    for (posed, laid), touch in zip(prints, touches, strict=True):
        assert posed.flow is not None and posed.period is not None
        clarity = np.abs(smooth(by_cell(normalised * laid.ridges), 2)) / np.sqrt(energy / 2)
        quality = np.clip((clarity - _LOST) / (_PERFECT - _LOST), 0, 1)
        # Faint ridges count for more on a sensor or a card than on the bare ground of a scene.
        seen, maybe, around = outline = _shown(clarity * (1.1 if at_a_scene else 1.4), touch)
        if at_a_scene:
            outline = _shown(clarity * _boldness(grey, laid), touch)
        # Flow and points can be inferred under a blot, if enough around it shows. An examiner
        # outlines such a blot with its print, and leaves out a scrap that stands alone.
        (clear, likely, support), near = outline, smooth(touch, 2)
        truth.area[(clear | ((support > _BESIDE) & (touch > 0.35))) & (truth.area == 0)] = np.nan
        truth.area[(support > np.where(likely, _OUTLINED, _ENCLOSED)) & (touch > 0.45)] = 1
        # A smudged or worn part of a print is still that print, and its flow goes on through it.
        (least_share, least_ink), share = _WHOLE[at_a_scene], _share(clear, touch > 0.45)
        ink, whole = smooth(by_cell(laid.coverage), 3) / least_ink, share > least_share
        truth.area[(share > 0.7 * least_share) & (ink > 0.7) & (truth.area == 0)] = np.nan
        truth.area[whole & (ink > 1)] = 1
        around[_share(seen, touch > 0.45) > least_share if at_a_scene else whole] = 1
        alone = (maybe | (around > _INFERABLE)) & (touch > 0.4) & ~overlap
        truth.traced |= alone
        truth.flow[alone], truth.period[alone] = posed.flow[alone], posed.period[alone]
        truth.quality[alone] = quality[alone]
        for mark in posed.marks:
            if (
                _inside(mark.at, seen, -2)
                and _at(near, mark.at) > 0.35
                and _at(around, mark.at) > 0.04
            ):
                sure = _at(around, mark.at) > _PLACEABLE and _at(near, mark.at) > 0.55
                sure = sure and _inside(mark.at, seen, 2) and not _at(overlap, mark.at)
                truth.marks.append(replace(mark, sure=mark.sure and sure))
                if sure:  # a point that can be placed lies on the print
                    close = (
                        np.abs(positions(len(grey), grey.shape[1], CELL_PX) - mark.at)
                        < _AROUND_A_POINT_PX
                    )
                    truth.area[close & (touch > 0.45)] = 1
    return truth


def transcribe(posed: Posed) -> Truth:
    """The labels of an image that was only moved, not rendered."""
    master = posed.master
    truth = Truth.empty(posed.source.shape[0], posed.source.shape[1])
    truth.area[:] = np.nan
    if master.area is not None:
        area = by_cell(posed.pixels(master.area, 128))
        truth.area[area > 200], truth.area[area < 55] = 1, 0
    if master.marks is None:
        truth.judged = truth.area == 0
    truth.marks = [
        replace(mark, sure=mark.sure and _inside(mark.at, truth.area, 0))
        for mark in posed.marks
        if _inside(mark.at, truth.area, -10)
    ]
    return truth
