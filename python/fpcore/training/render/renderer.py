"""One picture and its labels from a seed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from fpcore.kernels import normalise
from fpcore.pipeline.conventions import CELL_PX
from fpcore.training.labels.flow import Array
from fpcore.training.labels.master import Master
from fpcore.training.render import backdrop, clutter, media
from fpcore.training.render.camera import capture
from fpcore.training.render.media import MEDIA, Medium
from fpcore.training.render.noise import Shape, cut, pick, spread
from fpcore.training.render.pose import Pose, Posed, place
from fpcore.training.render.truth import Truth, observe, transcribe

_EMPTY_LATENT_SHARE, _GHOST_SHARE, _JOINT_SHARE = 0.1, 0.3, 0.3
# Regular prints are hardest to tell from drawings when they are clean.
_AS_IF_DRAWN_SHARE = 0.55
# A few hundred real fingers are soon learnt by heart.
_SYNTHETIC_SHARE = 0.6
# Pictures far from 500 dpi teach the mask to show at a wrong resolution.
_OFF_SCALE_SHARE = 0.03
# A backdrop costs as much as ten pictures, so each is drawn large and cut from many times.
_BACKDROP_PX, _BACKDROPS_IN_USE, _PICTURES_PER_BACKDROP = 576, 96, 160
_GROUNDS: dict[Medium, Medium] = {"cluttered": "latent", "photograph": "live"}


class Picture(NamedTuple):
    """`normalised` is the network's input for `image`. The first of `prints` is the main one."""

    image: Array
    normalised: Array
    truth: Truth
    prints: Sequence[Posed] = ()

    @property
    def grey(self) -> Array:
        return _grey(self.image)


