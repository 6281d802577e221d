"""Ridge patterns that follow a flow: grown from noise, or cleaned up from a real print."""

from __future__ import annotations

import cv2
import numpy as np

from fpcore.training.labels.flow import Array

_ORIENTATIONS = 12
COARSER = 1.4
# What the steps of one period add up to: 4, less what the derivative's blur takes off.
_EDGE_RISE = 3.97


class RidgeFilter:
    """Keeps, at each pixel, only the waves whose crests run along the flow there."""

    def __init__(self, flow: Array, period: float, band: float, spread: float) -> None:
        """`band` is the width in log frequency, and `spread` the width in radians."""
        self._shape = flow.shape
        self._padded = tuple(cv2.getOptimalDFTSize(n + 8) for n in flow.shape)
        waves = np.fft.rfftfreq(self._padded[1]) + 1j * np.fft.fftfreq(self._padded[0])[:, None]
        ring = np.exp(-0.5 * (np.log(np.abs(waves) * period + 1e-9) / band) ** 2)
        doubled = np.exp(2j * np.pi * np.arange(_ORIENTATIONS) / _ORIENTATIONS)[:, None, None]
        off_axis = np.angle(-(waves**2) * doubled.conj()) / 2
        self._filters = (ring * np.exp(-0.5 * (off_axis / spread) ** 2)).astype(np.float32)
        apart = np.abs(np.angle(flow * doubled.conj().astype(np.complex64)))
        self._shares = np.maximum(1 - apart * (_ORIENTATIONS / (2 * np.pi)), 0)

    def __call__(self, image: Array) -> Array:
        height, width = self._shape
        spectrum = np.fft.rfft2(image.astype(np.float32), self._padded)
        total = np.zeros(self._shape, np.float32)
        for response, share in zip(self._filters, self._shares, strict=True):
            total += share * np.fft.irfft2(spectrum * response, self._padded)[:height, :width]
        return total


def level(waves: Array, sigma: float) -> Array:
    """The same waves at an even amplitude of about 1."""
    return np.asarray(waves / np.sqrt(2 * cv2.GaussianBlur(waves**2, (0, 0), sigma) + 1e-8))


def grow(flow: Array, period: float, coarse: Array, rng: np.random.Generator) -> Array:
    """Ridges that spread from scattered seeds; minutiae form where their fronts meet.

    They lie `period` apart where `coarse` is 0, and `COARSER` times as far where it is 1.
    """
    fine, wide = (RidgeFilter(flow, px, band=0.22, spread=0.3) for px in (period, period * COARSER))

    def along(waves: Array) -> Array:
        return np.asarray(fine(waves) * (1 - coarse) + wide(waves) * coarse)

    waves = rng.standard_normal(flow.shape) * (rng.random(flow.shape) < rng.uniform(0.005, 0.04))
    for _ in range(int(rng.integers(6, 12))):
        waves = np.tanh(2.8 * along(waves))
    return level(along(waves), period / 2)


def clean(normalised: Array, flow: Array, period: float) -> Array:
    """A real print's ridges, positive, without the ink's blemishes."""
    return level(RidgeFilter(flow, period, band=0.45, spread=0.35)(-normalised), period / 2)


def periods(ridges: Array) -> Array:
    """Pixels between clean ridges, from the length of their edges: two in each period."""
    steps = np.tanh(3 * ridges.astype(np.float32))
    edges = np.hypot(*(cv2.Scharr(steps, cv2.CV_32F, x, 1 - x) for x in (0, 1))) / 32
    return np.asarray(np.clip(_EDGE_RISE / (cv2.GaussianBlur(edges, (0, 0), 9) + 1e-3), 5, 20))
