"""One picture and its labels from a seed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from fpcore.kernels import normalise
from fpcore.training.labels.flow import Array
from fpcore.training.labels.master import Master
from fpcore.training.render import backdrop, clutter
from fpcore.training.render.camera import capture
from fpcore.training.render.deposit import deposit
from fpcore.training.render.noise import Shape, cut, pick, spread
from fpcore.training.render.pose import Pose, Posed, place
from fpcore.training.render.truth import Truth, observe, transcribe

Medium = Literal["live", "card", "latent", "decoy"]

MEDIA: dict[Medium, float] = {"live": 0.35, "card": 0.14, "latent": 0.44, "decoy": 0.07}
_EMPTY_LATENTS = 0.1
# A few hundred real fingers are soon learnt by heart.
_SYNTHETIC_SHARE = 0.5
# Pictures far from 500 dpi teach the mask to show at a wrong resolution.
_OFF_SCALE_SHARE = 0.05
# A backdrop costs as much as ten pictures, so each is drawn large and cut from many times.
_BACKDROP_PX, _BACKDROPS_IN_USE, _PICTURES_PER_BACKDROP = 576, 96, 120


class Picture(NamedTuple):
    """`normalised` is the network's input for `image`."""

    image: Array
    normalised: Array
    truth: Truth


