"""The paper's feature selection: try each set of features that all correlate with each other."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from fpcore.training.cascade import classifiers
from fpcore.training.cascade.blocks import Blocks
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


def select(blocks: Blocks, seed: int) -> dict[str, list[str]]:
    """Each classifier's best set by AUC on unseen images. The cascade takes the best of all."""
    blocks = blocks.at_most(_ROWS, seed)
    learn, predict = next(classifiers.folds(blocks))
    scores: dict[str, list[tuple[float, list[str]]]] = {"tree": [], "forest": [], "adaboost": []}
    for members in correlated_sets(blocks.table)[:_SETS_TRIED]:
        table = blocks.table[:, members]
        for stage, tried in scores.items():
            fitted = classifiers.fit_one(stage, table[learn], blocks.ridge[learn], seed)
            auc = roc_auc_score(blocks.ridge[predict], classifiers.chance(fitted, table[predict]))
            tried.append((auc, [blocks.names[i] for i in members]))
    best = {stage: max(tried) for stage, tried in scores.items()}
    return {stage: names for stage, (_, names) in (best | {"cascade": max(best.values())}).items()}
