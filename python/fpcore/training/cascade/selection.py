"""The paper's feature selection: try each set of features that all correlate with each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from fpcore.pipeline.cascade import STAGES, Settings
from fpcore.training.cascade import classifiers
from fpcore.training.cascade.blocks import Blocks
from fpcore.training.cascade.sampling import Sample
from fpcore.training.labels.flow import Array

_CORRELATED, _SETS_TRIED, _ROWS = 0.2, 8, 6000


def correlated_sets(table: Array) -> list[list[int]]:
    """Largest first: the sets that no other feature correlates with throughout."""
    centred = table - table.mean(axis=0, dtype=np.float64)
    unit = centred / (np.linalg.norm(centred, axis=0) + 1e-9)
    linked = [
        set(np.flatnonzero(row).tolist()) - {i}
        for i, row in enumerate(np.abs(unit.T @ unit) >= _CORRELATED)
    ]

    def grown(members: set[int], open_to: set[int], tried: set[int]) -> Iterator[list[int]]:
        """Bron and Kerbosch's search, with a pivot."""
        if not open_to | tried:
            yield sorted(members)
            return
        for feature in sorted(
            open_to - linked[max(open_to | tried, key=lambda f: len(linked[f] & open_to))]
        ):
            yield from grown(
                members | {feature}, open_to & linked[feature], tried & linked[feature]
            )
            open_to, tried = open_to - {feature}, tried | {feature}

    return sorted(grown(set(), set(range(table.shape[1])), set()), key=len, reverse=True)


def select(images: Sequence[Blocks], settings: Settings, seed: int) -> dict[str, Settings]:
    """Each classifier's best set by AUC on unseen images. The cascade takes the best of all."""
    sample = Sample(images, _ROWS, seed)
    whole = sample.table(settings).reshape(len(sample.ridge), len(settings.reaches), -1)
    learn, predict = sample.fold != 0, sample.fold == 0
    scores: dict[str, list[tuple[float, list[str]]]] = {stage: [] for stage in STAGES[1:]}
    for members in correlated_sets(whole[:, 0])[:_SETS_TRIED]:
        table = whole[..., members].reshape(len(whole), -1)
        for stage, tried in scores.items():
            fitted = classifiers.fit_one(stage, table[learn], sample.ridge[learn], seed)
            auc = roc_auc_score(sample.ridge[predict], classifiers.chance(fitted, table[predict]))
            tried.append((auc, [settings.features[i] for i in members]))
    best = {stage: max(tried) for stage, tried in scores.items()}
    best["cascade"] = max(best.values())
    return {stage: replace(settings, features=names) for stage, (_, names) in best.items()}
