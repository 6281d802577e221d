"""Round whorls and straight ridges: skin that differs from a drawing in little but its minutiae."""

from __future__ import annotations

import cmath

import cv2
import numpy as np

from fpcore.training.labels.flow import positions, unit
from fpcore.training.labels.master import Mark, Master, at_cells, ridge_bytes, with_roles
from fpcore.training.render.noise import noise, spread
from fpcore.training.synthesis.ridges import grow, periods

_SIDE_PX, _ROUND_SHARE = 352, 0.45


def regular(rng: np.random.Generator) -> Master:
    shape, middle = (_SIDE_PX, _SIDE_PX), (_SIDE_PX - 1) / 2 * (1 + 1j)
    at, marks = positions(*shape) - middle, []
    is_round, period = rng.random() < _ROUND_SHARE, rng.uniform(7.5, 10.5)
    if is_round:
        down = cmath.rect(1, rng.normal(np.pi / 2, 0.3))
        half = down * spread(2, 22, rng) / 2
        flow = -unit((at - half) * (at + half))
        marks = [Mark("core", middle - half, (down,)), Mark("core", middle + half, (-down,))]
        # Grown at half size, as that is four times as fast.
        small = grow(flow[::2, ::2], period / 2, np.zeros((_SIDE_PX // 2,) * 2, np.float32), rng)
        ridges = cv2.resize(small, shape, interpolation=cv2.INTER_LANCZOS4)
        inside = np.abs(at) < rng.uniform(120, _SIDE_PX / 2)
    else:
        across, period = cmath.rect(1, rng.normal(np.pi / 2, 0.3)), period * rng.uniform(1, 1.35)
        phase = (at / across).real * 2 * np.pi / period
        for _ in range(rng.integers(-3, 6)):  # each turn of the phase is a ridge's end or a fork
            phase += np.angle(at - complex(*rng.normal(0, 80, 2))) * rng.choice([-1, 1])
        ridges = np.sin(phase + noise(shape, 8, rng) * max(rng.uniform(-0.2, 0.4), 0))
        flow, inside = np.full(shape, -(across**2), np.complex64), np.ones(shape, bool)
    return Master(
        grey=np.asarray(245 - 205 * inside / (1 + np.exp(-4 * ridges)), np.uint8),
        marks=with_roles(marks),
        area=inside.astype(np.uint8) * 255,
        pattern="whorl" if is_round else None,
        ridges=ridge_bytes(ridges),
        flow=unit(at_cells(flow)),
        period=at_cells(periods(ridges)),
        synthetic=True,
        fingertip=is_round,
        regular=True,
    )
