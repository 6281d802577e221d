"""Rendered pictures and their labels as tensors."""

from __future__ import annotations

from typing import Any

import numpy as np
from torch import Tensor
from torch.utils.data import Dataset, default_collate

from fpcore._core import stages
from fpcore.pipeline.conventions import (
    CELL_PX,
    INPUT_MULTIPLE_PX,
    INPUT_STEP,
    ROLES,
    USUAL_PERIOD_PX,
)
from fpcore.pipeline.coordinates import cell_count
from fpcore.training.labels.flow import Array, as_pairs, positions
from fpcore.training.labels.master import Mark
from fpcore.training.network.compact import PERIOD_UNIT_PX
from fpcore.training.render.pose import Posed
from fpcore.training.render.renderer import Picture, Renderer
from fpcore.training.render.truth import Truth

Batch = dict[str, Tensor]

# (side in pixels, pictures), in turn. Small pictures hold more points for their cost; large ones
# show the deep layers what a whole print looks like. Pictures come in pairs that show one finger.
SHAPES = ((192, 16), (256, 10), (384, 4), (192, 16), (256, 10), (128, 24), (320, 6))
MAX_MARKS = 8
# A mark in doubt silences the loss this far around it.
DOUBT_PX = 18
_HEAT_PX, _OFFSET_PX = 4.5, 12.0
# The flow counts for more this near a point, where it decides the position.
_FOCUS_PX = 14.0


class Batches(Dataset[Batch]):
    """Batch number n is the same in every run with the same arguments.

    `size` multiplies the pictures in a batch. Each of `workers` gets a series of pictures to
    itself, because neighbours in a series share the backdrops that the renderer keeps.
    Pictures of synthetic prints and of no print come without labels unless they are to `teach`.
    """

    def __init__(
        self, renderer: Renderer, size: int = 1, workers: int = 1, teach: bool = True
    ) -> None:
        self._renderer, self._size, self._series = renderer, size, max(workers, 1)
        self._teach = teach

    def __getitem__(self, step: int) -> Batch:
        side, count = SHAPES[step % len(SHAPES)]
        rng, most = np.random.default_rng(step), max(count for _, count in SHAPES)
        turn, series = divmod(step, self._series)
        first, examples = (series << 40) + turn * most * self._size, []
        for number in range(first, first + count * self._size):
            # Real images rarely fill the padded input.
            short = (
                rng.integers(0, INPUT_MULTIPLE_PX // CELL_PX, 2) * CELL_PX * (rng.random() < 0.4)
            )
            shape = (side - int(short[0]), side - int(short[1]))
            picture = self._renderer(number, shape, finger=number // 2)
            if not (self._teach or any(not one.master.synthetic for one in picture.prints)):
                picture = picture._replace(truth=Truth.unknown(*shape))
            examples.append(example(picture, side))
        batch: Batch = default_collate(examples)
        # Half precision halves what passes between processes. Only positions need more.
        return {
            name: values.half() if values.is_floating_point() and name != "mark_at" else values
            for name, values in batch.items()
        }


def example(picture: Picture, side: int) -> dict[str, Array]:
    truth, at = picture.truth, positions(side, side, CELL_PX)

    def padded(values: Array, fill: Any = 0, length: int = side // CELL_PX) -> Array:
        whole = np.full((length, length), fill, values.dtype)
        whole[: values.shape[0], : values.shape[1]] = values
        return whole

    marks = truth.marks[:MAX_MARKS]
    heat, judged = np.zeros((2, *at.shape), np.float32), padded(truth.judged, truth.judged.any())
    offset = np.full(at.shape, _OFFSET_PX, np.complex64)
    focus = np.ones(at.shape, np.float32)
    for mark in marks:
        towards = mark.at - at
        apart = np.abs(towards)
        if mark.sure:
            plane = heat[int(mark.kind == "delta")]
            np.maximum(plane, np.exp(-0.5 * (apart / _HEAT_PX) ** 2), out=plane)
            np.copyto(offset, towards, where=apart < np.abs(offset))
            focus += 4 * np.exp(-0.5 * (apart / _FOCUS_PX) ** 2)
        else:
            judged &= apart > DOUBT_PX
    return {
        "image": padded(picture.normalised, length=side)[None],
        "tone": np.stack([padded(plane) for plane in tone(picture.grey)]),
        "heat": heat,
        "judged": judged,
        "offset": as_pairs(offset).transpose(2, 0, 1),
        "offset_weight": heat.max(axis=0) * (np.abs(offset) < _OFFSET_PX),
        "area": padded(truth.area),
        "traced": padded(truth.traced),
        "focus": focus,
        "flow": as_pairs(padded(truth.flow)).transpose(2, 0, 1),
        "period": (padded(truth.period) - USUAL_PERIOD_PX) / PERIOD_UNIT_PX,
        "quality": padded(truth.quality),
        **_mark_table(marks, picture.prints[0] if picture.prints else None),
    }


def tone(grey: Array) -> Array:
    """Brightness and contrast by cell, as the backbone gets them at run time."""
    groups = stages.stem_input(grey, 2 * CELL_PX)[::2, :, -4:]
    planes = np.stack([groups[..., :2], groups[..., 2:]]).reshape(2, len(groups), -1)
    rows, columns = map(cell_count, grey.shape)
    return np.asarray((planes[:, :rows, :columns] - np.float32(128)) * INPUT_STEP)


def _mark_table(marks: list[Mark], main: Posed | None) -> dict[str, Array]:
    """Unused rows lie far outside the picture. Unknown directions are zero and roles -1.

    The main print's marks have their number on the finger, from 1, and axes: its own x and y.
    """
    numbers = {mark.at: n for n, mark in enumerate(main.marks if main else (), 1)}
    number, axes = np.zeros(MAX_MARKS, int), np.zeros((MAX_MARKS, 2), complex)
    at, direction = np.full(MAX_MARKS, -1e4, complex), np.zeros(MAX_MARKS, complex)
    arms, role = np.zeros((MAX_MARKS, 2), complex), np.full(MAX_MARKS, -1)
    sure, is_core = np.zeros(MAX_MARKS, bool), np.zeros(MAX_MARKS, bool)
    for i, mark in enumerate(marks):
        at[i], sure[i], is_core[i] = mark.at, mark.sure, mark.kind == "core"
        role[i] = ROLES.index(mark.role) if mark.role else -1
        if main and mark.at in numbers:
            number[i], axes[i] = numbers[mark.at], main.pose.gradients(mark.at)
        if len(mark.directions) == 1:
            direction[i] = mark.directions[0]
        elif mark.directions:  # their sum and product name three arms in no order
            arms[i] = np.sum(mark.directions), np.prod(mark.directions)
    return {
        "mark_at": as_pairs(at),
        "mark_sure": sure,
        "mark_number": number,
        "mark_is_core": is_core,
        "mark_role": role,
        "mark_direction": as_pairs(direction),
        "mark_axes": as_pairs(axes).reshape(MAX_MARKS, 4),
        "mark_arms": as_pairs(arms).reshape(MAX_MARKS, 4),
    }
