"""Slaps, thumbs and loose prints on one image, with each fingertip's true box."""

from __future__ import annotations

import cmath
import csv
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from fpcore.errors import InputError
from fpcore.pipeline.conventions import DPI
from fpcore.pipeline.pieces import Fingertip
from fpcore.results import Hand
from fpcore.training.labels.flow import Array, as_pairs, positions
from fpcore.training.labels.master import Master
from fpcore.training.render import backdrop, clutter, media
from fpcore.training.render.camera import capture
from fpcore.training.render.media import Medium
from fpcore.training.render.noise import noise, ramp, spread
from fpcore.training.render.pose import Pose, place

_CORNERS = ("tl", "tr", "bl", "br")
_WIDEST_PX, _TALLEST_PX, _MARGIN_PX, _ROLLED_PX = 1536, 1280, 24, 400
# A fingertip with less than this in the image has no box.
_LEAST_SHOWN_PX = 130 * 130


class Shape(NamedTuple):
    """One real slap's boxes by finger position, and its image's size, at 500 dpi."""

    boxes: dict[int, Fingertip]
    size: complex


class Scene(NamedTuple):
    """Loose prints have no `hand`, and are numbered from -1 downwards."""

    image: Array
    hand: Hand | None
    fingers: dict[int, Fingertip]
    joints: list[Fingertip]


def read_shapes(folder: Path) -> list[Shape]:
    """The box files of NIST's SlapSeg, whose image names hold the resolution and the size."""
    boxes: dict[tuple[str, complex], dict[int, Fingertip]] = defaultdict(dict)
    tables = (path.read_text("utf-8-sig").splitlines() for path in sorted(folder.glob("*.csv")))
    for row in (row for lines in tables for row in csv.DictReader(lines)):
        named = re.search(r"_(\d+)_1[345]_(\d+)x(\d+)", row.get("filename", ""))
        if named and "NA" not in row.values():  # as a missing finger has
            scale = DPI / int(named[1])
            a, b, c, d = (
                complex(float(row[k + "x"]), float(row[k + "y"])) * scale for k in _CORNERS
            )
            if abs(b - a) > 100 and abs(c - a) > 100:
                box = Fingertip((a + b) / 2, (c + d) / 2, abs(b - a), (c - a) / abs(c - a), 1)
                size = complex(int(named[2]), int(named[3])) * scale
                boxes[row["filename"], size][int(row["frgp"])] = box
    if not boxes:
        raise InputError(f"{folder} has no CSV of SlapSeg's fingertip boxes; see docs/training.md")
    return [Shape(own, size) for (_, size), own in boxes.items()]


