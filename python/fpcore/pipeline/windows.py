"""The windows that the backbone reads: boxes around whatever may be ridges."""

from __future__ import annotations

import math

from fpcore.pipeline.conventions import INPUT_MULTIPLE_PX
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.parameters import glance as limits
from fpcore.pipeline.pyramid import Pyramid

# Left, top, right and bottom.
Bounds = tuple[int, int, int, int]


def windows(pyramid: Pyramid, whole: Frame) -> list[Frame]:
    small = math.prod(whole.working_size) <= limits.ALWAYS_READ_PX
    if small or min(whole.dpi, whole.dpi_y) < limits.LEAST_DPI:
        return [whole]
    level = round(pyramid.level(whole.dpi))
    found = pyramid.patches(level, limits.DOUBTFUL_ODDS, limits.PROMISING_ODDS)
    boxes = [around(whole, *patch[:4], limits.MARGIN_PX) for patch in found]
    return [whole.showing(box) for box in merged(boxes)]


def around(
    whole: Frame, left: float, top: float, right: float, bottom: float, margin: int
) -> Bounds:
    """A window that holds a box in the caller's pixels and a margin in working ones.

    It lies on the backbone's coarsest grid, which therefore sees it as it would in the whole image.
    """
    (across, down), (width, height), step = whole.scale, whole.working_size, INPUT_MULTIPLE_PX
    return (
        max(math.floor((left / across - margin) / step) * step, 0),
        max(math.floor((top / down - margin) / step) * step, 0),
        min(math.ceil((right / across + margin) / step) * step, width),
        min(math.ceil((bottom / down + margin) / step) * step, height),
    )


def merged(boxes: list[Bounds]) -> list[Bounds]:
    """Boxes that overlap are replaced by one around them, until none does."""
    apart: list[Bounds] = []
    waiting = boxes[::-1]
    while waiting:
        left, top, right, bottom = box = waiting.pop()
        met = [b for b in apart if b[3] > top and b[1] < bottom and b[2] > left and b[0] < right]
        if met:
            apart = [other for other in apart if other not in met]
            lefts, tops, rights, bottoms = zip(box, *met, strict=True)
            waiting.append((min(lefts), min(tops), max(rights), max(bottoms)))
        else:
            apart.append(box)
    return apart
