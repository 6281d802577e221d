"""Things that are not skin. Each function returns a coverage from 0 to 1."""

from __future__ import annotations

import string
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from fpcore.training.labels.flow import Array, as_pairs, positions, sample, smooth
from fpcore.training.render.noise import Shape, clouds, noise, pick, ramp, spread, streaks


def anywhere(shape: Shape, rng: Generator) -> complex:
    return complex(rng.uniform(0, shape[1]), rng.uniform(0, shape[0]))


def heading(rng: Generator) -> complex:
    """Any direction, but often square to the page."""
    quarters = rng.uniform(0, 4) if rng.random() < 0.6 else rng.integers(4) + rng.normal(0, 0.02)
    return complex(1j**quarters)


def local(shape: Shape, rng: Generator) -> Array:
    """Pixel positions in a frame with a random origin and heading."""
    return (positions(*shape) - anywhere(shape, rng)) * heading(rng)


def stroke(canvas: Array, path: Any, width: float, shade: int = 255) -> None:
    points = np.rint(as_pairs(np.asarray(path)) * 8).astype(np.int32)
    cv2.polylines(canvas, [points], False, shade, max(round(width), 1), cv2.LINE_AA, 3)


def _coverage(canvas: Array) -> Array:
    return canvas.astype(np.float32) / 255


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def text(shape: Shape, rng: Generator, lines: int | None = None) -> Array:
    size, zoom = int(spread(9, 40, rng)), rng.uniform(0.7, 1.8)
    lines = lines or int(spread(1, 14, rng))
    letters = [string.ascii_uppercase, string.ascii_lowercase, string.digits + "OCGUS"]
    alphabet = list(letters[rng.integers(3)] + "    ")
    leading = int(size * rng.uniform(1.0, 2.2))
    page = Image.new("L", (int(max(shape) * rng.uniform(0.4, 1.3)), leading * lines + size))
    bold = int(size > 18 and rng.random() < 0.5)
    for line in range(lines):
        words = "".join(rng.choice(alphabet, 2 * page.width // size))
        ImageDraw.Draw(page).text((0, line * leading), words, 255, _font(size), stroke_width=bold)
    along, centre = heading(rng) * zoom, anywhere(shape, rng)
    down = along * complex(rng.choice([0, -0.25]), rng.uniform(0.85, 1.4))
    corner = centre - along * page.width / 2 - down * page.height / 2
    matrix = as_pairs(np.array([along, down, corner])).T
    return _coverage(cv2.warpAffine(np.asarray(page), matrix, shape[::-1]))


def small_print(shape: Shape, rng: Generator) -> Array:
    """A block of text whose lines lie about as far apart as ridges."""
    size, pitch = int(spread(7, 22, rng)), spread(7, 15, rng)
    leading, lines = int(size * rng.uniform(1.05, 1.7)), int(rng.integers(10, 40))
    page = Image.new("L", (int(leading / pitch * rng.uniform(200, 500)), leading * lines))
    alphabet, words = (
        list(string.ascii_lowercase * 2 + string.ascii_uppercase + " " * 14 + "_:,."),
        "",
    )
    fresh = rng.choice([0, 1, 1])  # a form repeats its lines
    for line in range(lines):
        words = (
            "".join(rng.choice(alphabet, 2 * page.width // size)) if fresh or not words else words
        )
        ImageDraw.Draw(page).text((0, line * leading), words, 255, _font(size))
    zoom, along = pitch / leading, heading(rng)
    block = cv2.resize(np.asarray(page), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    block = np.pad(block, ((0, int(rng.integers(60))),) * 2)
    matrix = as_pairs(np.array([along, 1j * along, anywhere(shape, rng)])).T
    return _coverage(cv2.warpAffine(block, matrix, shape[::-1], borderMode=cv2.BORDER_WRAP))


def handwriting(shape: Shape, rng: Generator) -> Array:
    canvas, along = np.zeros(shape, np.uint8), heading(rng)
    size, width = spread(6, 40, rng), spread(1.5, 9, rng)
    for _ in range(rng.integers(1, 7)):
        knots = rng.normal(size=(int(rng.integers(6, 40)), 2)).astype(np.float32)
        curve = cv2.resize(knots, (2, len(knots) * 8), interpolation=cv2.INTER_CUBIC)
        path = curve[:, 0] * 0.6 + 1j * curve[:, 1] + np.arange(len(curve)) / 16
        stroke(canvas, anywhere(shape, rng) + along * size * path, min(width, size / 2))
    return _coverage(canvas)


def marker(shape: Shape, rng: Generator) -> Array:
    """The arc that an examiner draws around a latent."""
    canvas, width = np.zeros(shape, np.uint8), spread(8, 42, rng)
    turn = np.linspace(0, rng.uniform(1, 5), 40)
    arc = (np.cos(turn) + 1j * np.sin(turn) * rng.uniform(1, 2.2)) * spread(50, 330, rng)
    path = (arc - arc[rng.integers(40)]) * heading(rng) + anywhere(shape, rng)
    stroke(canvas, path, width)
    for _ in range(rng.integers(0, 5)):  # the felt tip leaves stripes
        shift = complex(*rng.normal(0, width / 5, 2))
        stroke(canvas, path + shift, rng.uniform(1, 4), int(rng.uniform(130, 240)))
    return _coverage(canvas)


def rules(shape: Shape, rng: Generator) -> Array:
    """Ruled lines, card borders and scratches."""
    canvas, along, start = np.zeros(shape, np.uint8), heading(rng), anywhere(shape, rng)
    gap, width, scratches = spread(14, 130, rng), spread(1, 8, rng), rng.random() < 0.35
    for i in range(int(spread(1, 14, rng))):
        at = anywhere(shape, rng) if scratches else start + 1j * along * gap * i
        reach = along * (np.exp(0.5j * rng.normal()) * spread(15, 300, rng) if scratches else 2000)
        stroke(canvas, [at - reach, at + reach], min(width, 2 if scratches else gap / 3))
    return _coverage(canvas)


def ruler(shape: Shape, rng: Generator) -> Array:
    canvas, along, start = np.zeros(shape, np.uint8), heading(rng), anywhere(shape, rng)
    gap, length = rng.choice([9.85, 19.7, 15.6, 31.2]), rng.uniform(25, 60)
    for i in range(-60, 60):
        at = start + along * gap * i
        stroke(canvas, [at, at + 1j * along * length * (1 + 0.6 * (i % 5 == 0))], gap / 5)
    return _coverage(canvas)


def stamp(shape: Shape, rng: Generator) -> Array:
    """Rings, stars and boxes."""
    canvas = np.zeros(shape, np.uint8)
    for _ in range(rng.integers(1, 5)):
        corners, centre = int(rng.choice([3, 4, 10, 48, 48])), anywhere(shape, rng)
        outline = np.exp(2j * np.pi * np.arange(corners + 1) / corners) * heading(rng)
        outline[1::2] *= 0.45 if corners == 10 else 1
        radius, gap, width = spread(10, 140, rng), rng.uniform(7, 22), spread(1.5, 6, rng)
        for ring in range(rng.integers(1, 4)):
            stroke(canvas, centre + outline * (radius + ring * gap), width)
    return _coverage(canvas) * ramp(noise(shape, spread(1, 6, rng), rng) + rng.uniform(0.5, 3))


def pattern(shape: Shape, rng: Generator) -> Array:
    """Print, weave and engraving: as fine as ridges, but too regular.

    Bars at a ridge's own spacing are left out: nothing tells them from clean, straight ridges.
    """
    period = spread(4, 30, rng)
    at = local(shape, rng) * (2 * np.pi / period)
    bars = 0 if 6.5 < period < 14 else 4
    kind = pick({"dots": 2, "grid": 2, "waves": 1, "barcode": 1, "bars": bars}, rng)
    if kind == "bars":
        wave = np.sin(at.real)
    elif kind == "dots":
        wave = np.sin(at.real) * np.sin(at.imag)
    elif kind == "grid":
        wave = np.maximum(np.sin(at.real), np.sin(at.imag * rng.uniform(0.4, 1))) - 0.5
    elif kind == "waves":
        wave = np.sin(at.real + rng.uniform(2, 8) * np.sin(at.imag / rng.uniform(3, 8)))
    else:
        wave = streaks(shape, spread(1, 4, rng), 1e4, rng)
    extent = panel(shape, rng) if rng.random() < 0.7 else 1
    return np.asarray(ramp((wave - rng.uniform(-0.3, 0.6)) * spread(0.6, 4, rng)) * extent)


def contours(shape: Shape, rng: Generator) -> Array:
    """Level lines, as on a map or around a knot in wood. Unlike ridges they never end or fork."""
    if rng.random() < 0.5:
        height = noise(shape, spread(32, 64, rng), rng)
    else:
        along = heading(rng)
        at, height = positions(*shape) * along, np.zeros(shape, np.float32)
        for knot in range(rng.integers(1, 4)):
            away = at - anywhere(shape, rng) * along
            reach = np.hypot(away.real, away.imag / rng.uniform(1, 2.5)) / 60
            height = reach if knot == 0 else -np.logaddexp(-3 * height, -3 * reach) / 3
        height = height + np.sqrt(np.abs(height) + 0.2) * rng.uniform(0, 2)
        height = height + noise(shape, spread(16, 64, rng), rng) * spread(0.03, 0.3, rng)
    height = smooth(height, 3)
    slope = float(np.median(np.hypot(*np.gradient(height[::4, ::4])))) / 4
    wave = np.sin(height * (2 * np.pi / slope / spread(7, 22, rng)))
    return ramp((wave - rng.uniform(-0.2, 0.8)) * spread(0.5, 4, rng))


def panel(shape: Shape, rng: Generator) -> Array:
    """A straight-edged piece: tape, a label, the corner of a card."""
    at = local(shape, rng)
    inside = np.minimum(
        spread(40, 400, rng) - np.abs(at.real), spread(60, 900, rng) - np.abs(at.imag)
    )
    return ramp(inside / spread(1, 4, rng))


def corner(shape: Shape, rng: Generator) -> Array:
    """All that lies beyond two sharp edges, which are square to the page."""
    coverage, at = np.zeros(shape, np.float32), anywhere(shape, rng)
    coverage[: int(at.imag), : int(at.real)] = 1
    return coverage[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]


def oval(shape: Shape, centre: complex, radius: float, rng: Generator) -> Array:
    """Pixels inside the ragged edge of a fingertip's touch; negative outside."""
    coarse = (positions(shape[0] + 7, shape[1] + 7, 8) - centre) * heading(rng)
    reach = radius - np.hypot(coarse.real, coarse.imag / rng.uniform(1, 1.8))
    depth = cv2.resize(reach.astype(np.float32), None, fx=8, fy=8)[: shape[0], : shape[1]]
    return np.asarray(cv2.scaleAdd(noise(shape, 22, rng), rng.uniform(2, 13), depth))


def smudge(shape: Shape, rng: Generator) -> Array:
    """A touch that left no ridges."""
    touch = ramp(oval(shape, anywhere(shape, rng), spread(20, 150, rng), rng) / spread(4, 50, rng))
    grain = noise(shape, spread(0.7, 3, rng), rng) * spread(0.05, 0.6, rng)
    if rng.random() < 0.4:
        grain = grain + streaks(shape, spread(1, 5, rng), spread(3, 15, rng), rng) * 0.15
    return touch * ramp(grain + clouds(shape, 16, rng) * 0.2 + rng.uniform(0, 0.5))


def powder(shape: Shape, rng: Generator) -> Array:
    """Specks that gather in drifts."""
    drift = clouds(shape, spread(15, 64, rng), rng) * rng.uniform(0.1, 0.9)
    specks = noise(shape, spread(0.7, 2.6, rng), rng) + noise(shape, 4, rng) * rng.uniform(0, 0.6)
    return ramp((specks + drift - rng.uniform(0.6, 2.8)) * spread(0.4, 2, rng))


def brushing(shape: Shape, rng: Generator) -> Array:
    marks = streaks(shape, spread(0.8, 6, rng), spread(4, 40, rng), rng)
    return ramp(marks * spread(0.1, 0.5, rng)) * ramp(clouds(shape, 45, rng) * 0.5)


def fibres(shape: Shape, rng: Generator) -> Array:
    """Fur, hair, tissue and wood: they flow and whirl as ridges do, but keep no even spacing."""
    at = local(shape, rng)
    at = at + (noise(shape, 45, rng) + 1j * noise(shape, 45, rng)) * spread(2, 30, rng)
    power = rng.choice([0.5, 0.7, 1, 1, 1.5])
    bent = 150 / power * (np.abs(at) / 150) ** power * np.exp(1j * power * np.angle(at))
    bent = bent.real + 1j * bent.imag / spread(2.5, 16, rng)
    strands = np.zeros(shape, np.float32)
    for width in spread(0.6, 2.5, rng) * np.array([1, 2.2, 5]):
        grain = noise((512, 512), 1, rng)
        strands += sample(grain, bent / width + 256 + 256j, cv2.BORDER_REFLECT) * rng.uniform(
            0.3, 1
        )
    return ramp(strands * spread(0.1, 0.45, rng) - rng.uniform(0, 0.3))


def tangle(shape: Shape, rng: Generator) -> Array:
    """Nested, broken arcs of uneven width: folds, rims and emblems."""
    canvas = np.zeros(shape, np.uint8)
    for _ in range(rng.integers(3, 25)):
        centre, radius, squash = anywhere(shape, rng), spread(4, 120, rng), spread(0.3, 1, rng)
        along, start = heading(rng), rng.uniform(0, 7)
        for _ in range(rng.integers(1, 8)):
            turn = start + rng.normal(0, 0.6) + np.linspace(0, rng.uniform(1, 7), 30)
            radius += spread(2.5, 22, rng)
            arc = (np.cos(turn) + 1j * squash * np.sin(turn)) * along * radius
            stroke(canvas, centre + arc, spread(1, 8, rng), int(rng.integers(256)))
    return _coverage(canvas)


def stain(shape: Shape, rng: Generator) -> Array:
    return ramp(
        (clouds(shape, spread(12, 64, rng), rng) - rng.uniform(0, 1.5)) * spread(0.3, 5, rng)
    )


def objects(shape: Shape, rng: Generator) -> Array:
    """Shaded shapes that hide each other, with the edges and gradients of a photograph."""
    canvas = np.full(shape, rng.integers(256), np.uint8)
    smallest = spread(2, 25, rng)
    for _ in range(int(spread(20, 500, rng))):
        corners = int(rng.choice([3, 4, 4, 24, 24]))
        turn = np.exp(2j * np.pi * np.arange(corners) / corners)
        size, centre = smallest / rng.uniform(0.03, 1), anywhere(shape, rng)
        outline = (turn.real + 1j * turn.imag * spread(0.08, 1, rng)) * heading(rng) * size
        for nested in range(1 if rng.random() < 0.9 else rng.integers(2, 6)):
            points = np.rint(as_pairs(centre + outline * 0.75**nested)).astype(np.int32)
            cv2.fillPoly(canvas, [points], int(rng.integers(256)), cv2.LINE_AA)
    at = as_pairs(positions(*shape)) + np.dstack(
        [noise(shape, 16, rng), noise(shape, 16, rng)]
    ) * rng.uniform(0, 9)
    bent = cv2.remap(canvas, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return smooth(_coverage(bent), spread(0.4, 2, rng))


def obstacle(shape: Shape, spot: complex, rng: Generator) -> Array:
    """A stroke, a blot or an edge that passes close to a given spot."""
    canvas, along = np.zeros(shape, np.uint8), heading(rng)
    centre, steps = spot + complex(*rng.normal(0, 20, 2)), np.linspace(-1, 1, 21)
    kind = pick({"stroke": 3, "blot": 1, "edge": 1.5}, rng)
    if kind == "edge":
        stroke(canvas, centre + along * np.array([-900 + 400j, 900 + 400j]), 800)
    else:
        length = spread(60, 400, rng) if kind == "stroke" else spread(2, 20, rng)
        path = (steps + 0.3j * rng.normal() * steps**2) * along * length
        stroke(canvas, centre + path, rng.uniform(10, 42))
    rough = noise(shape, spread(1, 6, rng), rng) * spread(0.03, 0.4, rng)
    return ramp((smooth(canvas, spread(0.7, 4, rng)) / 255 - 0.5) * (1.2 + rough)) * ramp(
        rough + 0.5
    )
