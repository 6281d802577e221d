"""Steadies a labelled folder's points: by a trained model's views, and between impressions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np

from fpcore.inference.networks import Networks
from fpcore.pipeline import survey
from fpcore.pipeline.candidates import Candidate
from fpcore.pipeline.parts import Part, frame_of
from fpcore.training.labels.flow import Array, positions, sample, unit
from fpcore.training.labels.master import Mark, Master

Marks = tuple[Mark, ...]

# Quarter turns, and whether the view is mirrored.
_VIEWS = ((0, False), (1, True), (2, True), (3, False))
_SAME_PX, _SEEN_SCORE, _SURE_SCORE = 20, 0.5, 0.9
# Impressions are registered on the ridges this far around a point, which may have moved this far.
_TEMPLATE_PX, _SLACK_PX, _REGISTERED = 40, 12, 0.6
_TURNS = np.exp(1j * np.radians(np.arange(-12, 13, 3)))


def by_model(master: Master, networks: Networks) -> Marks:
    """Moves each point to the mean of the model's views. One that the model misses stays."""
    views = [_seen(master.grey, networks, *view) for view in _VIEWS] if master.marks else []
    return tuple(_steadied(mark, views) for mark in master.marks or ())


def unbiased(before: Sequence[Marks], after: Sequence[Marks], share: float) -> list[Marks]:
    """Labels moved by a share of the way, and on average not at all along a core's axis.

    A model draws cores towards the middle of the pattern, and would otherwise teach that on.
    """
    shifts = defaultdict(list)
    for old, new in zip(chain(*before), chain(*after), strict=True):
        shifts[old.role].append(((new.at - old.at) * old.direction.conjugate()).real)
    bias = {role: float(np.mean(own)) for role, own in shifts.items()}
    return [
        tuple(
            replace(new, at=old.at + share * (new.at - old.at - bias[old.role] * old.direction))
            for old, new in zip(*pair, strict=True)
        )
        for pair in zip(before, after, strict=True)
    ]


def _seen(grey: Array, networks: Networks, quarters: int, mirrored: bool) -> list[Candidate]:
    view = np.ascontiguousarray(np.rot90(grey[::-1] if mirrored else grey, quarters))
    before, after = (complex(image.shape[1] - 1, len(image) - 1) / 2 for image in (grey, view))

    def back(step: complex) -> complex:
        return complex(np.conj(step * 1j**quarters) if mirrored else step * 1j**quarters)

    found = survey.run(Part(view, frame_of(view, 500)), networks, _SEEN_SCORE).candidates
    return [c._replace(at=back(c.at - after) + before, direction=back(c.direction)) for c in found]


def _steadied(mark: Mark, views: Sequence[Sequence[Candidate]]) -> Mark:
    def same(one: Candidate) -> bool:
        opposed = mark.directions and (one.direction / mark.directions[0]).real < 0
        return one.kind == mark.kind and abs(one.at - mark.at) < _SAME_PX and not opposed

    seen = [one for view in views for one in list(filter(same, view))[:1]]
    if len(seen) < len(views) - 1:
        return mark
    at = complex(np.mean([one.at for one in seen]))
    heading = complex(unit(sum(one.direction for one in seen)))
    agreed = all(one.score > _SURE_SCORE and abs(one.at - at) < 4 for one in seen)
    directions = (heading,) if mark.kind == "core" else mark.directions
    return replace(mark, at=at, directions=directions, sure=mark.sure or agreed)


def between_impressions(masters: Sequence[Master]) -> list[Master]:
    """Gives each of one finger's impressions the mean of where they all put a point."""
    result = []
    for own in masters:
        marks = []
        for mark in own.marks or ():
            others = (carried(mark, own, other) for other in masters if other is not own)
            agreed = [mark.at, *(at for at in others if at is not None)]
            marks.append(replace(mark, at=complex(np.mean(agreed))))
        result.append(replace(own, marks=tuple(marks)))
    return result


def carried(mark: Mark, own: Master, other: Master) -> complex | None:
    """Where the other impression's label for the same point lies on this one's ridges."""
    twins = [m for m in other.marks or () if m.sure and (m.kind, m.role) == (mark.kind, mark.role)]
    if len(twins) != 1 or own.ridges is None or other.ridges is None or not mark.directions:
        return None
    turn = unit(np.prod(twins[0].directions) / np.prod(mark.directions))
    turn **= 1 / len(mark.directions)

    def around(ridges: Array, at: complex, reach: int, turned: complex) -> Array:
        offsets = positions(2 * reach + 1, 2 * reach + 1) - reach * (1 + 1j)
        return sample(ridges, at + offsets * turned)

    field = around(own.ridges, mark.at, _TEMPLATE_PX + _SLACK_PX, 1)
    templates = (around(other.ridges, twins[0].at, _TEMPLATE_PX, turn * more) for more in _TURNS)
    fits = np.array([cv2.matchTemplate(field, one, cv2.TM_CCOEFF_NORMED) for one in templates])
    _, y, x = np.unravel_index(fits.argmax(), fits.shape)
    return mark.at + complex(x - _SLACK_PX, y - _SLACK_PX) if fits.max() > _REGISTERED else None
