"""The optics and electronics between a surface and its file."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from fpcore.training.labels.flow import Array
from fpcore.training.render.noise import noise, spread


def capture(picture: Array, rng: Generator, gentle: bool = False, may_invert: bool = True) -> Array:
    """Reflectance of shape (height, width, channels) as uint8; grey loses its last axis.

    A `gentle` camera smooths its own noise away, as a phone's does.
    """
    shape = (picture.shape[0], picture.shape[1])
    if rng.random() < 0.5:
        picture = cv2.GaussianBlur(picture, (0, 0), spread(0.45, 1.4, rng)).reshape(picture.shape)
    if rng.random() < 0.7:
        grain = noise(shape, spread(0.35, 1, rng), rng) * spread(
            0.003, 0.008 if gentle else 0.045, rng
        )
        picture = picture + grain[..., None]
    levels = np.linspace(0, 1, 256) ** spread(0.65, 1.55, rng)
    if rng.random() < 0.3:
        levels = (levels - rng.uniform(0, 0.2)) / rng.uniform(0.55, 1)
    elif rng.random() < 0.2:
        levels = rng.uniform(0, 0.4) + levels * rng.uniform(0.25, 0.6)
    if rng.random() < 0.2 and may_invert:
        levels = 1 - levels
    table = np.asarray(np.clip(levels, 0, 1) * 255 + 0.5, np.uint8)
    image = cv2.LUT(cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255), table)
    if rng.random() < 0.06:  # a coarser sensor, enlarged
        factor = rng.uniform(0.36, 0.8)
        small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        image = cv2.resize(
            _perhaps_dithered(small, 0.08, rng), shape[::-1], interpolation=cv2.INTER_CUBIC
        )
    elif not gentle:
        image = _perhaps_dithered(image, 0.012, rng)
    if rng.random() < 0.1:
        _, encoded = cv2.imencode(
            ".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(25, 80))]
        )
        image = cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)
    return np.asarray(image).reshape(shape if picture.shape[2] == 1 else picture.shape)


def _perhaps_dithered(image: Array, chance: float, rng: Generator) -> Array:
    """In black and white alone, as a fax or a one-bit scan has it."""
    if image.ndim > 2 or rng.random() >= chance:
        return image
    return np.asarray(
        Image.fromarray(cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX))
        .convert("1")
        .convert("L")
    )
