"""The four classifiers, alone and chained."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from fpcore.pipeline import cascade
from fpcore.training.cascade.blocks import Blocks
from fpcore.training.labels.flow import Array

_FOLDS = 3


def fit_one(stage: str, table: Array, ridge: Array, seed: int) -> Any:
    small = {"max_depth": 8, "min_samples_leaf": 20, "random_state": seed}
    classifier = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "tree": DecisionTreeClassifier(**small),
        "forest": RandomForestClassifier(40, max_samples=0.5, **small),
        "adaboost": AdaBoostClassifier(
            DecisionTreeClassifier(max_depth=2),
            n_estimators=30,
            learning_rate=0.5,
            random_state=seed,
        ),
    }[stage]
    return classifier.fit(table, ridge.astype(int))


def chance(classifier: Any, table: Array) -> Array:
    return np.asarray(classifier.predict_proba(table)[:, 1], np.float32)


def folds(blocks: Blocks) -> Iterator[tuple[Array, Array]]:
    """Rows to learn from and rows to predict; no image is on both sides."""
    yield from StratifiedGroupKFold(_FOLDS).split(blocks.table, blocks.ridge, blocks.image)


def fit_chain(blocks: Blocks, seed: int) -> tuple[list[Any], Array]:
    """The stages, and the table that the last one learnt from.

    A stage learns from predictions made by classifiers that had not seen the image: on their own
    training rows they look better than they will be in use.
    """
    table, fitted, splits = blocks.table, [], list(folds(blocks))
    for stage in cascade.STAGES:
        fitted.append(fit_one(stage, table, blocks.ridge, seed))
        if stage != cascade.STAGES[-1]:
            unseen = np.empty(len(table), np.float32)
            for learn, predict in splits:
                unseen[predict] = chance(
                    fit_one(stage, table[learn], blocks.ridge[learn], seed), table[predict]
                )
            table = np.column_stack([table, unseen])
    return fitted, table


def chain_chance(fitted: Sequence[Any], table: Array) -> Array:
    return cascade.chain([partial(chance, classifier) for classifier in fitted], table)