class Renderer:
    """Picture number n depends only on n, the seed, the masters and the textures."""

    def __init__(self, masters: Sequence[Master], textures: Sequence[Array], seed: int) -> None:
        # Whorls come up twice as often: their lower cores are the hardest points to place.
        drawn = [*masters, *(master for master in masters if master.pattern == "whorl")]
        self._real = [master for master in drawn if not master.synthetic]
        self._synthetic = [master for master in drawn if master.synthetic]
        self._textures, self._seed = textures, seed
        self._backdrops: dict[tuple[Medium, int], tuple[int, Array]] = {}

    def __call__(
        self,
        number: int,
        shape: Shape,
        medium: Medium | None = None,
        channels: int = 1,
        off_scale: bool = True,
    ) -> Picture:
        """`shape` must be whole cells. With `off_scale`, a few pictures are far from 500 dpi."""
        rng = np.random.default_rng([self._seed, number])
        medium = medium or pick(MEDIA, rng)
        off_scale &= rng.random() < _OFF_SCALE_SHARE
        scale = (
            spread(0.5, 2.6, rng) if off_scale else float(np.exp(rng.triangular(-0.28, 0, 0.36)))
        )
        spots = self._spots(shape, medium, rng)
        posed = [self._pose(spot, shape, scale, rng) for spot in spots]
        if posed and posed[0].master.ridges is None:
            grey = posed[0].pixels(posed[0].master.grey, float(np.median(posed[0].master.grey[0])))
            image = capture(np.repeat(grey[..., None] / 255, channels, axis=2), rng)
            normalised, truth = _normalised(image), transcribe(posed[0])
        else:
            prints = [
                (one, deposit(one, spot, medium == "latent", rng))
                for one, spot in zip(posed, spots, strict=True)
                if one.master.ridges is not None
            ]
            picture = self._backdrop(number, shape, medium, channels, rng)
            if medium == "latent":
                picture = self._obstructed(picture, number, spots, rng)
            for _, laid in prints:
                picture = _developed(picture, laid.coverage, medium, rng)
            image = capture(picture, rng)
            normalised = _normalised(image)
            truth = observe(normalised, prints, medium == "latent")
        if not 0.7 < scale < 1.5:
            truth.judged &= truth.area == 0
            truth.marks = [replace(mark, sure=False) for mark in truth.marks]
        return Picture(image, normalised, truth)

    def _spots(self, shape: Shape, medium: Medium, rng: Generator) -> list[complex]:
        if medium == "decoy" or (medium == "latent" and rng.random() < _EMPTY_LATENTS):
            return []
        spot = complex(shape[1] * rng.triangular(0, 0.5, 1), shape[0] * rng.triangular(0, 0.5, 1))
        if medium == "live" or rng.random() > 0.1:
            return [spot]
        return [spot, spot + clutter.heading(rng) * rng.uniform(170, 380)]

    def _pose(self, spot: complex, shape: Shape, scale: float, rng: Generator) -> Posed:
        synthetic = not self._real or (self._synthetic and rng.random() < _SYNTHETIC_SHARE)
        pool = self._synthetic if synthetic else self._real
        master = pool[rng.integers(len(pool))]
        if master.marks and rng.random() < 0.75:
            anchor = master.marks[rng.integers(len(master.marks))].at
        else:
            height, width = master.grey.shape
            anchor = complex(width * rng.triangular(0, 0.5, 1), height * rng.triangular(0, 0.5, 1))
        return place(master, Pose(spot, anchor, scale, rng), shape)

    def _backdrop(
        self, number: int, shape: Shape, medium: Medium, channels: int, rng: Generator
    ) -> Array:
        if channels > 1 or max(shape) > _BACKDROP_PX:
            return self._drawn(shape, medium, channels, rng)
        lifetime = round(_PICTURES_PER_BACKDROP / (3 if medium == "latent" else 1))
        serial = number // lifetime + int(rng.integers(_BACKDROPS_IN_USE))
        slot = (medium, serial % _BACKDROPS_IN_USE)
        if slot not in self._backdrops or self._backdrops[slot][0] != serial:
            own = np.random.default_rng([self._seed, serial, list(MEDIA).index(medium), 1])
            self._backdrops[slot] = serial, self._drawn((_BACKDROP_PX,) * 2, medium, 1, own)
        whole = np.rot90(self._backdrops[slot][1], int(rng.integers(4)))
        return np.ascontiguousarray(cut(whole[::-1] if rng.random() < 0.5 else whole, shape, rng))

    def _obstructed(
        self, picture: Array, number: int, spots: list[complex], rng: Generator
    ) -> Array:
        """Left to chance, clutter would seldom cross the very point that has to be found."""
        shape, channels = (picture.shape[0], picture.shape[1]), picture.shape[2]
        if rng.random() < 0.25:  # where lifting tapes or pieces of paper meet
            for _ in range(rng.integers(1, 4)):
                piece = self._backdrop(number, shape, "latent", channels, rng)
                picture = backdrop.paint(picture, clutter.corner(shape, rng), piece)
        for _ in range(rng.integers(3)):
            spot = spots[0] if spots else clutter.anywhere(shape, rng)
            coverage = clutter.obstacle(shape, spot, rng)
            if rng.random() < 0.25:
                under = self._backdrop(number, shape, "latent", channels, rng)
            else:
                under = picture * backdrop.tint(spread(0.08, 0.6, rng), channels, rng)
            picture = backdrop.paint(picture, coverage, under)
        return picture

    def _drawn(self, shape: Shape, medium: Medium, channels: int, rng: Generator) -> Array:
        if medium in ("live", "card"):
            drawn = (backdrop.sensor if medium == "live" else backdrop.card)(shape, channels, rng)
        else:
            draw = backdrop.scene if medium == "latent" else backdrop.decoy
            drawn = draw(shape, channels, self._textures, rng)
        return drawn.astype(np.float32, copy=False)


def _developed(picture: Array, coverage: Array, medium: Medium, rng: Generator) -> Array:
    """Dark powder and ink dim the surface, ninhydrin dyes it purple, and fuming whitens it."""
    channels = picture.shape[2]
    if medium != "latent":
        return backdrop.paint(picture, coverage * rng.triangular(0.25, 1, 1), picture * 0.02)
    coverage = coverage * rng.uniform(0.2, 1)
    method = pick({"powder": 0.65, "ninhydrin": 0.23, "fuming": 0.12}, rng)
    if method == "fuming":
        return backdrop.paint(
            picture * rng.uniform(0.4, 0.8), coverage, backdrop.tint(0.95, channels, rng)
        )
    purple = np.array([0.45, 0.08, 0.5] if channels > 1 else [0.24], np.float32)
    dye = purple if method == "ninhydrin" else backdrop.tint(0.03, channels, rng)
    return backdrop.paint(picture, coverage, picture * dye)


def _normalised(image: Array) -> Array:
    return normalise(image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
