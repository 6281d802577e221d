"""Which blocks a classifier learns from, and which images it is tried on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fpcore.pipeline import cascade
from fpcore.pipeline.cascade import Settings, Stage
from fpcore.training.cascade.blocks import Blocks
from fpcore.training.labels.flow import Array

FOLDS = 3


def folds(images: Sequence[Blocks]) -> Array:
    """Each image's fold. Those with both classes are dealt first, so that every fold has some."""
    order = np.argsort([not one.mixed for one in images], kind="stable")
    return np.argsort(order) % FOLDS


class Sample:
    """Equally many blocks of ridge and of background from each fold, `most` at most in all."""

    def __init__(self, images: Sequence[Blocks], most: int, seed: int) -> None:
        rng, self._images, self._folds = np.random.default_rng(seed), images, folds(images)
        sizes = [len(one.ridge) for one in images]
        ridge = np.concatenate([one.ridge for one in images])
        background = np.concatenate([one.background for one in images])
        fold, chosen = np.repeat(self._folds, sizes), np.zeros(len(ridge), bool)
        for number in range(FOLDS):
            classes = [np.flatnonzero(own & (fold == number)) for own in (ridge, background)]
            count = min(most // (2 * FOLDS), *map(len, classes))
            for rows in classes:
                chosen[rng.choice(rows, count, replace=False)] = True
        self._chosen = np.split(chosen, np.cumsum(sizes)[:-1])
        self.ridge, self.fold = ridge[chosen], fold[chosen]

    def table(self, settings: Settings, stages: Sequence[Sequence[Stage]] = ((),) * FOLDS) -> Array:
        """One row a block. `stages` has, for each fold, those whose predictions are added."""
        return np.concatenate(
            [
                cascade.table_after(stages[fold], one.features, settings)[rows]
                for one, rows, fold in zip(self._images, self._chosen, self._folds, strict=True)
            ]
        )
