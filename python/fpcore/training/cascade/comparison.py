"""The paper's comparison of classifiers, by cross-validation over a labelled folder's images."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score

from fpcore.datasets.labels import LabelledImage
from fpcore.evaluation import masks
from fpcore.training.cascade import blocks, classifiers, selection
from fpcore.training.cascade.blocks import Blocks
from fpcore.training.labels.flow import Array

BLOCK_SIZES = (28, 32)
_MOST_ROWS = 15_000
_QUALITIES = ("good", "bad", "ugly")


def compare(
    images: Sequence[LabelledImage], additions: bool, seed: int
) -> Iterator[dict[str, object]]:
    """A row for each block size, feature set, classifier and image quality."""
    quality = np.array([image.quality for image in images])
    for size in BLOCK_SIZES:
        data = blocks.gather(images, partial(blocks.as_published, size))
        data = data if additions else data.columns(data.names[: blocks.PAPER_FEATURES])
        everything = {("none", "all ridge"): np.ones(len(data.ridge), np.float32)}
        for (features, name), chance in (everything | _predictions(data, seed)).items():
            for grade in ("all", *_QUALITIES):
                rows = (quality[data.image] == grade) | (grade == "all")
                if rows.any():
                    setting = {
                        "block": size,
                        "features": features,
                        "classifier": name,
                        "quality": grade,
                    }
                    yield setting | _figures(data.rows(rows), chance[rows])


def _predictions(data: Blocks, seed: int) -> dict[tuple[str, str], Array]:
    """Features are selected inside each fold, so the choice never sees its test images."""
    result: dict[tuple[str, str], Array] = defaultdict(
        lambda: np.empty(len(data.ridge), np.float32)
    )
    for learn, predict in classifiers.folds(data):
        known, unseen = data.rows(learn).at_most(_MOST_ROWS, seed), data.rows(predict)
        selected = selection.select(known, seed)
        for features, sets in (
            ("all", dict.fromkeys(selected, data.names)),
            ("selected", selected),
        ):
            for name, names in sets.items():
                own = known.columns(names)
                if name == "cascade":
                    fitted, _ = classifiers.fit_chain(own, seed)
                else:
                    fitted = [classifiers.fit_one(name, own.table, own.ridge, seed)]
                result[features, name][predict] = classifiers.chain_chance(
                    fitted, unseen.columns(names).table
                )
    return result


def _figures(data: Blocks, chance: Array) -> dict[str, float]:
    total: Counter[str] = Counter()
    for number in np.unique(data.image):
        own = data.image == number
        total.update(masks.tally(data.ridge[own] * np.uint8(255), chance[own] > 0.5))
    means, mixed = masks.summary(total), 0 < data.ridge.mean() < 1
    auc = 100 * float(roc_auc_score(data.ridge, chance)) if mixed else float("nan")
    return {"accuracy": means["accuracy"], "AUC": auc, "MDR": means["MDR"], "FDR": means["FDR"]}
