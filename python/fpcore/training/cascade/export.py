"""Fits the cascade that `segment` runs, as ONNX files that are checked against scikit-learn."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.linear_model import LogisticRegression

from fpcore.datasets.labels import LabelledImage
from fpcore.errors import ModelError
from fpcore.inference.runtime import Session
from fpcore.pipeline import cascade
from fpcore.training.cascade import blocks, classifiers, selection
from fpcore.training.labels.flow import Array

_MOST_ROWS = 120_000


def files(images: Sequence[LabelledImage], selected: bool, seed: int) -> dict[str, bytes]:
    data = blocks.gather(images, blocks.as_deployed).at_most(_MOST_ROWS, seed)
    if selected:
        data = data.columns(selection.select(data, seed)["cascade"])
    fitted, table = classifiers.fit_chain(data, seed)
    odds = cascade.log_odds(classifiers.chance(fitted[-1], table))
    line = LogisticRegression().fit(odds[:, None], data.ridge)
    settings = cascade.Settings(data.names, float(line.coef_[0, 0]), float(line.intercept_[0]))
    result = {cascade.SETTINGS_FILE: json.dumps(asdict(settings), indent=2).encode() + b"\n"}
    for i, (name, classifier) in enumerate(zip(cascade.FILES.values(), fitted, strict=True)):
        result[name] = _onnx(classifier, np.ascontiguousarray(table[:5000, : len(data.names) + i]))
    return result


def _onnx(classifier: Any, table: Array) -> bytes:
    graph = to_onnx(
        classifier,
        name="stage",
        initial_types=[("input", FloatTensorType([None, table.shape[1]]))],
        options={"zipmap": False},
        target_opset={"": 18, "ai.onnx.ml": 3},
    )
    content: bytes = graph.SerializeToString()
    got, wanted = (
        cascade.ridge_chance(Session(content), table),
        classifiers.chance(classifier, table),
    )
    if not np.allclose(got, wanted, atol=1e-4):
        raise ModelError(f"the exported {type(classifier).__name__} differs from scikit-learn's")
    return content
