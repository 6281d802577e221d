"""Trains the whole-print head, on whole impressions and on pieces of them."""

from __future__ import annotations

import cmath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from fpcore.inference import model
from fpcore.pipeline import anatomy
from fpcore.pipeline.conventions import CELL_PX, PATTERNS, VIEW_PLANES, VIEW_SAMPLES, VIEW_STEP_PX
from fpcore.pipeline.coordinates import from_cells, nearest_cell
from fpcore.training.export import graphs
from fpcore.training.fit.losses import bound, distance, mean
from fpcore.training.heads.impressions import Impression, cell_positions
from fpcore.training.heads.learning import Course, learn, mirrored, pairs, stacked
from fpcore.training.labels.master import mirrored_pattern
from fpcore.training.network.layers import Outputs
from fpcore.training.network.small import PLACE_UNIT_PX, WholePrint
from fpcore.training.render.noise import spread

_PRINTS_A_STEP = 32
# The pattern is in view if ridges lie this far from its centre in most directions. A print of this
# area with its pattern in view is always named, since a closer look would not settle a doubt.
_AROUND = [cmath.rect(20, turn * cmath.tau / 6) for turn in range(6)]
_WHOLE_CELLS, _LEAST_CELLS = (side**2 // CELL_PX**2 for side in (270, 120))


class _Look(NamedTuple):
    """`step` leads along the view's rows; its length also rescales the print."""

    impression: Impression
    middle: complex
    step: complex
    mirror: bool
    in_view: bool
    whole: bool

    def seen(self, vector: complex) -> complex:
        """A displacement on the impression, in the view's own frame; or back again, by `meant`."""
        turned = vector / self.step * VIEW_STEP_PX
        return -turned.conjugate() if self.mirror else turned

    def meant(self, vector: complex) -> complex:
        return (-vector.conjugate() if self.mirror else vector) * self.step / VIEW_STEP_PX


def _cut(whole: Impression, rng: Generator) -> Impression:
    """Often only part of it: an oval, or all on one side of a line near the pattern's centre."""
    kind, known = rng.random(), whole.known
    if kind < 0.62:
        return whole
    away = cell_positions(whole) - known.centre
    if kind < 0.75:
        inwards = -known.down if rng.random() < 0.5 else cmath.rect(1, rng.uniform(0, 7))
        kept = (away * inwards.conjugate()).real > rng.uniform(-70, 70)
    else:
        away = (away - complex(*rng.normal(0, 60, 2))) * known.down.conjugate()
        kept = away.imag**2 + (away.real / rng.uniform(1, 1.5)) ** 2 < rng.uniform(70, 190) ** 2
    part = whole.within(kept)
    return part if np.count_nonzero(part.sampler.labels) > 250 else whole


def _first_look(impression: Impression, rng: Generator) -> _Look:
    """From where the pipeline starts: the cores, or else the middle of the ridges."""
    inside, known = impression.inside, impression.known
    cores = [c.at for c in impression.sampler.candidates if c.kind == "core" and c.score > 0.5][:2]
    columns, rows = (np.flatnonzero(inside.any(axis=axis)) for axis in (0, 1))
    middle = from_cells(complex(columns[0] + columns[-1], rows[0] + rows[-1]) / 2)
    turn = rng.normal(0, 0.25) if rng.random() < 0.4 else rng.uniform(0, cmath.tau)
    step = cmath.rect(VIEW_STEP_PX * spread(0.85, 1.2, rng), turn) * known.down / 1j
    height, width = (n * CELL_PX for n in inside.shape)
    around = (known.centre + offset for offset in _AROUND)
    ridges = sum(
        bool(
            0 <= at.real < width
            and 0 <= at.imag < height
            and inside[nearest_cell(at, inside.shape)]
        )
        for at in around
    )
    start = sum(cores) / len(cores) if cores else middle
    cells = int(np.count_nonzero(inside))
    in_view = known.fingertip and ridges >= 4 and cells > _LEAST_CELLS
    return _Look(impression, start, step, rng.random() < 0.5, in_view, cells > _WHOLE_CELLS)


def _next_look(look: _Look, down: complex, centre: complex) -> _Look:
    """Upright and centred by the head's own answer, right or wrong, as in the pipeline."""
    middle = anatomy.towards(look.middle, look.middle + look.meant(centre * PLACE_UNIT_PX))
    return look._replace(
        middle=middle, step=cmath.rect(abs(look.step), cmath.phase(look.meant(down) / 1j))
    )


def _answers(network: WholePrint, looks: Sequence[_Look]) -> Outputs:
    size = (VIEW_SAMPLES, VIEW_SAMPLES)
    views = [
        (one.impression.sampler.view(one.middle, one.step, *size), one.mirror) for one in looks
    ]
    raw: Outputs = network(stacked([mirrored(view) if flip else view for view, flip in views]))
    return raw


def _terms(raw: Outputs, looks: Sequence[_Look]) -> Outputs:
    def wanted(name: str, place: bool = False) -> Tensor:
        values = [(look, getattr(look.impression.known, name)) for look in looks]
        if place:
            return pairs([look.seen(at - look.middle) / PLACE_UNIT_PX for look, at in values])
        return functional.normalize(pairs([look.seen(way) for look, way in values]), dim=1)

    def entropy(name: str, target: Tensor) -> Tensor:
        logits = raw[name][:, 0]
        return functional.binary_cross_entropy_with_logits(logits, target.float(), reduction="none")

    known = [look.impression.known for look in looks]
    names = [
        mirrored_pattern(k.pattern) if look.mirror else k.pattern
        for k, look in zip(known, looks, strict=True)
    ]
    pattern = torch.tensor([PATTERNS.index(name) if name else -1 for name in names])
    flags = [
        (k.fingertip, k.placed, look.in_view, look.whole)
        for k, look in zip(known, looks, strict=True)
    ]
    tip, placed, in_view, whole = torch.tensor(flags).T
    # The two arches count as one class here.
    right = raw["pattern"].argmax(dim=1).clamp(min=1) == pattern.clamp(min=1)
    judged = ~tip | (placed & (~in_view | whole | (pattern >= 0)))
    classes = functional.cross_entropy(
        raw["pattern"], pattern.clamp(min=0), reduction="none", label_smoothing=0.01
    )
    down, anchor = wanted("down"), wanted("anchor", True)
    turned = functional.cosine_similarity(raw["down"], down).detach().clamp(-1, 1).acos().rad2deg()
    return {
        "pattern": 1.5 * mean(classes, (pattern >= 0) * (0.3 + 0.7 * in_view)),
        "told": mean(entropy("told", in_view & (right | whole)), judged),
        "fingertip": entropy("fingertip", tip).mean(),
        "down": 2.5 * mean(distance(raw["down"], down, 0.05), 0.2 + 0.8 * tip),
        "heading": mean(distance(raw["heading"], wanted("heading"), 0.05), placed),
        "centre": 0.6 * mean(distance(raw["centre"], wanted("centre", True), 0.05), placed),
        "anchor": mean(distance(raw["anchor"], anchor, 0.05), placed),
        "bounds": mean(
            bound(raw["radius"][:, 0], (raw["anchor"] - anchor).norm(dim=1) * PLACE_UNIT_PX), placed
        )
        + bound(raw["margin"][:, 0], turned).mean(),
    }


def fit(impressions: Iterable[Impression], course: Course) -> dict[str, bytes]:
    """Every pattern is drawn about equally often, real and synthetic alike.

    Otherwise the head would learn that a flow which looks real is seldom an arch.
    """
    by_kind = defaultdict(list)
    for one in impressions:
        by_kind[one.known.synthetic, one.known.fingertip, one.known.pattern].append(one)
    pools = list(by_kind.values())
    shares = np.array([len(pool) for pool in pools]) ** 0.4
    network = WholePrint()

    def terms(rng: Generator) -> Outputs:
        drawn = (pools[i] for i in rng.choice(len(pools), _PRINTS_A_STEP, p=shares / shares.sum()))
        first = [_first_look(_cut(pool[rng.integers(len(pool))], rng), rng) for pool in drawn]
        # One pass with no gradient, so that the batch norms see both kinds of look together.
        with torch.no_grad():
            guess = _answers(network, first)
        guessed = (map(complex, *guess[name].T.tolist()) for name in ("down", "centre"))
        looks = first[::2] + list(map(_next_look, first, *guessed))
        return _terms(_answers(network, looks), looks)

    files = learn(network, model.WHOLE_PRINT, terms, course)
    shape = (VIEW_PLANES, VIEW_SAMPLES, VIEW_SAMPLES)
    return files | {model.WHOLE_PRINT: graphs.batched(network, network.read, *shape)}
