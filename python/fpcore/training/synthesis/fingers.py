"""Synthetic prints: ridges grown along a real print's flow, or along a formula's.

The formula is a quadratic differential: arcs over the finger's last crease, with a zero for each
core, a pole for each delta, and their mirror images in the crease to keep it level.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from fpcore.pipeline.conventions import CELL_PX, USUAL_PERIOD_PX
from fpcore.training.labels.flow import (
    Array,
    Depth,
    as_complex,
    as_pairs,
    core_direction,
    delta_arms,
    is_peaked,
    is_tented,
    positions,
    sample,
    smooth,
    unit,
)
from fpcore.training.labels.master import (
    Mark,
    Master,
    at_cells,
    mirrored_pattern,
    ridge_bytes,
    with_roles,
)
from fpcore.training.render.noise import noise, ramp, spread
from fpcore.training.render.pose import Pose, place
from fpcore.training.synthesis.ridges import grow, periods

_HEIGHT = 512
# Ridges are grown on a smaller canvas, at this period, and then enlarged.
_GROWN_PERIOD = 4.6
_DOUBLE_LOOP_SHARE, _NARROW_WHORL_SHARE = 0.2, 0.2


@dataclass(frozen=True)
class _Layout:
    """Positions are relative to the centre of the pattern. `blunt` melts a core into a delta.

    `wound` turns two loops around each other, and `narrow` draws a whorl out along the finger.
    """

    cores: tuple[complex, ...]
    deltas: tuple[complex, ...]
    blunt: float = 0.0
    wound: float = 0.0
    narrow: bool = False


def _below(distance: float, degrees_right: float) -> complex:
    return complex(distance * 1j * np.exp(-1j * np.radians(degrees_right)))


def _layout(pattern: str, rng: np.random.Generator) -> _Layout:
    if pattern == "arch":
        gap = _below(rng.uniform(25, 130), rng.normal(0, 14))
        return _Layout((0j,), (gap,), blunt=abs(gap) ** 2 / 4 + spread(14, 60, rng) ** 2)
    if pattern == "tented_arch":
        kind, gap = rng.random(), _below(rng.uniform(25, 90), rng.normal(0, 5))
        if kind < 0.25:  # the ridges meet at an angle, with no core
            return _Layout((0j,), (gap,), blunt=abs(gap) ** 2 / 4 + rng.uniform(4, 22) ** 2)
        if kind < 0.65:  # a loop too small to count as one
            gap = _below(rng.uniform(14, 40), rng.normal(0, 22))
        return _Layout((0j,), (gap,))
    if pattern == "whorl":
        # Drawn aside, so that a seed's ordinary whorl does not depend on these two shares.
        double, narrow = rng.spawn(1)[0].random(2) < (_DOUBLE_LOOP_SHARE, _NARROW_WHORL_SHARE)
        if double:
            return _double_loop(rng)
        apart = rng.choice([rng.uniform(3, 25), rng.uniform(18, 50), rng.uniform(40, 110)])
        half = _below(apart / 2, rng.normal(0, 28))
        reach = [rng.uniform(75, 190) + 0.35 * apart for _ in range(2)]
        if apart < 45 and rng.random() < 0.35:  # a central pocket: a small whorl inside a loop
            reach[rng.integers(2)] = rng.uniform(24, 60) + 0.5 * apart
        deltas = _below(reach[0], -rng.uniform(36, 62)), _below(reach[1], rng.uniform(36, 62))
        return _Layout((-half, half), deltas, narrow=narrow)
    side = 1 if pattern == "left_loop" else -1  # a left loop opens left, so its delta is right
    apart = rng.uniform(22, 70) if rng.random() < 0.3 else rng.uniform(50, 200)
    return _Layout((0j,), (_below(apart, side * rng.uniform(15, 42 + 600 / apart)),))


def _double_loop(rng: np.random.Generator) -> _Layout:
    apart, side = rng.uniform(50, 170), int(rng.choice([-1, 1]))
    half = _below(apart / 2, side * rng.uniform(20, 75))
    deltas = tuple(_below(rng.uniform(80, 150) + 0.5 * apart, lean) for lean in (-55, 55))
    return _Layout((-half, half), deltas, wound=side * rng.uniform(0.2, 1.9))


def _waviness(at: Array, rng: np.random.Generator, wavelength: float) -> Array:
    """A smooth random surface of about unit height."""
    waves = 2 * np.pi / wavelength * (rng.normal(size=5) + 1j * rng.normal(size=5)) / 1.4
    phases = rng.uniform(0, 2 * np.pi, 5)
    parts = [
        np.sin((at * w).real + p) for w, p in zip(waves.tolist(), phases.tolist(), strict=True)
    ]
    return np.asarray(np.sum(parts, axis=0) / 1.6)


def _flow(at: Array, layout: _Layout, rng: np.random.Generator) -> Array:
    crease = max(delta.imag for delta in layout.deltas) + rng.uniform(45, 120)
    half_width, steepness = rng.uniform(300, 380), rng.uniform(0.9, 1.4)
    # Fingers are taller than the formula's circles: work in a squashed plane, then stretch.
    tall = rng.uniform(1.0, 1.5) if len(layout.cores) == 2 else rng.uniform(1.25, 1.9)
    if layout.narrow:
        tall = rng.uniform(1.5, 2.2)
    ringed = len(layout.cores) == 2 and abs(layout.cores[0]) < 10 and tall < 1.25
    tall = 1 if ringed else tall

    def squashed(z: Any) -> Any:
        return z.real + 1j * np.minimum(z.imag - crease, 0) / tall

    over = squashed(at)
    flow = np.exp(2j * steepness * np.angle(half_width**2 - (over - rng.normal(0, 20)) ** 2))
    for core, delta in zip(layout.cores, layout.deltas, strict=True):
        c, d, blunt = squashed(core), squashed(delta), layout.blunt / tall**2
        flow *= unit((over - c) * np.conj(over - d) + blunt)
        flow *= unit((over - np.conj(c)) * (np.conj(over) - d) + blunt)
    along = np.sqrt(flow)
    flow = unit(along.real + 1j * tall * along.imag) ** 2
    twist = (_waviness(at, rng, 520) * 0.17 + _waviness(at, rng, 170) * 0.07) * (1 - 0.8 * ringed)
    if len(layout.cores) == 1 and not layout.blunt:
        # The formula lays a loop on its side; on a finger it leans less than its delta does.
        wanted = 1j * np.exp(-1j * np.angle(layout.deltas[0] / 1j) * rng.uniform(0.3, 1.1))
        lean = np.angle(wanted / core_direction(flow, -at[0, 0]))
        twist += lean * np.exp(-((np.abs(at - 30 * wanted) / rng.uniform(90, 150)) ** 2))
    if layout.wound:
        twist += layout.wound * np.exp(-((np.abs(at) / (abs(layout.cores[0]) + 50)) ** 2))
    elif len(layout.cores) == 2 and not ringed:  # turns rings into a spiral
        twist += rng.normal(0, 0.3) * np.exp(-((np.abs(at) / rng.uniform(40, 110)) ** 2))
    return np.asarray(flow * np.exp(1j * twist), np.complex64)


def _contact(at: Array, width: int, rolled: bool, rng: np.random.Generator) -> Array:
    """A plain print is an oval; a rolled one is wide, with a straight base."""
    half_width, half_height = (
        width / 2 * rng.uniform(0.82, 0.97),
        _HEIGHT / 2 * rng.uniform(0.8, 0.97),
    )
    power = np.where(at.imag < 0, rng.uniform(2.0, 2.8), 5.0 if rolled else 2.6)
    reach = np.abs(at.real / half_width) ** power + np.abs(at.imag / half_height) ** power
    return np.asarray(reach < 0.93 + 0.06 * _waviness(at, rng, 160))


def _looks_tented(flow: Array, layout: _Layout, centre: complex, depth: Depth) -> bool:
    """By the rules that label real prints, so that both teach the same classes."""
    if layout.blunt:
        return is_peaked(flow, depth)
    return len(layout.cores) == 1 and is_tented(
        flow, centre, centre + layout.deltas[0], USUAL_PERIOD_PX
    )


def synthesise(pattern: str, rolled: bool, rng: np.random.Generator) -> Master:
    width = 512 if rolled else 320
    at = positions(_HEIGHT, width)
    middle = complex(width / 2, _HEIGHT / 2)
    centre = middle + complex(rng.normal(0, 14), rng.uniform(-65, -10))
    inside = _contact(at - middle, width, rolled, rng)
    depth = Depth(inside)
    while True:
        layout = _layout(pattern, rng)
        flow = _flow(at - centre, layout, rng)
        if _looks_tented(flow, layout, centre, depth) == (pattern == "tented_arch"):
            break

    marks = [Mark("core", centre + c, (core_direction(flow, centre + c),)) for c in layout.cores]
    marks += [Mark("delta", centre + d, delta_arms(flow, centre + d)) for d in layout.deltas]
    if pattern == "tented_arch" and layout.blunt:
        marks = [replace(mark, sure=False) for mark in marks]
    shown = [m for m in with_roles(marks) if pattern != "arch" and depth(m.at) > -16]
    return _grown(flow, inside, tuple(shown), pattern, rng)


def joint(rng: np.random.Generator) -> Master:
    """The skin below a fingertip: ridges that cross the finger, aslant or in a shallow V."""
    height, width = 384, 352
    at = positions(height, width) - complex(width, height) / 2
    bend = np.tanh((at.real - rng.normal(0, 70)) / rng.uniform(40, 200)) * rng.normal(0, 0.28)
    slope = rng.normal(0, 0.3) + bend + at.imag / height * rng.normal(0, 0.5)
    slope = (slope + _waviness(at, rng, 300) * 0.12) * (rng.random() < 0.8)
    inside = np.abs(at.real / width) ** 5 + np.abs(at.imag / height) ** 5 < 0.48**5
    made = _grown(np.exp(2j * slope).astype(np.complex64), inside, (), None, rng)
    return replace(made, fingertip=False)


def regrow(parent: Master, rng: np.random.Generator) -> Master:
    """A new finger: a real one's flow, strained, with other ridges.

    Real loops and whorls are narrower and more varied than the formula's.
    """
    assert parent.area is not None
    rows, columns = np.nonzero(parent.area[::CELL_PX, ::CELL_PX])
    corners = np.array([complex(f(columns), f(rows)) * CELL_PX for f in (np.min, np.max)])
    scale = spread(0.8, 1.25, rng)
    size = (corners[1] - corners[0]) * scale
    height, width = (min(int(n // 32) * 32 + 32, _HEIGHT) for n in (size.imag, size.real))
    pose = Pose(complex(width, height) / 2, complex(corners.mean()), scale, rng, reshaping=True)
    posed = place(parent, pose, (height, width))
    assert posed.flow is not None
    flow = unit(as_complex(cv2.resize(as_pairs(posed.flow), (width, height))))
    pattern = mirrored_pattern(parent.pattern) if pose.mirrored else parent.pattern
    return _grown(flow, posed.pixels(parent.area, 0) > 127, posed.marks, pattern, rng)


def _grown(
    flow: Array,
    inside: Array,
    marks: tuple[Mark, ...],
    pattern: str | None,
    rng: np.random.Generator,
) -> Master:
    height, width = shape = inside.shape
    wanted = rng.uniform(7.4, 9.6)
    small = [4 * round(n * _GROWN_PERIOD / wanted / 4) for n in (width, height)]
    shrunk = as_complex(cv2.resize(as_pairs(flow), small, interpolation=cv2.INTER_AREA))
    # Ridges lie further apart towards the crease.
    down = np.linspace(-0.4, 0.6, small[1])[:, None] * rng.uniform(0, 1.5)
    coarse = ramp(noise((small[1], small[0]), 22, rng) * rng.uniform(0.05, 0.3) + down - 0.25)
    grown = grow(shrunk, _GROWN_PERIOD, coarse, rng)
    ridges = cv2.resize(grown, (width, height), interpolation=cv2.INTER_LANCZOS4)
    # Real ridges waver, and swell and shrink.
    sigma = spread(3, 8, rng)
    waver = (noise(shape, sigma, rng) + 1j * noise(shape, sigma, rng)) * sigma
    ridges = sample(ridges, positions(height, width) + waver * rng.uniform(0, 0.15))
    ridges += noise(shape, spread(2, 5, rng), rng) * rng.uniform(0, 0.2)
    ink = smooth(inside, 3) / (1 + np.exp(-4 * ridges))
    return Master(
        grey=np.asarray(245 - 205 * ink, np.uint8),
        marks=marks,
        area=inside.astype(np.uint8) * 255,
        pattern=pattern,
        ridges=ridge_bytes(ridges),
        flow=unit(at_cells(flow)),
        period=at_cells(periods(ridges)),
        synthetic=True,
    )
