"""The paper's comparison of classifiers, by cross-validation over a labelled folder's images."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score

from fpcore.datasets.labels import LabelledImage
from fpcore.evaluation import masks
from fpcore.pipeline import cascade
from fpcore.pipeline.cascade import Settings
from fpcore.training.cascade import blocks, classifiers, sampling, selection
from fpcore.training.cascade.blocks import Blocks
from fpcore.training.labels.flow import Array

# Images, each with a prediction for its blocks.
Predicted = list[tuple[Blocks, Array]]

BLOCK_SIZES = (28, 32)
_MOST_ROWS = 15_000
_QUALITIES = ("good", "bad", "ugly")
_BASELINES = {"all ridge": 1, "no ridge": 0}


def compare(
    images: Sequence[LabelledImage], additions: bool, seed: int
) -> Iterator[dict[str, object]]:
    """A row for each block size, feature set, classifier and image quality."""
    settings = blocks.DEPLOYED if additions else blocks.PUBLISHED
    for size in BLOCK_SIZES:
        data = blocks.gather(images, partial(blocks.as_published, size, settings.features))
        baselines = {
            ("none", name): [(one, np.full(len(one.ridge), chance)) for one in data]
            for name, chance in _BASELINES.items()
        }
        for (features, name), predicted in (baselines | _predictions(data, settings, seed)).items():
            for grade in ("all", *_QUALITIES):
                if own := [pair for pair in predicted if grade in ("all", pair[0].quality)]:
                    setting = {
                        "block": size,
                        "features": features,
                        "classifier": name,
                        "quality": grade,
                    }
                    yield setting | _figures(own)


def _predictions(
    data: Sequence[Blocks], settings: Settings, seed: int
) -> dict[tuple[str, str], Predicted]:
    """Features are selected inside each fold, so the choice never sees its test images."""
    result: dict[tuple[str, str], Predicted] = defaultdict(list)
    dealt = list(zip(data, sampling.folds(data), strict=True))
    for number in range(sampling.FOLDS):
        known = [one for one, fold in dealt if fold != number]
        sample = sampling.Sample(known, _MOST_ROWS, seed)
        selected = selection.select(known, settings, seed)
        for features, sets in (("all", dict.fromkeys(selected, settings)), ("selected", selected)):
            for name, own in sets.items():
                if name == "cascade":
                    fitted, _ = classifiers.fit_chain(sample, own, seed)
                else:
                    fitted = [classifiers.fit_one(name, sample.table(own), sample.ridge, seed)]
                stages = [partial(classifiers.chance, classifier) for classifier in fitted]
                result[features, name] += [
                    (one, cascade.chain(stages, one.features, own).ravel())
                    for one, fold in dealt
                    if fold == number
                ]
    return result


def _figures(predicted: Predicted) -> dict[str, float]:
    """Over all the blocks together, so that an image with no ridges earns no IoU."""
    ridge, background, chance = map(
        np.concatenate,
        zip(*((one.ridge, one.background, own) for one, own in predicted), strict=True),
    )
    known = ridge | background
    ridge, chance = ridge[known], chance[known]
    means = masks.summary(masks.tally(ridge * np.uint8(255), chance > 0.5))
    auc = 100 * float(roc_auc_score(ridge, chance)) if 0 < ridge.sum() < len(ridge) else math.nan
    return {"accuracy": means["accuracy"], "AUC": auc} | {
        name: means[name] for name in ("MDR", "FDR", "IoU")
    }
