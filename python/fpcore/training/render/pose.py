"""Places a master in a picture: turned, mirrored, scaled, and stretched as skin is."""

from __future__ import annotations

import math
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from fpcore.pipeline.conventions import CELL_PX, Role
from fpcore.training.labels.flow import Array, as_complex, as_pairs, positions, sample, unit
from fpcore.training.labels.master import Mark, Master
from fpcore.training.render.noise import Shape

_MIRRORED_ROLE: dict[Role | None, Role | None] = {"left": "right", "right": "left"}


class Pose:
    """A smooth map from the picture's pixels to the master's, which takes `spot` to `anchor`.

    One that is `reshaping` keeps a print upright, and strains it into another finger's shape.
    With a `turn`, in radians, it is not mirrored either.
    """

    def __init__(
        self,
        spot: complex,
        anchor: complex,
        scale: float,
        rng: Generator,
        reshaping: bool = False,
        turn: float | None = None,
    ) -> None:
        self.mirrored = bool(rng.random() < 0.5) and turn is None
        # Any rotation must work, but most prints arrive roughly upright.
        drawn = rng.normal(0, 0.3) if rng.random() < 0.3 else rng.uniform(-np.pi, np.pi)
        turn = drawn if turn is None else turn
        self._turn = complex(1 if reshaping else np.exp(1j * turn)) / scale
        strain = 0.1 if reshaping else 0.03 if rng.random() < 0.5 else 0.08
        self._shear = complex(*rng.normal(0, strain, 2).clip(-0.18, 0.18))
        self.spot, self._anchor = spot, anchor
        waves = np.exp(2j * np.pi * rng.random(3)) * 2 * np.pi / rng.uniform(130, 450, 3) / scale
        slopes = (rng.normal(size=3) + 1j * rng.normal(size=3)) * rng.uniform(0, 0.05)
        slopes *= 2 if reshaping else 1
        phases = rng.uniform(0, 2 * np.pi, 3)
        self._ripples = list(
            zip(waves.tolist(), (slopes / abs(waves)).tolist(), phases.tolist(), strict=True)
        )

    def onto(self, origin: complex) -> Pose:
        """The same map, for a second master whose first pixel lies at `origin` in the first."""
        other = copy(self)
        other._anchor -= origin
        return other

    def heading(self, direction: complex) -> complex:
        """A direction of the master's in the picture, leaving the strain aside."""
        return complex(unit(self._flip(direction) / self._turn))

    def gradients(self, at: complex) -> tuple[complex, complex]:
        """Of the master's x and of its y at a spot in the picture, with the scale taken out."""
        across, down = (
            (self.to_master(at + step) - self.to_master(at - step)) / (2 * abs(self._turn))
            for step in (1, 1j)
        )
        return complex(across.real, down.real), complex(across.imag, down.imag)

    def _bend(self, z: Any) -> Any:
        bend = self._shear * z.conjugate()
        for wave, height, phase in self._ripples:
            bend = bend + height * (np.sin((z * wave).real + phase) - math.sin(phase))
        return bend

    def _flip(self, z: Any) -> Any:
        return -z.conjugate() if self.mirrored else z

    def to_master(self, at: Any) -> Any:
        z = at - self.spot
        return self._anchor + self._flip((z + self._bend(z)) * self._turn)

    def to_picture(self, at: Any) -> Any:
        z = straight = self._flip(at - self._anchor) / self._turn
        for _ in range(6):
            z = straight - self._bend(z)
        return z + self.spot


@dataclass(frozen=True)
class Posed:
    """A master and its labels in the picture's frame. `flow` and `period` are by cell."""

    master: Master
    pose: Pose
    source: Array
    marks: tuple[Mark, ...]
    flow: Array | None = None
    period: Array | None = None

    def pixels(self, image: Array, outside: float) -> Array:
        """One of the master's full-size images, as float."""
        read = cv2.remap(image, self.source, None, cv2.INTER_LINEAR, borderValue=outside)
        return np.asarray(read, np.float32)


def place(master: Master, pose: Pose, shape: Shape) -> Posed:
    # One more cell all round, so that enlarging and differencing are exact at the edges too.
    centres = positions(shape[0] + 2 * CELL_PX, shape[1] + 2 * CELL_PX, CELL_PX) - CELL_PX * (
        1 + 1j
    )
    cells = pose.to_master(centres)
    source = cv2.resize(as_pairs(cells), None, fx=CELL_PX, fy=CELL_PX)
    posed = Posed(
        master,
        pose,
        source[CELL_PX:-CELL_PX, CELL_PX:-CELL_PX],
        _moved(master.marks or (), pose),
    )
    if master.flow is None or master.period is None:
        return posed
    across = (cells[1:-1, 2:] - cells[1:-1, :-2]) / (2 * CELL_PX)
    down = (cells[2:, 1:-1] - cells[:-2, 1:-1]) / (2 * CELL_PX)
    area = (across.conj() * down).imag

    def carried(direction: Any) -> Any:
        """Through the inverse of the map's Jacobian."""
        return ((direction.conjugate() * down).imag + 1j * (across.conj() * direction).imag) / area

    at = (cells[1:-1, 1:-1] - (CELL_PX - 1) / 2 * (1 + 1j)) / CELL_PX
    flow = as_complex(sample(as_pairs(master.flow), at))
    half = np.angle(flow) / 2
    along = carried(np.cos(half) + 1j * np.sin(half))
    period = sample(master.period, at) / np.abs(area * along)
    return replace(posed, flow=unit(along) ** 2 * np.abs(flow), period=period)


def _moved(marks: tuple[Mark, ...], pose: Pose) -> tuple[Mark, ...]:
    tips = [mark.at + 12 * step for mark in marks for step in (0, *mark.directions)]
    moved = iter(pose.to_picture(np.array(tips, complex)).tolist())
    result = []
    for mark in marks:
        at = next(moved)
        directions = tuple(complex(unit(next(moved) - at)) for _ in mark.directions)
        role = _MIRRORED_ROLE.get(mark.role, mark.role) if pose.mirrored else mark.role
        result.append(replace(mark, at=at, directions=directions, role=role))
    return tuple(result)
