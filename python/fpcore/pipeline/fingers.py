"""Finds the fingertips among ridges that span more than one, and cuts the regions to them."""

from __future__ import annotations

import cmath
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fpcore import kernels
from fpcore.inference.runtime import Head
from fpcore.pipeline import parameters
from fpcore.pipeline.conventions import LAYOUT_MULTIPLE, LAYOUT_STEP_PX, VIEW_PLANES
from fpcore.pipeline.coordinates import HALF, cell_count, from_cells, to_cells
from fpcore.pipeline.pieces import Fingertip, Ridged, Sampler
from fpcore.pipeline.regions import Labels

# The layout network answers once for each square of this side.
_VOTE_PX = 2 * LAYOUT_STEP_PX


def separate(ridged: Sequence[Ridged], layout: Head, always: bool = False) -> Sequence[Ridged]:
    """Unless `always`, ridges that one fingertip could have left stay as they are."""
    windows = [one.survey.frame.bounds for one in ridged]
    if not windows or not (always or _span(np.array(windows)) > parameters.ONE_FINGER_PX):
        return ridged
    ridged = [one for one in ridged if one.labels.any()]
    boxes = np.array([_box(one) for one in ridged])
    if not ridged or not (always or _span(boxes) > parameters.ONE_FINGER_PX):
        return ridged
    origin = complex(*boxes[:, :2].min(axis=0)) - _VOTE_PX * (1 + 1j)
    votes = layout(_canvas(ridged, boxes, origin)[None])["votes"][0]
    tips = fingertips(votes, origin)
    return [_cut(one, tips, votes[1], origin) for one in ridged]


def _span(boxes: NDArray[np.int_]) -> int:
    return int((boxes[:, 2:].max(axis=0) - boxes[:, :2].min(axis=0)).max())


def _box(one: Ridged) -> list[int]:
    """Of its regions, on the whole 500 dpi image."""
    columns, rows = (np.flatnonzero(one.labels.any(axis=axis)) for axis in (0, 1))
    cells = np.array([columns[0] + 1j * rows[0] - HALF, columns[-1] + 1j * rows[-1] + HALF])
    return [round(v) for v in (from_cells(cells) + HALF + one.survey.frame.origin).view(float)]


