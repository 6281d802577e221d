"""Fits the cascade that `segment` runs, as ONNX files that are checked against scikit-learn."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from fpcore.datasets.labels import LabelledImage
from fpcore.errors import ModelError
from fpcore.inference.model import Thresholds
from fpcore.inference.runtime import Session
from fpcore.pipeline import cascade
from fpcore.pipeline.parameters.cascade import BALANCED_CUT
from fpcore.training.cascade import blocks, classifiers, selection
from fpcore.training.cascade.sampling import Sample
from fpcore.training.labels.flow import Array

_MOST_ROWS, _CHECKED_ROWS = 105_000, 5000
_NOISE_PICTURES_EACH = 0.4
_ML, _IR_VERSION = "ai.onnx.ml", 8


def files(images: Sequence[LabelledImage], selected: bool, seed: int) -> dict[str, bytes]:
    """The offset moves the best cut onto the threshold that model folders have for the cascade."""
    data, settings = blocks.gather(images, blocks.as_deployed), blocks.DEPLOYED
    data += blocks.only_noise(round(_NOISE_PICTURES_EACH * len(data)), seed)
    if selected:
        settings = selection.select(data, settings, seed)["cascade"]
    fitted, table = classifiers.fit_chain(Sample(data, _MOST_ROWS, seed), settings, seed)
    wanted, best = cascade.log_odds(np.array([Thresholds().cascade, BALANCED_CUT], np.float32))
    settings = replace(settings, offset=round(float(wanted - best), 4))
    result = {cascade.SETTINGS_FILE: json.dumps(asdict(settings), indent=2).encode() + b"\n"}
    for (stage, name), classifier in zip(cascade.FILES.items(), fitted, strict=True):
        rows = np.ascontiguousarray(table[:_CHECKED_ROWS, : classifier.n_features_in_])
        result[name] = _onnx(stage, classifier, rows)
    return result


def _onnx(stage: str, classifier: Any, table: Array) -> bytes:
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, columns])]
        for name, columns in (("input", table.shape[1]), ("probabilities", 1))
    )
    content: bytes = helper.make_model(
        helper.make_graph(_nodes(stage, classifier), stage, inputs, outputs),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_ML, 3)],
        ir_version=_IR_VERSION,
    ).SerializeToString()
    got = cascade.ridge_chance(Session(content), table)
    if not np.allclose(got, classifiers.chance(classifier, table), atol=1e-4):
        raise ModelError(f"the exported {stage} stage differs from scikit-learn's")
    return content


def _nodes(stage: str, classifier: Any) -> list[NodeProto]:
    squashed = helper.make_node("Sigmoid", ["odds"], ["probabilities"])
    if stage == "logistic":
        scaler, line = classifier
        weights = line.coef_ / scaler.scale_
        constants = {"weights": weights.T, "bias": line.intercept_ - weights @ scaler.mean_}
        return [
            *(
                helper.make_node(
                    "Constant", [], [name], value=numpy_helper.from_array(values.astype(np.float32))
                )
                for name, values in constants.items()
            ),
            helper.make_node("Gemm", ["input", *constants], ["odds"]),
            squashed,
        ]
    if stage == "adaboost":
        # Its votes add up to half the log-odds, from a start of 0 since the classes are balanced.
        return [
            _trees(classifier.estimators_.ravel(), 2 * classifier.learning_rate, "odds"),
            squashed,
        ]
    trees = getattr(classifier, "estimators_", [classifier])
    return [_trees(trees, 1 / len(trees), "probabilities")]


def _trees(trees: Sequence[Any], weight: float, output: str) -> NodeProto:
    """One node that sums the leaves of all the trees."""
    parts = [one.tree_ for one in trees]

    def joined(attribute: str) -> Array:
        return np.concatenate([getattr(part, attribute) for part in parts])

    tree = np.repeat(np.arange(len(parts)), [part.node_count for part in parts])
    node = np.concatenate([np.arange(part.node_count) for part in parts])
    leaf, exact = joined("children_left") < 0, joined("threshold")
    # Rounded down, a threshold parts single-precision values as it did before.
    limit = exact.astype(np.float32)
    limit = np.where(limit > exact, np.nextafter(limit, np.float32(-np.inf)), limit)
    attributes = {
        "nodes_treeids": tree,
        "nodes_nodeids": node,
        "nodes_modes": np.where(leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_featureids": joined("feature").clip(0),
        "nodes_values": limit,
        "nodes_truenodeids": joined("children_left").clip(0),
        "nodes_falsenodeids": joined("children_right").clip(0),
        "target_treeids": tree[leaf],
        "target_nodeids": node[leaf],
        "target_ids": np.zeros(leaf.sum(), int),
        "target_weights": joined("value")[leaf, 0, -1] * weight,
    }
    lists = {name: values.tolist() for name, values in attributes.items()}
    return helper.make_node(
        "TreeEnsembleRegressor", ["input"], [output], domain=_ML, n_targets=1, **lists
    )
