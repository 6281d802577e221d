"""Ridge probability from block features and a chain of classifiers."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fpcore import kernels
from fpcore.errors import ModelError
from fpcore.inference import model
from fpcore.inference.runtime import Session
from fpcore.pipeline.conventions import CELL_PX
from fpcore.pipeline.parameters.cascade import BLOCK_PX, CLARITY, STEP_PX
from fpcore.reading.scan import Pixels

Table = NDArray[np.float32]
Features = Mapping[str, Table]
Stage = Callable[[Table], Table]

STAGES = ("logistic", "tree", "forest", "adaboost")
SETTINGS_FILE = "cascade.json"
FILES = {stage: f"cascade_{stage}.onnx" for stage in STAGES}
_CLARITY_FEATURES = ("wave_purity", "wave_coarse", "wave_fine")


@dataclass(frozen=True)
class Settings:
    """What the stages are shown. `slope` and `offset` rescale the last one's log-odds.

    By default a stage sees each block alone. See `parameters.cascade` for the other fields.
    """

    features: Sequence[str]
    slope: float = 1.0
    offset: float = 0.0
    reaches: Sequence[int] = (0,)
    guides: Mapping[str, float] = field(default_factory=dict)
    guide_reaches: Sequence[int] = ()

    def calibrated(self, chance: Table) -> Table:
        return np.asarray(0.5 + 0.5 * np.tanh((self.slope * log_odds(chance) + self.offset) / 2))


def log_odds(chance: Table) -> Table:
    return np.log((chance + 1e-6) / (1 - chance + 1e-6))


def means_around(maps: Table, reaches: Sequence[int]) -> Iterator[Table]:
    """For each reach, the mean of the blocks up to that far away. Maps lie along the last axis."""
    for reach in reaches:
        means = maps
        for _ in range(2 if reach else 0):
            means = _means_down(means, reach).swapaxes(0, 1)
        yield means


def _means_down(maps: Table, reach: int) -> Table:
    """Doubles the length of the sums at each step, which is several times faster than cumsum."""
    rows, at = len(maps), np.arange(len(maps))
    runs = np.zeros((rows + 2 * reach, *maps.shape[1:]), np.float32)
    runs[reach : reach + rows] = maps
    total, done, length = runs[:rows], 1, 1
    while 2 * length <= 2 * reach:
        runs, length = runs[:-length] + runs[length:], 2 * length
        if 2 * reach & length:
            total, done = total + runs[done : done + rows], done + length
    counts = np.minimum(at, reach) + np.minimum(at[::-1], reach) + 1
    return np.asarray(total * (1 / counts).astype(np.float32)[:, None, None])


class _Likeness:
    """Whether a block looks more like the likely ridges around it, or like the rest.

    For each guide and reach: fit a line from the guide to the prediction over the neighbourhood,
    and read off how far the block's own value moves it.
    """

    def __init__(self, features: Features, settings: Settings) -> None:
        guides = np.dstack([features[name] / unit for name, unit in settings.guides.items()])
        self._guides, self._reaches = guides, settings.guide_reaches
        self._means: list[Table] = []
        self._weights: list[Table] = []
        for moments in means_around(np.dstack([guides, guides**2]), self._reaches):
            mean, square = np.dsplit(moments, 2)
            self._means.append(mean)
            self._weights.append(np.asarray((guides - mean) / (square - mean**2 + 1)))

    def __call__(self, chance: Table) -> Iterator[Table]:
        moments = means_around(np.dstack([chance, chance * self._guides]), self._reaches)
        for own, mean, weight in zip(moments, self._means, self._weights, strict=True):
            yield np.asarray((own[..., 1:] - own[..., :1] * mean) * weight)


def table_after(stages: Sequence[Stage], features: Features, settings: Settings) -> Table:
    """What the next stage is given, one row a block: the features and every earlier prediction."""
    maps = np.dstack([features[name] for name in settings.features])
    likeness = _Likeness(features, settings) if stages and settings.guides else lambda _: ()
    table = np.dstack(list(means_around(maps, settings.reaches)))
    for stage in stages:
        chance = stage(table.reshape(-1, table.shape[2])).reshape(*table.shape[:2], 1)
        added = np.dstack([*means_around(chance, settings.reaches), *likeness(chance)])
        table = np.dstack([table, added])
    return table.reshape(-1, table.shape[2])


def chain(stages: Sequence[Stage], features: Features, settings: Settings) -> Table:
    """The last stage's prediction for each block."""
    chance = stages[-1](table_after(stages[:-1], features, settings))
    return chance.reshape(features[settings.features[0]].shape)


def covering_features(pixels: Pixels, names: Sequence[str]) -> Features:
    """Features of a block centred on each 16 px square of a 500 dpi image."""
    margin = (BLOCK_PX - STEP_PX) // 2
    padding = [(margin, margin + -length % STEP_PX) for length in pixels.shape[:2]]
    padded = np.pad(pixels, padding + [(0, 0)] * (pixels.ndim - 2), "symmetric")
    return kernels.block_features(padded, BLOCK_PX, STEP_PX, names)


def clarity(features: Features) -> Table:
    purity, coarse, fine = (features[name] for name in _CLARITY_FEATURES)
    return np.asarray(np.sqrt(purity / (1 + np.exp(coarse) + np.exp(fine))))


def ridge_chance(session: Session, table: Table) -> Table:
    return session(table)["probabilities"][:, -1]


def _by_cell(blocks: Table, pixels: Pixels) -> Table:
    zoom = STEP_PX // CELL_PX
    size = (blocks.shape[1] * zoom, blocks.shape[0] * zoom)
    cells = np.asarray(Image.fromarray(blocks).resize(size, Image.Resampling.BILINEAR))
    return cells[: -(-pixels.shape[0] // CELL_PX), : -(-pixels.shape[1] // CELL_PX)]


class Cascade:
    def __init__(self, source: model.Model) -> None:
        if SETTINGS_FILE not in source.checksums:
            raise ModelError(
                f"the model in {source.folder} has no cascade; add one with "
                "`fpcore train --method cascade`"
            )
        self._settings = Settings(**json.loads(source.read(SETTINGS_FILE)))
        self._names = [*self._settings.features, *self._settings.guides, *_CLARITY_FEATURES]
        self._stages = [
            partial(ridge_chance, Session(source.read(name))) for name in FILES.values()
        ]

    def maps(self, pixels: Pixels) -> tuple[Table, Table]:
        """The probability and the quality of each cell, for a grey or RGB image at 500 dpi."""
        features, (lost, perfect) = covering_features(pixels, self._names), CLARITY
        chance = self._settings.calibrated(chain(self._stages, features, self._settings))
        quality = np.clip((clarity(features) - lost) / (perfect - lost), 0, 1)
        return _by_cell(chance, pixels), _by_cell(quality, pixels)
