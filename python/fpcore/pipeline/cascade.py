"""Ridge probability from block features and a chain of classifiers."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fpcore import kernels
from fpcore.errors import ModelError
from fpcore.inference import model
from fpcore.inference.runtime import Session
from fpcore.pipeline.conventions import CELL_PX
from fpcore.reading.scan import Pixels

Table = NDArray[np.float32]
Stage = Callable[[Table], Table]

STAGES = ("logistic", "tree", "forest", "adaboost")
SETTINGS_FILE = "cascade.json"
FILES = {stage: f"cascade_{stage}.onnx" for stage in STAGES}
BLOCK_PX, STEP_PX = 32, 16


@dataclass(frozen=True)
class Settings:
    """AdaBoost's output crowds around one half; `slope` and `offset` spread its log-odds out."""

    features: Sequence[str]
    slope: float
    offset: float

    def calibrated(self, chance: Table) -> Table:
        return np.asarray(0.5 + 0.5 * np.tanh((self.slope * log_odds(chance) + self.offset) / 2))


def log_odds(chance: Table) -> Table:
    return np.log((chance + 1e-6) / (1 - chance + 1e-6))


def chain(stages: Sequence[Stage], table: Table) -> Table:
    """Each stage is given the features and every prediction before it; the last one decides."""
    for stage in stages:
        table = np.column_stack([table, stage(table).astype(np.float32)])
    return table[:, -1]


def covering_features(pixels: Pixels, names: Sequence[str] | None = None) -> dict[str, Table]:
    """Features of a block centred on each 16 px square of a 500 dpi image."""
    margin = (BLOCK_PX - STEP_PX) // 2
    padding = [(margin, margin + -length % STEP_PX) for length in pixels.shape[:2]]
    padded = np.pad(pixels, padding + [(0, 0)] * (pixels.ndim - 2), "symmetric")
    return kernels.block_features(padded, BLOCK_PX, STEP_PX, names)


def as_table(features: dict[str, Table], names: Sequence[str]) -> Table:
    return np.stack([features[name].ravel() for name in names], axis=1)


def ridge_chance(session: Session, table: Table) -> Table:
    return session(table)["probabilities"][:, 1]


class Cascade:
    def __init__(self, source: model.Model) -> None:
        if SETTINGS_FILE not in source.checksums:
            raise ModelError(
                f"the model in {source.folder} has no cascade; add one with "
                "`fpcore train --method cascade`"
            )
        self._settings = Settings(**json.loads(source.read(SETTINGS_FILE)))
        self._stages = [
            partial(ridge_chance, Session(source.read(name))) for name in FILES.values()
        ]

    def __call__(self, pixels: Pixels) -> Table:
        """One probability a cell, for a grey or RGB image at 500 dpi."""
        names = self._settings.features
        features = covering_features(pixels, names)
        rows, columns = features[names[0]].shape
        chance = self._settings.calibrated(chain(self._stages, as_table(features, names)))
        blocks, zoom = Image.fromarray(chance.reshape(rows, columns)), STEP_PX // CELL_PX
        cells = np.asarray(blocks.resize((columns * zoom, rows * zoom), Image.Resampling.BILINEAR))
        return cells[: -(-pixels.shape[0] // CELL_PX), : -(-pixels.shape[1] // CELL_PX)]
