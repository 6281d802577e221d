"""What a print lies on: a sensor's glass, a card, or a surface at a scene."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from fpcore.training.labels.flow import Array, as_pairs
from fpcore.training.render import clutter
from fpcore.training.render.noise import Shape, clouds, noise, pick, ramp, spread, streaks

_SCENE_CLUTTER = {
    clutter.marker: 5.5,
    clutter.powder: 4,
    clutter.smudge: 3,
    clutter.stain: 2.5,
    clutter.text: 2.5,
    clutter.rules: 2.5,
    clutter.handwriting: 1.5,
    clutter.brushing: 1.5,
    clutter.fibres: 1,
    clutter.panel: 1.5,
    clutter.stamp: 1,
    clutter.pattern: 0.8,
    clutter.ruler: 0.5,
}
_CARD_CLUTTER = {clutter.text: 2, clutter.rules: 2, clutter.handwriting: 2, clutter.smudge: 1}
_DECOYS = {
    "noise": 2,
    "page": 2,
    "pattern": 2,
    "photograph": 5,
    "fur": 2,
    "texture": 4,
    "contours": 5,
    "small print": 7,
}


def tint(shade: float, channels: int, rng: Generator) -> Array:
    """A colour about as light as `shade`. Grey pictures have one channel."""
    hue = rng.normal(0, spread(0.03, 0.3, rng), 3)
    return np.asarray(
        np.clip(shade + (hue - hue.mean()) * (channels > 1), 0, 1)[:channels], np.float32
    )


def paint(picture: Array, coverage: Array, colour: Array) -> Array:
    return np.asarray(picture + coverage[..., None] * (colour - picture))


def sensor(shape: Shape, channels: int, rng: Generator) -> Array:
    light = np.full(shape, 1.0 if rng.random() < 0.4 else rng.uniform(0.4, 1), np.float32)
    if light[0, 0] < 1:
        light *= 1 + noise(shape, 64, rng) * rng.uniform(0, 0.15)
        light += streaks(shape, spread(0.7, 3, rng), 300, rng) * spread(0.002, 0.025, rng)
    for residue in (clutter.powder, clutter.brushing, clutter.smudge):
        if rng.random() < 0.25:
            light *= 1 - residue(shape, rng) * spread(0.05, 0.5, rng)
    return np.repeat(light[..., None], channels, axis=2)


def card(shape: Shape, channels: int, rng: Generator) -> Array:
    fibres = 1 + noise(shape, spread(0.6, 2, rng), rng) * spread(0.005, 0.04, rng)
    picture = fibres[..., None] * tint(rng.uniform(0.6, 0.98), channels, rng)
    for _ in range(rng.integers(0, 4)):
        coverage = pick(_CARD_CLUTTER, rng)(shape, rng) * rng.uniform(0.4, 1)
        picture = paint(picture, coverage, tint(0.08, channels, rng))
    return np.asarray(picture)


def _photographed(shape: Shape, textures: Sequence[Array], rng: Generator) -> Array:
    """A random part of a texture, with zero mean and unit deviation."""
    texture = textures[int(rng.integers(len(textures)))]
    along = clutter.heading(rng) * spread(0.4, 1.8, rng)
    corner = clutter.anywhere((texture.shape[0], texture.shape[1]), rng)
    matrix = as_pairs(np.array([along, 1j * along, corner])).T
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    part = cv2.warpAffine(texture, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)
    return np.asarray((part - part.mean()) / (part.std() + 1), np.float32)


def _surface(shape: Shape, channels: int, textures: Sequence[Array], rng: Generator) -> Array:
    if textures and rng.random() < 0.55:
        relief = _photographed(shape, textures, rng) * spread(0.03, 0.22, rng)
    else:
        relief = clouds(shape, spread(2, 16, rng), rng) * spread(0.01, 0.09, rng)
    relief = relief + noise(shape, spread(0.6, 1.6, rng), rng) * spread(0.01, 0.14, rng)
    if rng.random() < 0.35:  # the grain of paper, wood or tape
        relief += streaks(shape, spread(0.7, 3, rng), spread(1.5, 8, rng), rng) * spread(
            0.02, 0.12, rng
        )
    relief += clouds(shape, 64, rng) * rng.uniform(0, 0.2)
    return np.asarray((1 + relief)[..., None] * tint(rng.triangular(0.3, 0.9, 1), channels, rng))


def scene(shape: Shape, channels: int, textures: Sequence[Array], rng: Generator) -> Array:
    picture = _surface(shape, channels, textures, rng)
    for _ in range(rng.choice(3, p=[0.55, 0.35, 0.1])):
        picture = paint(
            picture, clutter.panel(shape, rng), _surface(shape, channels, textures, rng)
        )
    for _ in range(rng.integers(1, 7)):
        coverage = pick(_SCENE_CLUTTER, rng)(shape, rng) * rng.uniform(0.4, 1)
        shade = rng.uniform(0, 0.2) if rng.random() < 0.85 else rng.uniform(0.8, 1)
        # Mostly a dye, through which the surface still shows.
        colour = tint(shade, channels, rng)
        picture = paint(picture, coverage, colour * picture if shade < 0.5 else colour)
    return picture


def calmed(picture: Array, rng: Generator) -> Array:
    """A scene that is exposed for its lightest parts, with its clutter somewhat faded."""
    light = float(np.percentile(picture[::8, ::8], 90)) + 0.02
    strength = rng.uniform(0.4, 1)
    return np.asarray((picture * (strength / light) + (1 - strength)) * rng.uniform(0.7, 0.95))


def decoy(shape: Shape, channels: int, textures: Sequence[Array], rng: Generator) -> Array:
    """What users pass by mistake: noise, pages, patterns and photographs."""
    kind = pick(_DECOYS, rng)
    if kind == "contours":
        shade = 1 - clutter.contours(shape, rng) + clouds(shape, 16, rng) * spread(0.005, 0.08, rng)
    elif kind == "small print":
        shade = 1 - clutter.small_print(shape, rng)
    elif kind == "page":
        shade = 1 - np.maximum(clutter.text(shape, rng, 50), clutter.handwriting(shape, rng))
    elif kind == "pattern":
        shade = np.maximum(clutter.pattern(shape, rng), clutter.stamp(shape, rng))
    elif kind == "photograph":
        shade = clutter.objects(shape, rng) + clouds(shape, spread(3, 40, rng), rng) * 0.06
        shade += (clutter.tangle(shape, rng) * rng.uniform(-1, 1)) * (rng.random() < 0.6)
        fur = (clutter.fibres(shape, rng) - 0.5) * spread(0.15, 1, rng)
        shade += fur * ramp(clouds(shape, 45, rng) * 2 + rng.uniform(-1, 2))
    elif kind == "fur":
        shade = clutter.fibres(shape, rng) * ramp(clouds(shape, 32, rng) * 0.2 + 0.3)
    elif kind == "texture" and textures:
        # Also from afar, where bricks and planks lie as close as ridges.
        far = int(rng.choice([1, 2, 4]))
        whole = _photographed((shape[0] * far, shape[1] * far), textures, rng)
        shade = 0.5 + cv2.resize(whole, shape[::-1], interpolation=cv2.INTER_AREA) * 0.2
    else:
        sigma = spread(0.35, 4, rng)
        waves = noise(shape, sigma, rng)
        if rng.random() < 0.4:  # band-passed noise is a maze with no flow
            waves = 2 * (waves - cv2.GaussianBlur(waves, (0, 0), 1.5 * sigma))
        shade = ramp(waves * spread(0.03, 2, rng))
    dark, light = tint(rng.uniform(0, 0.3), channels, rng), tint(rng.uniform(0.7, 1), channels, rng)
    return paint(dark, shade, light)