def _canvas(
    ridged: Sequence[Ridged], boxes: NDArray[np.int_], origin: complex
) -> NDArray[np.float32]:
    """All the parts on one lattice, whose first square has its corner at `origin`."""
    step, boxes = LAYOUT_STEP_PX, boxes - np.array([origin.real, origin.imag] * 2, int)
    columns, rows = (cell_count(n + _VOTE_PX, step * LAYOUT_MULTIPLE) for n in boxes[:, 2:].max(0))
    canvas = np.zeros((VIEW_PLANES, rows * LAYOUT_MULTIPLE, columns * LAYOUT_MULTIPLE), np.float32)
    for (survey, labels, _), box in zip(ridged, boxes.tolist(), strict=True):
        left, top = (n // step for n in box[:2])
        right, bottom = (cell_count(n, step) for n in box[2:])
        middle = (
            origin + complex(left + right, top + bottom) / 2 * step - HALF - survey.frame.origin
        )
        sampler = Sampler(survey.planes, labels, 0, survey.candidates)
        canvas[:, top:bottom, left:right] += sampler.view(middle, step, bottom - top, right - left)
    return canvas


def fingertips(votes: NDArray[np.float32], origin: complex) -> list[Fingertip]:
    """`votes` are planes: the chances of fingertip and of joint, and then four pairs.

    Those are the way to the box's middle, its doubled direction, the way down, and its size.
    """
    rows, columns = np.nonzero(votes[0] > 0.3)
    chance, planes = votes[0, rows, columns].astype(float), votes[2:, rows, columns]
    said, found = planes[::2] + 1j * planes[1::2].astype(float), []
    at = from_cells(columns + 1j * rows, _VOTE_PX) + origin
    said[0] += at
    middles = said[0]
    left = np.ones(len(at), bool)
    for best in np.argsort(np.abs(middles - at) - 8 * _VOTE_PX * chance).tolist():
        if not left[best]:
            continue
        apart = np.abs(middles - middles[best]) / parameters.SAME_FINGER_PX
        own = np.flatnonzero(left & (apart < 1))
        left &= apart >= 1.5
        if chance[own].sum() >= parameters.LEAST_FINGER_VOTES:
            middle, axis, way, size = (said[:, own] @ chance[own] / chance[own].sum()).tolist()
            down = cmath.rect(1, cmath.phase(axis) / 2)
            down, half = down if (way / down).real >= 0 else -down, size.real / 2
            sure = float(chance[own] @ chance[own] / chance[own].sum())
            found.append(
                Fingertip(middle - half * down, middle + half * down, size.imag, down, sure)
            )
    return found


def _cut(
    one: Ridged, tips: Sequence[Fingertip], joints: NDArray[np.float32], origin: complex
) -> Ridged:
    """Each fingertip takes the ridges in and around its box. What is left over is numbered last."""
    ridges, shift = one.labels > 0, one.survey.frame.origin
    nearest, owners = np.full(ridges.shape, np.inf, np.float32), np.zeros(ridges.shape, np.int32)
    past_crease, windows = np.zeros(ridges.shape, bool), []
    for number, tip in enumerate(tips, 1):
        windows.append(window := _window(tip, shift, ridges.shape))
        along, across = _in_box(tip, shift, window)
        reach = np.maximum(np.abs(along), np.abs(across))
        wins = (reach < np.minimum(nearest[window], parameters.FINGER_REACH_SHARE)) & ridges[window]
        np.copyto(nearest[window], reach, where=wins)
        np.copyto(owners[window], number, where=wins)
        np.copyto(past_crease[window], along > 1, where=wins)
    spare = ridges & (past_crease | (owners == 0))
    owners[kernels.label_regions(spare, smallest_area=parameters.SMALLEST_JOINT_CELLS) > 0] = 0

    labels: Labels = np.zeros(ridges.shape, np.int32)
    parts: dict[int, Fingertip | None] = {}
    for number, (tip, window) in enumerate(zip(tips, windows, strict=True), 1):
        own = owners[window] == number
        if np.count_nonzero(own) >= parameters.SMALLEST_REGION_CELLS:
            free = (labels[window] == 0) & (own | ~ridges[window])
            joined = kernels.label_regions(own, parameters.FINGER_JOIN_CELLS) > 0
            parts[len(parts) + 1] = tip
            labels[window][kernels.label_regions(joined & free) == 1] = len(parts)
    taken = len(parts)
    rest = kernels.label_regions(ridges & (labels == 0), 0, 0, parameters.SMALLEST_REGION_CELLS)
    rows, columns = (np.arange(0, n, 2) for n in ridges.shape)
    at = (
        to_cells(from_cells(v) + shift - origin, _VOTE_PX) + HALF for v in (columns + 0j, 1j * rows)
    )
    x, y = (part(v).astype(int) for part, v in zip((np.real, np.imag), at, strict=True))
    joint = joints.take(y, 0, mode="clip").take(x, 1, mode="clip")
    sums = kernels.region_sums(rest[::2, ::2], joint, int(rest.max())).tolist()
    parts |= {taken + n: None for n, (cells, total) in enumerate(sums, 1) if total > cells / 2}
    np.add(rest, taken, out=labels, where=rest > 0)
    return Ridged(one.survey, labels, parts)


def _window(tip: Fingertip, shift: complex, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of a part's cells that a fingertip can reach."""
    reach = [(at - tip.middle) * parameters.FINGER_REACH_SHARE + tip.middle for at in tip.corners]
    cells = to_cells(np.array(reach) - shift)
    rows, columns = (
        slice(*np.clip([v.min(), v.max() + 1], 0, n).astype(int).tolist())
        for v, n in zip((cells.imag, cells.real), shape, strict=True)
    )
    return rows, columns


def _in_box(
    tip: Fingertip, shift: complex, window: tuple[slice, slice]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each cell's place along the finger and across it, where the box spans -1 to 1."""
    rows, columns = (np.arange(span.start, span.stop) for span in window)
    away = [from_cells(v) + shift - tip.middle for v in (columns + 0j, 1j * rows)]
    x, y = (
        (away[0].real / tip.down).astype("F"),
        (1j * away[1].imag / tip.down).astype("F")[:, None],
    )
    return (x.real + y.real) * (2 / tip.length), (x.imag + y.imag) * (2 / tip.width)
