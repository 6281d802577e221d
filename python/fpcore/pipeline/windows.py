"""The windows that the backbone reads: boxes around whatever may be ridges."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fpcore.pipeline.conventions import INPUT_MULTIPLE_PX
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.parameters import glance as limits
from fpcore.pipeline.parts import HIDDEN_PX, SharedFrame
from fpcore.pipeline.pyramid import Pyramid

# Left, top, right and bottom.
Bounds = tuple[int, int, int, int]


def windows(pyramid: Pyramid, whole: Frame) -> list[Frame]:
    small = math.prod(whole.working_size) <= limits.ALWAYS_READ_PX
    if small or min(whole.dpi, whole.dpi_y) < limits.LEAST_DPI:
        return [whole]
    level = round(pyramid.level(whole.dpi))
    found, labels = pyramid.patches(level, limits.DOUBTFUL_ODDS, limits.PROMISING_ODDS)
    groups = grouped([around(whole, patch.box, limits.MARGIN_PX) for patch in found])
    if len(groups) == 1:
        return [whole.showing(groups[0][0])]
    owners = np.zeros(len(found) + 1, np.int32)
    for number, (_, members) in enumerate(groups, 1):
        owners[1:][members] = number
    owners, block = owners[labels], pyramid.block(level)
    return [_own(whole.showing(box), n, owners, block) for n, (box, _) in enumerate(groups, 1)]


def around(whole: Frame, box: Sequence[float], margin: int) -> Bounds:
    """A window that holds a box in the caller's pixels and a margin in working ones.

    It lies on the backbone's coarsest grid, which therefore sees it as it would in the whole image.
    """
    (across, down), (width, height), step = whole.scale, whole.working_size, INPUT_MULTIPLE_PX
    left, top, right, bottom = box
    return (
        max(math.floor((left / across - margin) / step) * step, 0),
        max(math.floor((top / down - margin) / step) * step, 0),
        min(math.ceil((right / across + margin) / step) * step, width),
        min(math.ceil((bottom / down + margin) / step) * step, height),
    )


def grouped(boxes: list[Bounds]) -> list[tuple[Bounds, list[int]]]:
    """Joins boxes that are better read together. Gives each joint box with its members' indices."""
    if len(boxes) < 2:
        return [(box, [0]) for box in boxes]
    groups: list[tuple[Bounds, list[int]]] = []
    placed = np.empty((4, len(boxes)), np.int64)
    for index, box in sorted(enumerate(boxes), key=lambda pair: -_area(pair[1])):
        members = [index]
        while (partner := _partner(box, placed[:, : len(groups)], groups)) is not None:
            other, theirs = groups[partner]
            box, members = _union(box, other), theirs + members
            groups[partner], placed[:, partner] = groups[-1], groups[-1][0]
            groups.pop()
        placed[:, len(groups)] = box
        groups.append((box, members))
    return groups


def _partner(
    box: Bounds, placed: NDArray[np.int64], groups: list[tuple[Bounds, list[int]]]
) -> int | None:
    """Of the groups that a box overlaps or touches, the one that it gains most by joining."""
    lefts, tops, rights, bottoms = placed
    meeting = (lefts <= box[2]) & (tops <= box[3]) & (rights >= box[0]) & (bottoms >= box[1])
    choices = []
    for index in meeting.nonzero()[0].tolist():
        other = groups[index][0]
        joint = _area(_union(box, other))
        waste = joint - _area(box) - _area(other)
        if waste <= limits.WINDOW_COST_PX or joint <= limits.ONE_PRINT_PX:
            choices.append((waste, index))
    return min(choices)[1] if choices else None


def _area(box: Bounds) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def _union(a: Bounds, b: Bounds) -> Bounds:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _own(frame: Frame, number: int, owners: NDArray[np.int32], block: tuple[float, float]) -> Frame:
    """The frame, with whatever blocks in it have another owner marked as hidden."""
    for axis in (0, 1):
        start, stop = frame.bounds[axis::2]
        middles = np.arange(start, stop, HIDDEN_PX) + HIDDEN_PX / 2
        blocks = (middles * (frame.scale[axis] / block[axis])).astype(int)
        owners = owners.take(blocks, 1 - axis, mode="clip")
    own = owners == number
    foreign = (owners > 0) & ~own
    if not (foreign.any() and own.any()):
        return frame
    hidden = _grown(foreign, limits.BLANKED_BLOCKS) & ~_grown(own, limits.KEPT_BLOCKS)
    return SharedFrame(
        frame.width, frame.height, frame.dpi, frame.dpi_y, frame.window, hidden=hidden
    )


def _grown(mask: NDArray[np.bool_], steps: int) -> NDArray[np.bool_]:
    mask = mask.copy()
    for view in (mask, mask.T) * steps:
        view[1:] |= view[:-1]
        view[:-1] |= view[1:]
    return mask
