"""What the glance learns from: rendered pictures at many scales, and pages with no print."""

from __future__ import annotations

import string
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from fpcore._core.glance import BLOCK_PX, halve, textures
from fpcore.training.labels.flow import Array
from fpcore.training.render import clutter
from fpcore.training.render.media import MEDIA
from fpcore.training.render.noise import Shape, clouds, noise, pick, ramp, spread
from fpcore.training.render.renderer import Renderer

_PICTURE_PX = 384
# Lessons are squares of these many blocks, so that they stack into batches.
_SIDES = (6, 12, 24)
# Periods in a level's pixels. Ridges count within the first pair and are background outside the
# second, where a neighbouring level sees them. Their period is taught within the third.
_SEEN_PX, _UNSEEN_PX, _MEASURED_PX = (2.3, 8.2), (1.9, 11.5), (2.0, 11.0)
# Stripes differ from themselves by over the first value at a shift of up to 3 px, and by under the
# second at a longer one. They are taught as ridges with this probability: doubtful, never certain.
_ACROSS_STRIPES, _ALONG_STRIPES, _STRIPES_CHANCE = 1.8, 1.0, 0.75
_SHORT_SHIFTS, _LONG_SHIFTS = slice(0, 18), slice(4, 28)
_SHRINKING = (cv2.INTER_AREA,) * 3 + (cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_NEAREST)


class Scene(NamedTuple):
    """By pixel. `area` is 1, 0 or NaN for unknown, and `period` holds where it is 1."""

    grey: Array
    area: Array
    period: Array


class Lesson(NamedTuple):
    """By block. `ridge` is a probability, and either answer is NaN where it is not taught."""

    textures: Array
    ridge: Array
    log_period: Array


def lessons(renderer: Renderer, numbers: range, seed: int) -> Iterator[Lesson]:
    """Each picture is seen at 500 dpi and at two other resolutions. Every other one adds a page."""
    for number in numbers:
        rng = np.random.default_rng([seed, number, 2])
        medium = pick(MEDIA, rng)
        image, _, truth = renderer(number, (_PICTURE_PX,) * 2, medium, off_scale=False)[:3]
        picture = Scene(image, truth.area, np.where(truth.traced, truth.period, np.nan))
        for scale in (0.5, spread(0.25, 1, rng), spread(0.14, 2.2, rng)):
            scene = _scaled(picture, scale, rng)
            if medium in ("live", "card", "enhanced") and rng.random() < 0.35:
                scene = scene._replace(grey=_faded(scene.grey, rng))
            if rng.random() < 0.15:
                scene = _pasted(scene, _page(rng), rng)
            yield _lenient(_lesson(scene, rng))
        if number % 2:
            yield _lenient(_lesson(_page(rng), rng))


def _lenient(lesson: Lesson) -> Lesson:
    """Leaves stripes to the backbone: a glance that refuses them refuses very clean ridges too."""
    across, along = lesson.textures[_SHORT_SHIFTS].max(0), lesson.textures[_LONG_SHIFTS].min(0)
    striped = ((across > _ACROSS_STRIPES) & (along < _ALONG_STRIPES)).astype(np.float32)
    lesson.ridge[(cv2.blur(striped, (3, 3)) > 0.6) & (lesson.ridge == 0)] = _STRIPES_CHANCE
    return lesson


