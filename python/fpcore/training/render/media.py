"""How each medium shows what a finger left on it."""

from __future__ import annotations

from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from fpcore.training.labels.flow import Array, smooth
from fpcore.training.render import backdrop, clutter
from fpcore.training.render.deposit import Deposit, deposit, drowned, enhanced, skin
from fpcore.training.render.noise import clouds, noise, pick, ramp, spread
from fpcore.training.render.pose import Posed

Medium = Literal["live", "card", "latent", "cluttered", "enhanced", "photograph", "decoy"]

# `cluttered` is a live scan, often dry, that shows through a scene.
MEDIA: dict[Medium, float] = {
    "live": 0.28,
    "card": 0.14,
    "latent": 0.27,
    "cluttered": 0.17,
    "enhanced": 0.03,
    "photograph": 0.035,
    "decoy": 0.075,
}
# Drawn one by one, flaws would spare few scans. Yet most real ones are sound, and only those teach
# where exactly a point lies.
_SOUND_SHARE, _LEAST_WEAR = 0.5, 0.15


def lay(
    picture: Array, posed: Posed, medium: Medium, rng: Generator, partial: float | None = None
) -> tuple[Array, Deposit]:
    """The picture with one more print on it."""
    if medium == "photograph":
        return _photographed(picture, posed, rng)
    if medium == "enhanced":
        laid = enhanced(posed, rng)
        return _inked(picture, laid.coverage), laid
    if medium == "latent":
        laid = deposit(posed, True, rng, partial, dry=rng.random() < 0.15)
        return _developed(picture, laid.coverage * rng.triangular(0.25, 1, 1), rng), laid
    wear = _LEAST_WEAR if rng.random() < _SOUND_SHARE else 1
    if medium == "cluttered":
        laid = deposit(posed, False, rng, 0.1, rng.random() < 0.3 * wear, wear)
        return _inked(picture, laid.coverage * rng.uniform(0.35, 0.9)), laid
    laid = deposit(posed, False, rng, partial, rng.random() < 0.15 * wear, wear)
    if rng.random() < (0.22 if medium == "card" else 0.06) * wear:
        laid = drowned(laid, rng)
        return _inked(picture, laid.coverage * rng.uniform(0.6, 1)), laid
    strength = spread(0.07, 0.25, rng) if rng.random() < 0.08 else rng.triangular(0.25, 1, 1)
    return _inked(picture, laid.coverage * strength), laid


def ghost(picture: Array, posed: Posed, beside_a_print: bool, rng: Generator) -> Array:
    """The trace of an earlier finger on a sensor's glass: patchy, or whole and fainter still."""
    if rng.random() < 0.55:
        trace = deposit(posed, False, rng, 0.2, rng.random() < 0.3).coverage
        return _inked(picture, trace * spread(0.02, 0.06, rng))
    trace = deposit(posed, True, rng, dry=True).coverage
    return _inked(picture, trace * spread(0.02, 0.16 if beside_a_print else 0.09, rng))


def _inked(picture: Array, coverage: Array) -> Array:
    return np.asarray(picture * (1 - 0.98 * coverage[..., None]))


def _developed(picture: Array, coverage: Array, rng: Generator) -> Array:
    """Dark powder and ink dim the surface, ninhydrin dyes it purple, and fuming whitens it."""
    channels = picture.shape[2]
    method = pick({"powder": 0.65, "ninhydrin": 0.23, "fuming": 0.12}, rng)
    if method == "fuming":
        white = backdrop.tint(0.95, channels, rng)
        return backdrop.paint(picture * rng.uniform(0.4, 0.8), coverage, white)
    purple = np.array([0.45, 0.08, 0.5] if channels > 1 else [0.24], np.float32)
    dye = purple if method == "ninhydrin" else backdrop.tint(0.03, channels, rng)
    return backdrop.paint(picture, coverage, picture * dye)


def _photographed(picture: Array, posed: Posed, rng: Generator) -> tuple[Array, Deposit]:
    """The finger itself: shallow relief under slanting light, which fades out of focus."""
    ridges, area = skin(posed, rng)
    shape, light = (area.shape[0], area.shape[1]), clutter.heading(rng)
    relief = smooth(ridges, spread(0.6, 1.5, rng))
    slopes = (cv2.Sobel(relief, cv2.CV_32F, x, 1 - x) / 6 for x in (1, 0))
    lit = sum(slope * part for slope, part in zip(slopes, (light.real, light.imag), strict=True))
    shown = relief * rng.uniform(0.4, 1) + lit * rng.uniform(0, 1)
    body = cv2.blur(area, (41, 41))
    focus = ramp(clouds(shape, 45, rng) * 0.25 + rng.uniform(0.1, 0.6)) * ramp(body * 2 - 1.3)
    shade = 1 + shown * focus * spread(0.015, 0.12, rng) + clouds(shape, 32, rng) * 0.04
    shade += noise(shape, spread(0.8, 2.5, rng), rng) * spread(0.003, 0.015, rng)
    glints = ramp(shown + noise(shape, 1.4, rng) * 0.5 + clouds(shape, 32, rng) * 0.5 - 2.2)
    shade = (shade + glints * rng.uniform(0, 0.15)) * (0.7 + 0.3 * body)
    colour = backdrop.tint(rng.uniform(0.3, 0.85), picture.shape[2], rng)
    painted = backdrop.paint(picture, ramp(body * 12 - 1.5), shade[..., None] * colour)
    return painted, Deposit(area / 2, area, shown / (float(np.abs(shown).max()) + 1e-3) * 1.6)
