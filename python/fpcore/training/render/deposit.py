"""What a finger leaves behind: how much of each pixel the ink, powder or sweat covers."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from fpcore.training.labels.flow import Array, positions, sample, smooth
from fpcore.training.labels.master import RIDGE_LEVELS
from fpcore.training.render import clutter
from fpcore.training.render.noise import Shape, clouds, noise, ramp, spread, streaks
from fpcore.training.render.pose import Posed


class Deposit(NamedTuple):
    """`touch` is where skin met the surface, and `ridges` the clean signal under it."""

    coverage: Array
    touch: Array
    ridges: Array


def skin(posed: Posed, rng: Generator) -> tuple[Array, Array]:
    """The clean ridges, and the finger's extent with a soft edge."""
    master, blur = posed.master, int(spread(3, 25, rng)) | 1
    assert master.ridges is not None and master.area is not None
    ridges = (posed.pixels(master.ridges, 128) - 128) / RIDGE_LEVELS
    return ridges, cv2.blur(posed.pixels(master.area, 0) / 255, (blur, blur))


def enhanced(posed: Posed, rng: Generator) -> Deposit:
    """As a matcher's filters leave a print: even waves, or black on white, thick or thinned."""
    ridges, area = skin(posed, rng)
    level = rng.uniform(0.3, 0.75) if rng.random() < 0.25 else rng.normal(0, 0.15)
    return Deposit(ramp((ridges - level) * spread(0.45, 12, rng)) * (area > 0.5), area, ridges)


def deposit(
    posed: Posed,
    latent: bool,
    rng: Generator,
    partial: float | None = None,
    dry: bool = False,
    wear: float = 1,
) -> Deposit:
    """`partial` is the chance that only some of the finger touches. `wear` scales its flaws."""
    master, shape = posed.master, (posed.source.shape[0], posed.source.shape[1])
    (ridges, area), spot = skin(posed, rng), posed.pose.spot
    window: Array | float = 1.0
    partial = (0.75 if latent else 0.35) if partial is None else partial
    if rng.random() < partial:
        radius = rng.uniform(40 if latent else 55, 170)
        centre = spot + complex(*rng.normal(0, radius / 2.2, 2))
        window = ramp(clutter.oval(shape, centre, radius, rng) / spread(4, 45, rng))
    # The edge of a sensor, in an image that was then padded.
    if not latent and rng.random() < partial / 2:
        beyond = ((positions(*shape) - spot) * clutter.heading(rng)).real
        window = window * ramp(rng.uniform(5, 110) - beyond)
    touch = area * window
    if not master.synthetic and rng.random() < (0.35 if latent else 0.45):
        coverage = _as_inked(posed, shape, rng) * (touch if latent else window)
    else:
        # A real print's clean ridges bend around its labels and give them away; its own do not.
        if not master.synthetic and rng.random() < 0.9:
            own = 255 - posed.pixels(master.grey, 255)
            own -= cv2.blur(own, (13, 13))
            own /= 1.5 * cv2.blur(np.abs(own), (25, 25)) + 2
            part = rng.triangular(0.4, 1, 1)
            coverage = _inked(own * part + ridges * (1 - part), touch, latent, wear, rng)
        elif not latent and rng.random() < 0.1:
            coverage = _pressed(ridges, touch, rng)
        else:
            coverage = _inked(ridges, touch, latent, wear, rng)
    if dry:
        gaps = noise(shape, spread(1.2, 3, rng), rng) * 0.5 + clouds(shape, 32, rng) * 0.3
        coverage *= ramp(gaps + rng.uniform(0, 0.5))
    for _ in range(int(rng.random() < 0.4) + 2 * (not master.fingertip and rng.random() < 0.6)):
        coverage *= 1 - _creases(shape, spot, rng)
    for _ in range(rng.binomial(2, 0.13 * wear)):  # the fine wrinkles of old skin
        wrinkles = streaks(shape, spread(1, 2.2, rng), spread(6, 25, rng), rng)
        coverage *= 1 - ramp((wrinkles - rng.uniform(0.6, 1.6)) * spread(0.6, 2, rng))
    if rng.random() < (0.33 if latent else 0.08) * wear:
        coverage = _dragged(coverage, shape, rng)
    if rng.random() < (0.4 if latent else 0.2) * wear:
        coverage = _smeared(coverage, shape, rng)
    if rng.random() < (0.33 if latent else 0.12) * wear:  # so much ink that valleys fill
        flood = clouds(shape, spread(16, 64, rng), rng) * 0.17 + rng.uniform(-0.1, 0.3)
        flood += noise(shape, spread(0.9, 2.5, rng), rng) * spread(0.03, 0.25, rng)
        coverage += (1 - coverage) * ramp(flood) * touch
    return Deposit(coverage, touch, ridges)


def drowned(laid: Deposit, rng: Generator) -> Deposit:
    """With so much ink or sweat that only a trace of the valleys is left, and a few creases."""
    shape = (laid.touch.shape[0], laid.touch.shape[1])
    blurred = smooth(laid.coverage, spread(0.5, 1.7, rng))
    left = np.exp(clouds(shape, spread(22, 64, rng), rng) * 0.45) * spread(0.08, 0.45, rng)
    grain = noise(shape, spread(0.7, 2.2, rng), rng) * spread(0.01, 0.07, rng)
    grain += streaks(shape, spread(1, 3, rng), spread(3, 20, rng), rng) * spread(0.003, 0.04, rng)
    ink = np.clip(1 - (1 - blurred) * left - np.abs(grain), 0, 1)
    if rng.random() < 0.4:
        ink *= 1 - _creases(shape, clutter.anywhere(shape, rng), rng) * rng.uniform(0.3, 0.8)
    return laid._replace(coverage=blurred + (ink - blurred) * laid.touch)


