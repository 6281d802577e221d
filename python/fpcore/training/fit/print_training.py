"""Trains the print head, which reads pattern, finger direction and reference from ridge flow.

It needs no rendering, only the masters' flows, so it learns in minutes and on its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from fpcore.pipeline.conventions import CELL_PX, PATTERNS, VIEW_SAMPLES, VIEW_STEP_PX
from fpcore.pipeline.print_head import Patch
from fpcore.training.fit import optimisers
from fpcore.training.labels.flow import Array, as_complex, as_pairs, positions, sample, unit
from fpcore.training.labels.master import Master, at_cells, mirrored_pattern
from fpcore.training.network.layers import ANCHOR_UNIT_PX, PrintHead
from fpcore.training.render.noise import noise, spread

_BATCH, _LEARNING_RATE = 48, 5e-3
_SHAPE = (VIEW_SAMPLES, VIEW_SAMPLES)
_GRID = (positions(*_SHAPE) - (VIEW_SAMPLES - 1) / 2 * (1 + 1j)) * (VIEW_STEP_PX // CELL_PX)


class _Finger:
    def __init__(self, master: Master) -> None:
        assert master.flow is not None and master.area is not None
        inside = (at_cells(master.area) > 127).astype(np.float32)
        self.planes = np.dstack([as_pairs(master.flow * inside), inside])
        self.pattern = master.pattern
        cores = [mark for mark in master.marks or () if mark.kind == "core" and mark.directions]
        coarse = Patch(self.planes[::2, ::2].transpose(2, 0, 1), 0)
        centre = complex(np.mean([core.at for core in cores])) if cores else coarse.sharpest_bend()
        upper = next((core for core in cores if core.role == "upper"), None)
        self.centre, self.anchor = centre / CELL_PX, (upper.at if upper else centre) / CELL_PX
        self.heading = upper.directions[0] if upper and upper.sure else 1j
        self.anchored = bool(upper or self.pattern)

    def view(self, rng: np.random.Generator) -> tuple[Array, int, Array, bool]:
        """A turned, stretched, partial view, and its labels.

        Those are the pattern's index, or -1; the way down, the reference's offset and its heading;
        and whether the last two can be told.
        """
        turn = complex(np.exp(2j * np.pi * rng.random())) * spread(0.8, 1.25, rng)
        shear = complex(*rng.normal(0, 0.05, 2))
        shift = complex(*rng.normal(0, spread(1, 8, rng), 2))
        # Some views miss the pattern, so that a fingertip or a joint is not taken for an arch.
        astray = rng.random() < 0.12
        shift += astray * rng.uniform(28, 45) * np.exp(2j * np.pi * rng.random())
        # In others the print ends about where its pattern is.
        cut, inwards = not astray and rng.random() < 0.3, np.exp(2j * np.pi * rng.random())
        shift += cut * inwards * rng.uniform(0, 16)
        at = self.centre + shift + (_GRID + shear * _GRID.conj()) * turn
        read = sample(self.planes, at, cv2.BORDER_CONSTANT)

        def carried(direction: Array) -> Array:
            return np.asarray(direction / turn - shear * np.conj(direction / turn))

        inside = read[..., 2] > 0.5
        if astray:
            beyond = (at - self.centre) / unit(shift)
            inside &= (beyond.real > rng.uniform(6, 20)) & (np.abs(_GRID) < rng.uniform(20, 50))
        elif cut:
            beyond = (at - self.anchor) / inwards
            inside &= beyond.real - rng.uniform(0, 0.02) * beyond.imag**2 > rng.uniform(-7, 9)
        elif rng.random() < 0.55:
            away = (_GRID - complex(*rng.normal(0, 13, 2))) * unit(turn)
            reach = np.hypot(away.real, away.imag / rng.uniform(1, 1.6))
            inside &= reach + 2 * noise(_SHAPE, 4, rng) < rng.uniform(20, 50)
        flow = unit(carried(np.sqrt(as_complex(read[..., :2])))) ** 2
        # The backbone's flow is smoother than the labels, and shorter where ridges are poor.
        flow = flow * np.exp(1j * noise(_SHAPE, spread(1, 4, rng), rng) * spread(0.02, 0.15, rng))
        flow = as_complex(cv2.GaussianBlur(as_pairs(flow), (0, 0), rng.uniform(0.3, 0.8)))
        flow *= np.clip(1 + noise(_SHAPE, 3, rng) * spread(0.02, 0.25, rng), 0.2, 1) * inside
        vectors = carried(np.array([1j, self.anchor - self.centre - shift, self.heading]))
        vectors /= [abs(vectors[0]), ANCHOR_UNIT_PX / CELL_PX, abs(vectors[2])]
        pattern = self.pattern
        if rng.random() < 0.5:
            flow, inside, vectors = flow[:, ::-1].conj(), inside[:, ::-1], -vectors.conj()
            pattern = mirrored_pattern(pattern)
        view = np.stack([flow.real, flow.imag, inside], dtype=np.float32)
        return (
            view,
            PATTERNS.index(pattern) if pattern else -1,
            vectors,
            self.anchored and not astray,
        )


def fit(head: PrintHead, masters: Sequence[Master], steps: int, seed: int) -> None:
    """Every pattern is drawn equally often, real and synthetic alike.

    Otherwise the head would learn that a flow which looks real is seldom an arch.
    """
    by_kind = defaultdict(list)
    for master in masters:
        if master.flow is not None:
            by_kind[master.synthetic, master.pattern].append(_Finger(master))
    pools = list(by_kind.values())
    rng = np.random.default_rng(seed)
    steppers = optimisers.muon_and_adam(head.cpu().train(), torch.float32)
    for step in tqdm(range(steps), "print head", disable=None):
        drawn = (pools[i] for i in rng.integers(len(pools), size=_BATCH))
        views, patterns, vectors, anchored = zip(
            *(pool[rng.integers(len(pool))].view(rng) for pool in drawn), strict=True
        )
        raw = head(torch.from_numpy(np.stack(views)).contiguous(memory_format=torch.channels_last))
        pattern = functional.cross_entropy(
            raw["pattern"],
            torch.tensor(patterns),
            ignore_index=-1,
            reduction="sum",
            label_smoothing=0.02,
        )
        answered = torch.stack([raw[name] for name in ("down", "anchor", "heading")], dim=1)
        down, anchor, heading = (
            (answered - torch.from_numpy(as_pairs(np.array(vectors)))).norm(dim=2).T
        )
        reference = (2 * anchor + 1.5 * heading) * torch.tensor(anchored)
        head.zero_grad()
        torch.autograd.backward((pattern + (3 * down + reference).sum()) / _BATCH)
        for stepper in steppers:
            optimisers.set_rate(stepper, _LEARNING_RATE * optimisers.schedule(step, steps, False))
            stepper.step()