class Renderer:
    """Picture number n depends only on n, the seed, the masters and the textures."""

    def __init__(self, masters: Sequence[Master], textures: Sequence[Array], seed: int) -> None:
        # Whorls come up twice as often: their lower cores are the hardest points to place.
        drawn = [*masters, *(master for master in masters if master.pattern == "whorl")]
        self._real = [master for master in drawn if not master.synthetic]
        self._synthetic = [master for master in drawn if master.synthetic]
        self._joints = [master for master in masters if not master.fingertip]
        self._textures, self._seed = textures, seed
        self._backdrops: dict[tuple[Medium, int], tuple[int, Array]] = {}

    def __call__(
        self,
        number: int,
        shape: Shape,
        medium: Medium | None = None,
        channels: int = 1,
        off_scale: bool = True,
        finger: int | None = None,
    ) -> Picture:
        """`shape` must be whole cells. With `off_scale`, a few pictures are far from 500 dpi.

        Pictures with the same `finger` are posed about the same spot of the same master.
        """
        rng = np.random.default_rng([self._seed, number])
        free, medium = medium is None, medium or pick(MEDIA, rng)
        off_scale &= rng.random() < _OFF_SCALE_SHARE
        scale = spread(0.55, 2.2, rng) if off_scale else np.exp(rng.triangular(-0.28, 0, 0.4))
        chooser = rng if finger is None else np.random.default_rng([self._seed, finger, 2])
        posed = [
            self._pose(spot, shape, float(scale), rng, rng if i else chooser)
            for i, spot in enumerate(self._spots(shape, medium, rng))
        ]
        if free and posed and posed[0].master.regular and rng.random() < _AS_IF_DRAWN_SHARE:
            medium = "enhanced"
        if posed and medium in ("live", "card", "photograph") and rng.random() < _JOINT_SHARE:
            posed += self._joint_below(posed[0], shape, rng)
        picture = self._shown(posed, number, shape, medium, channels, rng)
        if not 0.7 < scale < 1.5:
            truth = picture.truth
            truth.judged &= truth.area == 0
            truth.marks = [replace(mark, sure=False) for mark in truth.marks]
        return picture

    def whole(self, number: int, master: Master, medium: Medium) -> Picture:
        """One impression of a given finger, about upright and at its own size."""
        rng = np.random.default_rng([self._seed, number, 3])
        height, width = (n // CELL_PX * CELL_PX for n in master.grey.shape)
        middle, scale = complex(width, height) / 2, float(np.exp(rng.normal(0, 0.02)))
        pose = Pose(middle, middle, scale, rng, turn=rng.normal(0, 0.15))
        posed = [place(master, pose, (height, width))]
        return self._shown(posed, number, (height, width), medium, 1, rng, 0.1)

    def _shown(
        self,
        posed: Sequence[Posed],
        number: int,
        shape: Shape,
        medium: Medium,
        channels: int,
        rng: Generator,
        partial: float | None = None,
    ) -> Picture:
        if posed and posed[0].master.ridges is None:
            grey = posed[0].pixels(posed[0].master.grey, float(np.median(posed[0].master.grey[0])))
            image = capture(np.repeat(grey[..., None] / 255, channels, axis=2), rng)
            return Picture(image, normalise(_grey(image)), transcribe(posed[0]), posed[:1])
        posed = [one for one in posed if one.master.ridges is not None]
        ground = _GROUNDS.get(medium, medium)
        picture, prints = self._backdrop(number, shape, ground, channels, rng), []
        if ground == "latent":
            spots = [one.pose.spot for one in posed]
            picture = self._obstructed(picture, number, spots, medium == "cluttered", rng)
        if medium == "live" and rng.random() < _GHOST_SHARE:
            earlier = self._pose(clutter.anywhere(shape, rng), shape, 1, rng, rng)
            if earlier.master.ridges is not None:
                picture = media.ghost(picture, earlier, bool(posed), rng)
        for one in posed:
            picture, laid = media.lay(picture, one, medium, rng, partial)
            prints.append((one, laid))
        if medium == "enhanced" and rng.random() < 0.7:
            shade = np.clip(picture if rng.random() < 0.5 else 1 - picture, 0, 1)
            image = np.squeeze(255 * shade).astype(np.uint8)
        else:
            image = capture(picture, rng, gentle=medium == "photograph")
        normalised = normalise(grey := _grey(image))
        return Picture(
            image, normalised, observe(grey, normalised, prints, ground == "latent"), posed
        )

    def _spots(self, shape: Shape, medium: Medium, rng: Generator) -> list[complex]:
        if medium == "decoy" or (medium == "latent" and rng.random() < _EMPTY_LATENT_SHARE):
            return []
        spot = complex(shape[1] * rng.triangular(0, 0.5, 1), shape[0] * rng.triangular(0, 0.5, 1))
        others = int(rng.random() < 0.08 * (medium in ("live", "card")))
        if medium == "latent" and max(shape) > 200:
            others = int(rng.choice(3, p=[0.75, 0.17, 0.08]))
        near = 140 if medium == "latent" else 240
        return [
            spot,
            *(spot + clutter.heading(rng) * rng.uniform(near, 380) for _ in range(others)),
        ]

    def _pose(
        self, spot: complex, shape: Shape, scale: float, rng: Generator, chooser: Generator
    ) -> Posed:
        synthetic = not self._real or (self._synthetic and chooser.random() < _SYNTHETIC_SHARE)
        pool = self._synthetic if synthetic else self._real
        master = pool[chooser.integers(len(pool))]
        if master.marks and chooser.random() < 0.75:
            anchor = master.marks[chooser.integers(len(master.marks))].at
        else:
            height, width = master.grey.shape * chooser.triangular(0, 0.5, 1, 2)
            anchor = complex(width, height)
        return place(master, Pose(spot, anchor, scale, rng), shape)

    def _joint_below(self, tip: Posed, shape: Shape, rng: Generator) -> list[Posed]:
        """The next joint, across a crease, if any of it comes into the picture."""
        area = tip.master.area
        if not self._joints or area is None or not tip.master.fingertip or not area.any():
            return []
        left, top, width, height = cv2.boundingRect(area)
        joint = self._joints[rng.integers(len(self._joints))]
        crease = complex(left + width / 2, top + height + rng.uniform(-22, 14))
        if abs(tip.pose.to_picture(crease) - complex(*shape[::-1]) / 2) > max(shape) * 0.6:
            return []
        return [place(joint, tip.pose.onto(crease - joint.grey.shape[1] / 2), shape)]

    def _backdrop(
        self, number: int, shape: Shape, medium: Medium, channels: int, rng: Generator
    ) -> Array:
        if medium == "enhanced":
            return np.ones((*shape, channels), np.float32)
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
        self, picture: Array, number: int, spots: list[complex], patched: bool, rng: Generator
    ) -> Array:
        """Left to chance, clutter would seldom cross the very point that has to be found."""
        shape, channels = (picture.shape[0], picture.shape[1]), picture.shape[2]
        if rng.random() < (0.6 if patched else 0.2):  # where lifting tapes or pieces of paper meet
            for _ in range(rng.integers(1, 4)):
                piece = self._backdrop(number, shape, "latent", channels, rng)
                picture = backdrop.paint(picture, clutter.corner(shape, rng), piece)
        if rng.random() < (0.8 if patched else 0.4):  # a print that is wholly lost teaches little
            picture = backdrop.calmed(picture, rng)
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


def _grey(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