def _scaled(picture: Scene, scale: float, rng: Generator) -> Scene:
    """As a level of the pyramid: the image itself, or half of one twice as large."""
    side = round(_PICTURE_PX * scale)
    halved = scale == 0.5 or (scale < 1.2 and rng.random() < 0.5)
    size = 2 * side if halved else side
    method = rng.choice(_SHRINKING) if size < _PICTURE_PX else cv2.INTER_CUBIC
    grey = cv2.resize(picture.grey, (size, size), interpolation=method)
    area, period = (
        cv2.resize(cells, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        for cells in picture[1:]
    )
    return Scene(halve(grey) if halved else grey, area, period * scale)


def _bytes(levels: Array) -> Array:
    return np.asarray(np.clip(levels + 0.5, 0, 255), np.uint8)


def _faded(grey: Array, rng: Generator) -> Array:
    """Clear but faint, and perhaps under the shading of a photographed finger."""
    contrast, shape = spread(0.05, 0.6, rng), (grey.shape[0], grey.shape[1])
    levels = grey * np.float32(contrast) + rng.uniform(0, 255 * (1 - contrast))
    if rng.random() < 0.3:
        levels += clouds(shape, 32, rng) * spread(2, 20, rng)
    return _bytes(levels)


def _page(rng: Generator) -> Scene:
    """Paper, a screen or an empty sensor, with crisp text on half of them."""
    side, halved = _SIDES[-1] * BLOCK_PX, rng.random() < 0.6
    shape = (2 * side, 2 * side) if halved else (side, side)
    page = Image.new("L", shape, paper := int(rng.triangular(0, 255, 255)))
    if rng.random() < 0.5:
        size = int(spread(7, 48, rng))
        letters = list(string.ascii_lowercase * 3 + string.printable[:75] + " " * 20 + "_il")
        words = rng.choice(letters, (int(spread(1, 30, rng)), 3 * shape[0] // size))
        text = "\n".join(map("".join, words[:1].repeat(len(words), 0) if size % 4 == 0 else words))
        draw, font = ImageDraw.Draw(page), ImageFont.load_default(size)
        draw.fontmode = "L" if rng.random() < 0.8 else "1"
        ink = paper // 8 if paper > 100 else 230
        at = rng.uniform(-20, shape[0] / 3, 2).tolist()
        draw.multiline_text(at, text, ink, font, spacing=size * spread(0.05, 1.2, rng))
    levels: Array = np.rot90(np.asarray(page, np.float32), int(rng.random() < 0.2))
    if rng.random() < 0.15:
        levels = levels * (1 - _engraving(shape, rng) * spread(0.1, 1, rng))
    if rng.random() < 0.4:
        levels = levels + clouds(shape, 64, rng) * spread(1, 20, rng)
    if rng.random() < 0.75:
        grain = noise(shape, spread(0.3, 1.2, rng), rng) if rng.random() < 0.5 else None
        grain = rng.standard_normal(shape, np.float32) if grain is None else grain
        levels = levels + grain * spread(0.3, 20, rng)
    grey = _bytes(levels)
    if rng.random() < 0.3:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(30, 95))]
        grey = cv2.imdecode(cv2.imencode(".jpg", grey, quality)[1], cv2.IMREAD_UNCHANGED)
    nothing = np.zeros((side, side), np.float32)
    return Scene(halve(grey) if halved else np.array(grey), nothing, nothing + np.nan)


def _engraving(shape: Shape, rng: Generator) -> Array:
    """The ruling of cheques, cards and banknotes: straight or wavy lines, evenly spaced."""
    at = clutter.local(shape, rng)
    sway = np.sin(at.imag / (length := spread(6, 80, rng))) * length * rng.uniform(-0.6, 0.6)
    wave = np.sin((at.real + sway) * (2 * np.pi / spread(2.5, 14, rng)))
    return ramp((wave - rng.uniform(0, 0.6)) * spread(0.5, 2, rng))


def _pasted(scene: Scene, page: Scene, rng: Generator) -> Scene:
    size = rng.integers(32, min(len(scene.grey), len(page.grey)), 2)
    source, target = (
        tuple(
            slice(at, at + n)
            for at, n in zip(rng.integers(len(one.grey) - size), size, strict=True)
        )
        for one in (scene, page)
    )
    for under, over in zip(page, scene, strict=True):
        under[target] = over[source]
    return page


def _lesson(scene: Scene, rng: Generator) -> Lesson:
    fitting = [side for side in _SIDES if side * BLOCK_PX <= len(scene.grey)]
    blocks = fitting[-1] if rng.random() < 0.85 else int(rng.choice(fitting))
    size = blocks * BLOCK_PX - rng.integers(BLOCK_PX, size=2)
    top, left = rng.integers(len(scene.grey) - size + 1)
    grey, area, period = (one[top : top + size[0], left : left + size[1]] for one in scene)

    def by_block(values: Array) -> Array:
        padded = np.pad(values, [(0, -n % BLOCK_PX) for n in size], "edge").astype(np.float32)
        return np.asarray(cv2.resize(padded, (blocks, blocks), interpolation=cv2.INTER_AREA))

    ridge, period = by_block(area == 1) >= 0.5, by_block(period)

    def within(limits: tuple[float, float]) -> Array:
        return np.asarray(ridge & (period >= limits[0]) & (period <= limits[1]))

    background = (by_block(area == 0) > 0.99) | (period < _UNSEEN_PX[0]) | (period > _UNSEEN_PX[1])
    return Lesson(
        textures(grey).astype(np.float16),
        np.select([within(_SEEN_PX), background], [1, 0], np.nan).astype(np.float32),
        np.log2(np.where(within(_MEASURED_PX), period, np.nan)),
    )