def _as_inked(posed: Posed, shape: Shape, rng: Generator) -> Array:
    """A real print's own ink, perhaps thinned."""
    paper, darkest = np.percentile(posed.master.grey[::8, ::8], [93, 3]).tolist()
    ink = (paper - posed.pixels(posed.master.grey, paper)) / max(paper - darkest, 20)
    if rng.random() < 0.35:
        ink *= ramp(
            noise(shape, spread(1.2, 4, rng), rng) * 0.4 + clouds(shape, 32, rng) * 0.25 + 0.3
        )
    return np.asarray(np.clip(ink, 0, 1))


def _inked(ridges: Array, touch: Array, latent: bool, wear: float, rng: Generator) -> Array:
    """Thresholds the ridges: pressure thickens them, and dry skin breaks them into dots."""
    shape = (ridges.shape[0], ridges.shape[1])
    if rng.random() < 0.15 * wear:  # worn skin, whose ridges hardly stand out of its grain
        ridges = ridges * (
            0.15 + 0.85 * ramp(clouds(shape, 32, rng) * 0.25 + rng.uniform(-0.3, 0.3))
        )
    pressure = float(np.clip(rng.normal(0, 0.5), -1.1, 0.9))
    height = ridges + pressure + clouds(shape, spread(16, 64, rng), rng) * rng.uniform(0.05, 0.45)
    roughest = (0.95 if latent else 0.7) * wear**0.3
    height += noise(shape, spread(1.3, 3, rng), rng) * spread(0.12, roughest, rng)
    height += noise(shape, spread(0.6, 1.1, rng), rng) * spread(0.04, 0.7 if latent else 0.35, rng)
    if rng.random() < 0.3:  # pores
        height -= 2 * ramp(2 * noise(shape, 1.2, rng) - rng.uniform(2.6, 4))
    if rng.random() < 0.2:  # beads of sweat, or spots of ninhydrin
        height += np.maximum(noise(shape, spread(2, 4, rng), rng) - rng.uniform(0, 1), 0) * 1.2
    height -= (1 - touch) * rng.uniform(0.5, 2.5)
    coverage = ramp(height * spread(0.35, 2.5, rng))
    if rng.random() < 0.5:  # ink or powder in the valleys too
        haze = ramp(clouds(shape, 45, rng) * rng.uniform(0, 0.25) + rng.uniform(-0.5, 0.1))
        coverage += (1 - coverage) * haze
    strength = ramp(clouds(shape, spread(8, 45, rng), rng) * rng.uniform(0, 0.25) + 0.42)
    return np.asarray(coverage * strength * np.minimum(2 * touch, 1))


def _pressed(ridges: Array, touch: Array, rng: Generator) -> Array:
    """A moist finger, pressed hard: hairlines for valleys, and a row of pores along each ridge."""
    shape = (ridges.shape[0], ridges.shape[1])
    even = ridges / np.sqrt(2 * cv2.blur(ridges**2, (9, 9)) + 0.05)
    height = even + rng.uniform(0.65, 1) + clouds(shape, spread(16, 64, rng), rng) * 0.13
    height += noise(shape, spread(0.7, 1.6, rng), rng) * spread(0.04, 0.2, rng) - 2 * (1 - touch)
    pores = ramp(2 * noise(shape, spread(0.7, 1.1, rng), rng) - rng.uniform(1.2, 4))
    pores *= ramp(3 * (even - 0.6)) * rng.uniform(0.3, 1)
    return np.asarray(ramp(height * spread(2, 5, rng)) * (1 - pores) * np.minimum(2 * touch, 1))


def _creases(shape: Shape, spot: complex, rng: Generator) -> Array:
    canvas, along = np.zeros(shape, np.uint8), clutter.heading(rng)
    steps = np.linspace(-1, 1, 7)
    for _ in range(int(spread(1, 22, rng))):
        turn = along * np.exp(0.25j * rng.normal()) * (1j if rng.random() < 0.25 else 1)
        path = (steps + 0.1j * rng.normal() * steps**2) * turn * spread(15, 160, rng)
        clutter.stroke(canvas, path + spot + complex(*rng.normal(0, 85, 2)), spread(1, 7, rng))
    worn = ramp(noise(shape, 3, rng) * 0.3 + rng.uniform(0.3, 0.9))
    return np.asarray(smooth(canvas, 0.9) / 255 * worn)


def _dragged(coverage: Array, shape: Shape, rng: Generator) -> Array:
    """Where the finger slipped or the brush pulled, ridges fray and show twice."""
    where = ramp(clouds(shape, spread(22, 64, rng), rng) * 0.6 + rng.uniform(-0.2, 0.6))
    along, grain = clutter.heading(rng), spread(1, 3, rng)
    fray = (
        streaks(shape, grain, spread(1, 5, rng), rng) * along
        + noise(shape, grain, rng) * 1j * along
    )
    at = positions(*shape) + fray * where * rng.uniform(0.5, 2.2)
    first, second = (sample(coverage, at + along * px) for px in (0, spread(3, 14, rng)))
    return np.asarray(first + (1 - first) * second * where * rng.uniform(0, 0.9))


def _smeared(coverage: Array, shape: Shape, rng: Generator) -> Array:
    """Patches where the finger slid, or left too much."""
    where = ramp((clouds(shape, spread(11, 45, rng), rng) - rng.uniform(0.5, 1.5)) * 2)
    marks = streaks(shape, spread(1, 3, rng), spread(1, 10, rng), rng) * spread(0.02, 0.2, rng)
    blot = cv2.blur(coverage, (19, 19)) * (rng.uniform(0.2, 2.2) + marks)
    return np.asarray(coverage + where * (np.clip(blot, 0, 1) - coverage))