class Composer:
    """Scene number n depends only on n, the seed, the masters and the shapes."""

    def __init__(
        self,
        masters: Sequence[Master],
        shapes: Sequence[Shape],
        textures: Sequence[Array],
        seed: int,
    ) -> None:
        usable = [
            m
            for m in masters
            if m.ridges is not None and m.area is not None and m.area.any() and not m.regular
        ]
        self._joints = [master for master in usable if not master.fingertip]
        tips = [
            master for master in usable if master.fingertip and (master.synthetic or master.pattern)
        ]
        self._pools = [
            pool for kind in (False, True) if (pool := [m for m in tips if m.synthetic == kind])
        ]
        self._shapes, self._textures, self._seed = shapes, textures, seed
        shares = np.array([2.0 if {1, 6} & shape.boxes.keys() else 1 for shape in shapes])
        self._shares = shares / shares.sum()  # the boxes have few pairs of thumbs

    def slap(self, number: int) -> Scene:
        rng = np.random.default_rng([self._seed, number, 4])
        boxes, size = _varied(self._shapes[rng.choice(len(self._shapes), p=self._shares)], rng)
        hand: Hand = "thumbs" if {1, 6} & boxes.keys() else "right" if min(boxes) < 6 else "left"
        medium: Medium = "card" if size.imag < 1100 and rng.random() < 0.75 else "live"
        for _ in range(rng.choice(3, p=[0.8, 0.15, 0.05]) if len(boxes) > 2 else 0):
            del boxes[int(rng.choice(list(boxes)))]
        picture = self._ground(size, medium, rng)
        for _ in range(rng.integers(4) if medium == "card" else 0):  # the neighbouring impressions
            side = rng.choice([-1, 1, -1j])
            edge = size / 2 + side.real * size.real / 2 + 1j * side.imag * size.imag / 2
            along = rng.uniform(-0.5, 0.5) * (1j * size.imag if side.real else size.real)
            at = edge + along + side * rng.uniform(40, 130) * (1 if side.real else 1.6)
            width = rng.uniform(280, 350) if side.real else rng.uniform(350, 480)
            self._print(picture, Fingertip(at - 240j, at + 240j, width, 1j, 1), medium, rng)
        return self._finished(picture, hand, boxes, medium, rng)

    def loose(self, number: int) -> Scene:
        """A row of rolled or plain prints that may touch, or latents that lie any way."""
        rng = np.random.default_rng([self._seed, number, 5])
        medium: Medium = ("card", "live", "latent")[rng.choice(3, p=[0.45, 0.3, 0.25])]
        count, width = (
            int(rng.choice([1, 1, 2, 3])),
            spread(250, 350 if medium == "latent" else 560, rng),
        )
        if rolled := medium != "latent" and rng.random() < 0.5:  # from nail to nail
            width = rng.uniform(480, 720)
        size, boxes = complex(min(count * width + 300, _WIDEST_PX), 800), {}
        for i in range(count):
            at = size / 2 + (i - (count - 1) / 2) * width * rng.uniform(0.85, 1.15) - 60j
            down = 1j * cmath.exp(1j * rng.normal(0, 1.5 if medium == "latent" else 0.12))
            half, at = down * rng.uniform(200, 260 if rolled else 290), at + 1j * rng.normal(0, 50)
            boxes[-1 - i] = Fingertip(at - half, at + half, width, down, 1)
        return self._finished(self._ground(size, medium, rng), None, boxes, medium, rng)

    def _ground(self, size: complex, medium: Medium, rng: Generator) -> Array:
        """Drawn at half size, which also gives a card's handwriting its true size."""
        shape = (int(size.imag) // 8 * 4, int(size.real) // 8 * 4)
        if medium == "latent":
            small = backdrop.scene(shape, 1, self._textures, rng)[..., 0]
        else:
            small = (backdrop.card if medium == "card" else backdrop.sensor)(shape, 1, rng)[..., 0]
        small = np.ascontiguousarray(small, np.float32)
        if medium == "card":
            small *= 1 - clutter.handwriting(shape, rng) * rng.uniform(0, 0.9)
            for _ in range(rng.choice(3, p=[0.4, 0.5, 0.1])):  # punched holes
                at = clutter.anywhere(shape, rng)
                cv2.circle(small, (int(at.real), int(at.imag)), int(rng.uniform(28, 38)), 0.03, -1)
        return np.asarray(cv2.resize(small, None, fx=2, fy=2))

    def _finished(
        self,
        picture: Array,
        hand: Hand | None,
        boxes: dict[int, Fingertip],
        medium: Medium,
        rng: Generator,
    ) -> Scene:
        joints: list[Fingertip] = []
        fingers, flat = {}, rng.random() < (0.85 if hand in ("left", "right") else 0.5)
        for position, box in boxes.items():
            if shown := self._print(picture, box, medium, rng):
                fingers[position] = shown
            for _ in range(2 if flat and self._joints and rng.random() < 0.85 else 0):
                gap = rng.uniform(-10, 45) if rng.random() < 0.75 else rng.uniform(40, 190)
                down = box.down * cmath.exp(1j * rng.normal(0, 0.07))
                start, width = box.crease + down * gap, box.width * rng.uniform(0.6, 1.05)
                box = Fingertip(start, start + down * rng.uniform(150, 440), width, down, 0)
                joints += filter(None, [self._print(picture, box, medium, rng)])
        return Scene(capture(picture[..., None], rng, may_invert=False), hand, fingers, joints)

    def _print(
        self, picture: Array, box: Fingertip, medium: Medium, rng: Generator
    ) -> Fingertip | None:
        """Inks a fingertip, or a joint if the box's chance is 0. Returns the box of what shows."""
        if not (
            -200 < box.middle.real < picture.shape[1] + 200
            and -260 < box.middle.imag < len(picture) + 200
        ):
            return None
        pool = self._pools[rng.integers(len(self._pools))] if box.chance else self._joints
        if box.width > _ROLLED_PX and box.chance:  # only synthetic prints are rolled
            pool = self._pools[-1]
        master = pool[rng.integers(len(pool))]
        if box.width > _ROLLED_PX and box.chance:
            master = max(
                (pool[i] for i in rng.integers(len(pool), size=8)), key=lambda m: m.grey.shape[1]
            )
        assert master.area is not None
        left, top, width, height = cv2.boundingRect(master.area)
        scale = float(
            np.clip(
                max(box.length / height, box.width / width * (box.width > _ROLLED_PX)),
                0.8,
                1.35 if master.synthetic else 1.15,
            )
        )
        # A thumb in particular may touch with little of the skin below its pattern.
        raised = rng.uniform(0, 0.25) * (master.synthetic and rng.random() < 0.35)
        if box.width > _ROLLED_PX:  # what is too long goes from both ends
            raised = max(1 - box.length / scale / height, 0) * rng.uniform(0.3, 0.7)
        foot = complex(left + width / 2, top + height * (1 - raised))
        if master.synthetic:
            master = replace(
                master, area=master.area * _outline(master.area.shape, foot, box, scale, rng)
            )
        shape = tuple(
            int(n * scale + 2 * _MARGIN_PX) // 4 * 4 for n in (height, min(width, box.width * 1.3))
        )
        spot = complex(shape[1] / 2, shape[0] - _MARGIN_PX)
        posed = place(master, Pose(spot, foot, scale, rng, turn=0), (shape[0], shape[1]))
        ink, laid = media.lay(np.ones((*shape, 1), np.float32), posed, medium, rng, 0.04)
        if rng.random() < (0.1 if box.chance else 0.35):  # dry skin
            ink += (1 - ink) * ramp(noise((shape[0], shape[1]), 2, rng) + rng.uniform(-0.3, 0.8))[
                ..., None
            ]
        turn = box.down / 1j
        matrix = as_pairs(np.array([turn, 1j * turn, box.crease - spot * turn])).T
        picture *= cv2.warpAffine(
            ink, matrix, picture.shape[::-1], flags=cv2.INTER_LINEAR, borderValue=1
        )
        touched = (
            positions(shape[0], shape[1], 8)[
                laid.touch[4::8, 4::8][: shape[0] // 8, : shape[1] // 8] > 0.5
            ]
            - spot
        ) * turn + box.crease
        x, y = touched.real, touched.imag
        return _boxed(
            touched[(x >= 0) & (y >= 0) & (x < picture.shape[1]) & (y < len(picture))], box
        )


def _outline(
    shape: tuple[int, ...], foot: complex, box: Fingertip, scale: float, rng: Generator
) -> Array:
    """An oval fingertip or a squarer joint that stands on `foot`, with a ragged edge."""
    rough = noise((shape[0], shape[1]), 22, rng) * spread(0.02, 0.15 if box.chance else 0.3, rng)
    x = (np.arange(shape[1], dtype=np.float32) - foot.real) * scale / (box.width / 2)
    y = (np.arange(shape[0], dtype=np.float32) - foot.imag) * scale / (box.length / 2) + 1
    powers = np.where(y < 0, rng.uniform(2, 2.8) if box.chance else 6, rng.uniform(2, 6))
    return np.asarray(
        np.abs(x) ** rng.uniform(2, 6 if box.width > _ROLLED_PX else 3)
        + (np.abs(y) ** powers)[:, None]
        + rough
        < 1
    )


def _boxed(touched: Array, box: Fingertip) -> Fingertip | None:
    if len(touched) * 8**2 < _LEAST_SHOWN_PX:
        return None
    upright = touched / box.down
    (near, far), (right, left) = (
        np.percentile(v, [0.5, 99.5]) for v in (upright.real, upright.imag)
    )
    tip, crease = (complex(end, (left + right) / 2) * box.down for end in (near - 8, far + 8))
    return Fingertip(tip, crease, float(left - right) + 16, box.down, box.chance)


def _varied(shape: Shape, rng: Generator) -> tuple[dict[int, Fingertip], complex]:
    """Another hand like it, perhaps the other one, laid down in a frame of its own."""
    middle = complex(np.mean([box.middle for box in shape.boxes.values()]))
    mirror, scale, splay = rng.random() < 0.5, rng.normal(1, 0.05), rng.uniform(0.82, 1.08)
    thumbs = bool({1, 6} & shape.boxes.keys())
    size = complex(
        min(shape.size.real, _WIDEST_PX)
        if not thumbs or rng.random() < 0.5
        else rng.uniform(800, 1100),
        rng.uniform(930, 1020) if shape.size.imag < 1100 or rng.random() < 0.5 else _TALLEST_PX,
    )
    lean = complex(np.mean([box.down for box in shape.boxes.values()])) / 1j
    turn = cmath.exp(1j * (rng.normal(0, 0.1) if rng.random() < 0.7 else rng.uniform(-0.75, 0.75)))
    shift, boxes = complex(rng.normal(0, 50), rng.normal(-40, 70)), {}
    for position, box in shape.boxes.items():
        crease = (box.crease - middle) / lean * abs(lean)
        across = np.sign(crease.real) * rng.uniform(170, 330) if thumbs else crease.real * splay
        crease = complex(across, crease.imag) * scale + complex(
            rng.normal(0, 10), rng.normal(0, 22)
        )
        down = 1j * cmath.exp(1j * (rng.normal(0, 0.07) + crease.real / 4000 * rng.uniform(0, 1)))
        if mirror:
            position, crease, down = (position + 4) % 10 + 1, -crease.conjugate(), -down.conjugate()
        width = box.width * scale * rng.normal(1, 0.1 if thumbs else 0.05)
        # NIST's box stops at the image's edge, and the finger does not.
        length = max(box.length * scale, width * rng.uniform(1.25, 1.6))
        crease, down = crease * turn + size / 2 + shift, down * turn
        boxes[position] = Fingertip(crease - down * length, crease, width, down, 1)
    return boxes, size
