"""Rendered impressions of known fingers, as the two steps really see them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from fpcore.inference.networks import Networks
from fpcore.pipeline import parameters, regions, survey
from fpcore.pipeline.conventions import CELL_PX, DPI
from fpcore.pipeline.coordinates import nearest_cell
from fpcore.pipeline.parts import Part, frame_of
from fpcore.pipeline.pieces import Sampler
from fpcore.training.labels.flow import Array, Depth, positions, smooth, unit
from fpcore.training.labels.master import Master, at_cells
from fpcore.training.render.media import Medium
from fpcore.training.render.noise import pick
from fpcore.training.render.renderer import Renderer

_MEDIA: dict[Medium, float] = {
    "live": 5,
    "card": 3.5,
    "cluttered": 0.6,
    "latent": 0.4,
    "enhanced": 0.25,
    "photograph": 0.25,
}
_OF_A_REAL_PRINT, _OF_A_SYNTHETIC_ONE, _PIECE_SHARE = 4, 2, 0.6
# A real print with no point is an arch only if its bend lies this far inside it.
_ARCH_DEPTH_PX = 70
_SEEN_SCORE = 0.3


@dataclass(frozen=True)
class Known:
    """What is true of a finger, in an impression's pixels. `anchor` and `heading` are its
    reference; `placed` says whether they and `centre` can be trusted.
    """

    finger: str
    synthetic: bool
    fingertip: bool
    pattern: str | None
    placed: bool
    centre: complex
    anchor: complex
    heading: complex
    down: complex


@dataclass(frozen=True)
class Impression:
    sampler: Sampler
    known: Known

    @property
    def inside(self) -> Array:
        return np.asarray(self.sampler.labels == self.sampler.number)

    def within(self, kept: Array) -> Impression:
        """Only the cells that are `kept`."""
        sampler, inside = self.sampler, self.inside & kept
        found = [one for one in sampler.candidates if inside[nearest_cell(one.at, inside.shape)]]
        return Impression(Sampler(sampler.planes, inside.astype(np.int32), 1, found), self.known)


def surveyed(grey: Array, networks: Networks) -> tuple[survey.Survey, regions.Labels]:
    grey = np.ascontiguousarray(grey)
    seen = survey.run(Part(grey, frame_of(grey, DPI)), networks, parameters.WEAKEST_SCORE)
    return seen, regions.label(seen.area, networks.model.thresholds.area)


def _sharpest_bend(flow: Array, depth: Array) -> complex:
    """A mean, weighted by the bend. The very peak jumps along an arch's axis."""
    inside = (depth > 0).astype(np.float32)
    bend = 1 - np.abs(smooth(unit(flow) * inside, 6)) / np.maximum(smooth(inside, 6), 1e-3)
    weight = (np.maximum(bend, 1e-4) * np.clip(depth / 48, 0, 1)).astype(float) ** 4 + 1e-30
    at = positions(len(flow) * CELL_PX, flow.shape[1] * CELL_PX, CELL_PX)
    return complex((at * weight).sum() / weight.sum())


def _known(master: Master, finger: str) -> Known:
    cores = [mark for mark in master.marks or () if mark.kind == "core"]
    upper = next((core for core in cores if core.role == "upper"), None)
    pattern, placed = master.pattern, bool(upper and (upper.sure or master.synthetic))
    centre = complex(np.mean([core.at for core in cores])) if cores else 0j
    if not cores and pattern and master.flow is not None and master.area is not None:
        depth = Depth(master.area > 127)
        centre = _sharpest_bend(master.flow, at_cells(depth.map))
        placed = master.synthetic or depth(centre) > _ARCH_DEPTH_PX
        pattern = pattern if placed else None
    heading = upper.direction if upper and upper.direction else 1j
    anchor = upper.at if upper else centre
    return Known(
        finger, master.synthetic, master.fingertip, pattern, placed, centre, anchor, heading, 1j
    )


def _piece(grey: Array, rng: Generator) -> tuple[Array, complex]:
    """A small sensor's window or a fingertip's end, and where it starts."""
    if rng.random() < 0.25:
        shown = grey.copy()
        shown[int(len(grey) * rng.uniform(0.25, 0.55)) :] = np.percentile(grey[::8, ::8], 95)
        return shown, 0j
    sides = np.minimum(rng.uniform(90, 290) * np.exp(rng.normal(0, 0.15, 2)), grey.shape).astype(
        int
    )
    top, left = rng.integers(0, grey.shape - sides + 1).tolist()
    return grey[top : top + sides[0], left : left + sides[1]], complex(left, top)


def render(
    masters: Sequence[Master],
    fingers: Sequence[str],
    renderer: Renderer,
    networks: Networks,
    with_pieces: bool,
) -> Iterator[Impression]:
    """A few whole impressions of each master, and perhaps a piece of some of those."""
    rng, number = np.random.default_rng(0), 0
    for master, finger in zip(tqdm(masters, "impressions", disable=None), fingers, strict=True):
        known = _known(master, finger)
        for _ in range(_OF_A_SYNTHETIC_ONE if master.synthetic else _OF_A_REAL_PRINT):
            picture = renderer.whole(number := number + 1, master, pick(_MEDIA, rng))
            pose, shown = picture.prints[0].pose, [(picture.grey, 0j)]
            if with_pieces and rng.random() < _PIECE_SHARE:
                shown.append(_piece(picture.grey, rng))
            ends = np.array([known.centre, known.anchor, known.anchor + 12 * known.heading])
            centre, anchor, ahead = pose.to_picture(ends).tolist()
            turned = replace(known, heading=complex(unit(ahead - anchor)), down=pose.heading(1j))
            for grey, origin in shown:
                seen, labels = surveyed(grey, networks)
                if labels.any():
                    own = [one for one in seen.candidates if regions.owner(labels, one.at) == 1]
                    moved = replace(turned, centre=centre - origin, anchor=anchor - origin)
                    # A plain arch has no point, so either this one's label or its point is wrong.
                    if known.pattern == "arch" and any(one.score > _SEEN_SCORE for one in own):
                        moved = replace(moved, pattern=None)
                    yield Impression(Sampler(seen.planes, labels, 1, own), moved)


def cell_positions(impression: Impression) -> Array:
    rows, columns = impression.sampler.labels.shape
    return positions(rows * CELL_PX, columns * CELL_PX, CELL_PX)
