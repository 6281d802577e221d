"""The four classifiers, alone and chained."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from fpcore.pipeline import cascade
from fpcore.pipeline.cascade import Settings, Stage
from fpcore.training.cascade.sampling import FOLDS, Sample
from fpcore.training.labels.flow import Array


def fit_one(stage: str, table: Array, ridge: Array, seed: int) -> Any:
    """The numbers and depths of the trees set most of the time that `segment` takes."""
    trees = {"min_samples_leaf": 40, "random_state": seed}
    classifier = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky")),
        "tree": DecisionTreeClassifier(max_depth=8, max_features=0.3, **trees),
        "forest": RandomForestClassifier(10, max_depth=9, max_samples=0.3, **trees),
        # Boosting with the exponential loss is AdaBoost whose trees vote with real numbers.
        "adaboost": GradientBoostingClassifier(
            loss="exponential",
            n_estimators=80,
            max_depth=5,
            learning_rate=0.2,
            subsample=0.2,
            max_features=0.2,
            **trees,
        ),
    }[stage]
    return classifier.fit(table, ridge.astype(int))


def chance(classifier: Any, table: Array) -> Array:
    return np.asarray(classifier.predict_proba(table)[:, 1], np.float32)


def fit_chain(sample: Sample, settings: Settings, seed: int) -> tuple[list[Any], Array]:
    """The stages, and the table that the last one learnt from.

    A stage learns from predictions made by classifiers that had not seen the image: on their own
    training rows they look better than they will be in use.
    """
    fitted = []
    unseen: list[list[Stage]] = [[] for _ in range(FOLDS)]
    for stage in cascade.STAGES:
        table = sample.table(settings, unseen)
        fitted.append(fit_one(stage, table, sample.ridge, seed))
        for fold, own in enumerate(unseen if stage != cascade.STAGES[-1] else ()):
            rows = sample.fold != fold
            own.append(partial(chance, fit_one(stage, table[rows], sample.ridge[rows], seed)))
    return fitted, table
