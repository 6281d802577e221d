"""Singular points of a ridge flow.

Here and throughout training, a position or a direction is a complex number x + iy with y down,
and a flow holds exp(2i * orientation) for each pixel.
"""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# Training mixes real and complex arrays of several precisions, as OpenCV returns them.
Array = NDArray[Any]

_RING = np.exp(2j * np.pi * np.arange(72) / 72)
# A loop needs one ridge between its core and its delta, and those two do not count.
_LOOP_PERIODS = 2


def unit(values: Any) -> Any:
    return values / (np.abs(values) + 1e-9)


def as_pairs(values: Array) -> Array:
    """Complex numbers as a last axis of (real, imaginary), for OpenCV and PyTorch."""
    return np.ascontiguousarray(values, np.complex64)[..., None].view(np.float32)


def as_complex(pairs: Array) -> Array:
    return np.ascontiguousarray(pairs, np.float32).view(np.complex64)[..., 0]


def smooth(values: Array, sigma: float) -> Array:
    if np.iscomplexobj(values):
        return as_complex(smooth(as_pairs(values), sigma))
    return np.asarray(cv2.GaussianBlur(values.astype(np.float32, copy=False), (0, 0), sigma))


def sample(field: Array, at: Array, outside: int = cv2.BORDER_REPLICATE) -> Array:
    """Bilinear readings of a real, complex or many-channel field."""
    if np.iscomplexobj(field):
        return as_complex(sample(as_pairs(field), at, outside))
    where = as_pairs(np.atleast_2d(at))
    read = cv2.remap(field, where, None, cv2.INTER_LINEAR, borderMode=outside)
    return np.asarray(read).reshape(np.shape(at) + field.shape[2:])


def positions(height: int, width: int, step: int = 1) -> Array:
    """The centres of the step x step blocks of an image."""
    xs, ys = (
        np.arange(n // step, dtype=np.float32) * step + (step - 1) / 2 for n in (width, height)
    )
    return np.asarray(xs + 1j * ys[:, None], np.complex64)


def singularities(flow: Array) -> list[tuple[complex, int]]:
    """Where the Poincare index is not zero: (position, +1 for a core or -1 for a delta)."""
    corners = [flow[:-1, :-1], flow[:-1, 1:], flow[1:, 1:], flow[1:, :-1]]
    turn = sum(np.angle(corners[(i + 1) % 4] * corners[i].conj()) for i in range(4))
    index = np.rint(np.asarray(turn) / (2 * np.pi))
    return [(complex(x + 0.5, y + 0.5), int(index[y, x])) for y, x in np.argwhere(index)]


def core_direction(flow: Array, at: complex, radii: Any = (8, 12, 16, 20, 24)) -> complex:
    """Out of the loop's open end: the one heading on which the ridges run away from the core."""
    around = sample(flow, at + np.outer(radii, _RING))
    return complex(unit(np.mean(around * _RING.conj())))


def delta_arms(flow: Array, at: complex, radii: Any = (16, 24, 32)) -> tuple[complex, ...]:
    """The three headings on which the ridges run away from a delta."""
    around = sample(flow, at + np.outer(radii, _RING)).mean(axis=0)
    outward = np.real(unit(around) * _RING.conj() ** 2)
    even = np.angle(np.mean(around * _RING)) / 3 + np.arange(3) * 2 * np.pi / 3
    arms = []
    for guess in np.exp(1j * even):
        near = np.real(_RING * guess.conjugate()) > np.cos(np.radians(50))
        arms.append(complex(unit(np.sum(_RING * near * np.exp(12 * outward)))))
    return tuple(arms)


class Depth:
    """How far a position lies inside an area, in pixels; negative outside it."""

    def __init__(self, inside: Array) -> None:
        framed = np.pad(inside, 1).astype(np.uint8)
        inwards, outwards = (cv2.distanceTransform(m, cv2.DIST_L2, 3) for m in (framed, 1 - framed))
        self.map: Array = (inwards - outwards)[1:-1, 1:-1]

    def __call__(self, at: complex) -> float:
        height, width = self.map.shape
        on_image = complex(min(max(at.real, 0), width - 1), min(max(at.imag, 0), height - 1))
        return float(sample(self.map, np.array(on_image))) - abs(at - on_image)


def is_peaked(flow: Array, depth: Depth) -> bool:
    """Whether ridges with no singular point still meet at an angle, as a tented arch's do."""
    agreement = np.abs(smooth(unit(smooth(flow, 4)), 12))
    return bool(np.any(agreement[depth.map > 48] < 0.5))


def is_tented(flow: Array, core: complex, delta: complex, period: float) -> bool:
    """Whether too few ridges pass between a core and its delta to make a loop."""
    step = (delta - core) / 32
    along = np.sqrt(unit(sample(flow, core + step * (np.arange(32) + 0.5))))
    return bool(np.abs((step * along.conj()).imag).sum() / period < _LOOP_PERIODS)
