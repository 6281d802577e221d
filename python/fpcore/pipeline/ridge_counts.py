"""Counts the ridges that a straight line from a core to a delta crosses."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from fpcore.pipeline import parameters
from fpcore.pipeline.conventions import CELL_PX
from fpcore.pipeline.coordinates import to_cells
from fpcore.pipeline.survey import Survey

_STEP_PX, _MARGIN_PX = 0.5, 40


def between(survey: Survey, core: complex, delta: complex) -> int:
    """Dark ridges with a valley on either side. Those that hold the two points do not count."""
    steps = max(round(abs(delta - core) / _STEP_PX), 2)
    line = np.linspace(core, delta, steps + 1)
    cos, sin, period, quality = _read(survey.planes[1:], to_cells(line))
    along = np.exp(0.5j * np.arctan2(sin, cos))
    # How many periods the flow expects the line to have crossed.
    phase = np.cumsum(np.abs(((delta - core) / steps / along).imag) / np.maximum(period, 4))

    left, top = (max(int(v.min()) - _MARGIN_PX, 0) for v in (line.real, line.imag))
    right, bottom = (max(int(v.max()), 0) + _MARGIN_PX for v in (line.real, line.imag))
    crop = survey.grey[top:bottom, left:right]
    blur = ImageFilter.BoxBlur(parameters.COUNT_LIGHT_PX / CELL_PX)
    light, line = (
        np.asarray(Image.fromarray(crop).reduce(CELL_PX).filter(blur)),
        line - complex(left, top),
    )
    # Clear ridges are read as they are. Poor ones are averaged along the flow, and must swing more.
    doubt = np.clip(1 - quality / parameters.CLEAR_QUALITY, 0, 1)
    aside = np.linspace(-1, 1, 7)[:, None] * parameters.COUNT_ALONG_PX * doubt * along
    profile = _read(light, to_cells(line)) - _read(crop, line + aside).mean(axis=0)

    least = parameters.COUNT_SWING_SHARE * doubt * np.abs(profile).mean()
    clear = np.flatnonzero(np.abs(profile) > least)
    if not len(clear):
        return max(round(float(phase[-1])) - 1, 0)
    runs = np.split(clear, np.flatnonzero(np.diff(profile[clear] > 0)) + 1)
    crests = [phase[run].mean() for run in runs[1:-1] if profile[run[0]] > 0]
    # In a smudge or a crease, the flow and the period tell how many ridges are hidden.
    gaps = np.diff([0, *crests, phase[-1]])
    poor = np.isin(np.arange(len(gaps)), np.searchsorted(crests, phase[doubt > 0]))
    hidden = np.rint(gaps[poor & (gaps > parameters.MISSED_RIDGE_PERIODS)] - 1).sum()
    doubled = np.count_nonzero(gaps[1:-1] < parameters.SAME_RIDGE_PERIODS * doubt.mean())
    # The poorer the ridges, the more the count leans on what the flow expects.
    lean = min(parameters.COUNT_LEAN_SHARE * float(doubt.mean()), 1)
    counted, expected = len(crests) + int(hidden - doubled), max(float(phase[-1]) - 0.5, 0)
    return round(counted + lean * (expected - counted))


def _read(planes: NDArray[Any], at: NDArray[Any]) -> NDArray[Any]:
    """Bilinear readings of the last two axes, whose edges repeat."""
    rows, columns = planes.shape[-2:]
    (down, top), (across, left) = (
        np.modf(at.imag.clip(0, rows - 1)),
        np.modf(at.real.clip(0, columns - 1)),
    )
    y, x = top.astype(int), left.astype(int)
    below, beside = np.minimum(y + 1, rows - 1), np.minimum(x + 1, columns - 1)
    upper, lower = (
        planes[..., row, x] * (1 - across) + planes[..., row, beside] * across for row in (y, below)
    )
    return np.asarray(upper + (lower - upper) * down)
