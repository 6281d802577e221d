"""Random fields, cut from a few large ones because drawing each afresh is the slow part."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from fpcore.training.labels.flow import Array

Shape = tuple[int, int]
_BANK_PX = 1536


@cache
def _bank(half_octaves: int) -> Array:
    """Unit noise whose blobs have a deviation of 2 ** (half_octaves / 2) pixels."""
    sigma = 2 ** (half_octaves / 2)
    zoom = max(int(sigma / 2), 1)
    white = np.random.default_rng(half_octaves + 100).standard_normal(
        (_BANK_PX // zoom,) * 2, np.float32
    )
    blurred = cv2.GaussianBlur(white, (0, 0), sigma / zoom, borderType=cv2.BORDER_CONSTANT)
    field = cv2.resize(blurred, (_BANK_PX, _BANK_PX), interpolation=cv2.INTER_CUBIC)
    return np.asarray((field - field.mean()) / field.std())


def cut(image: Array, shape: Shape, rng: Generator) -> Array:
    """A view of a random part of a larger image."""
    top, left = (int(rng.random() * (n - m + 1)) for n, m in zip(image.shape, shape, strict=False))
    return image[top : top + shape[0], left : left + shape[1]]


def noise(shape: Shape, sigma: float, rng: Generator) -> Array:
    """Zero mean, unit deviation. Shared with other callers: never write to it."""
    return cut(_bank(min(max(round(2 * np.log2(sigma)), -3), 12)), shape, rng)


def clouds(shape: Shape, sigma: float, rng: Generator) -> Array:
    """Noise with ragged detail."""
    coarse = cv2.addWeighted(noise(shape, sigma, rng), 0.88, noise(shape, sigma / 3, rng), 0.42, 0)
    return np.asarray(cv2.scaleAdd(noise(shape, sigma / 8, rng), 0.22, coarse))


def streaks(shape: Shape, width: float, stretch: float, rng: Generator) -> Array:
    """Noise drawn out along one direction."""
    angle = rng.uniform(0, np.pi) if rng.random() < 0.7 else rng.integers(2) * np.pi / 2
    c, s, zoom = np.cos(angle), np.sin(angle), 1 / width
    x, y = rng.uniform(0, _BANK_PX, 2)
    matrix = np.array([[c * zoom / stretch, s * zoom / stretch, x], [-s * zoom, c * zoom, y]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(_bank(0), matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)
    )


def ramp(values: Any) -> Array:
    """A soft step: 0 below -0.5, 1 above 0.5."""
    shifted = np.asarray(values + 0.5, np.float32)
    return np.clip(shifted, 0, 1, out=shifted)


def spread(low: float, high: float, rng: Generator) -> float:
    """Log-uniform."""
    return float(low * (high / low) ** rng.random())


def pick(shares: Mapping[Any, float], rng: Generator) -> Any:
    """A key, with a chance in proportion to its value."""
    left = rng.random() * sum(shares.values())
    for key, share in shares.items():
        left -= share
        if left <= 0:
            return key
    return next(iter(shares))
