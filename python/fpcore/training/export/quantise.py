"""Runs the compact backbone in 8-bit integers, which CPUs multiply three times as fast.

Every activation is capped in training, so its range is known and nothing needs calibrating.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from fpcore.training.labels.flow import Array
from fpcore.training.network.layers import CEILING, Backbone

# With larger weights, the 16-bit sums of CPUs that lack VNNI would overflow.
_LARGEST_WEIGHT = 63


def levels(weight: Array) -> tuple[Array, Array]:
    """A convolution's weights as whole numbers, and the size of a step in each filter."""
    step = np.maximum(np.abs(weight).max(axis=(1, 2, 3), keepdims=True), 1e-4) / _LARGEST_WEIGHT
    return np.rint(weight / step).astype(np.int8), step.astype(np.float32)


@torch.no_grad()
def round_weights(backbone: Backbone) -> None:
    """To the values that the export will have. The first and last layers stay in floating point."""
    for layer in [m for m in backbone.modules() if isinstance(m, torch.nn.Conv2d)][1:-1]:
        whole, step = levels(layer.weight.cpu().numpy())
        layer.weight.copy_(torch.from_numpy(whole * step))


def convert(graph: onnx.GraphProto) -> None:
    """Into ONNX's quantise-dequantise form: CPUs fuse it into integer kernels, and CUDA runs it."""
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    steps: dict[str, np.float32] = {}

    def constant(name: str, values: Any) -> str:
        stored[name] = np.asarray(values)
        return name

    def widened(name: str, whole: Array, step: Array) -> str:
        parts = {"whole": whole, "step": step, "zero": np.zeros(len(step), whole.dtype)}
        inputs = [constant(f"{name}.{part}", values) for part, values in parts.items()]
        nodes.append(helper.make_node("DequantizeLinear", inputs, [f"{name}.wide"], axis=0))
        return f"{name}.wide"

    def narrow(node: onnx.NodeProto, step: np.float32) -> None:
        name, node.output[0] = node.output[0], f"{node.output[0]}.exact"
        scale = constant(f"{name}.step", step), constant("zero", np.uint8(0))
        nodes.append(helper.make_node("QuantizeLinear", [node.output[0], *scale], [f"{name}.8"]))
        nodes.append(helper.make_node("DequantizeLinear", [f"{name}.8", *scale], [name]))
        steps[name] = step

    last = [node for node in graph.node if node.op_type == "Conv"][-1]
    for node in graph.node:
        if node.op_type == "Conv" and node.input[0] in steps and node != last:
            whole, step = levels(stored[node.input[1]])
            node.input[1] = widened(f"{node.name}.weight", whole, step.ravel())
            step = step.ravel() * steps[node.input[0]]
            bias = stored[node.input[2]] if len(node.input) > 2 else 0
            node.input[2:] = [widened(f"{node.name}.bias", np.rint(bias / step).astype("i"), step)]
        nodes.append(node)
        if node.op_type == "Clip":
            narrow(node, np.float32(CEILING / 255))
        elif node.op_type in ("Resize", "Add") and node.input[0] in steps:
            narrow(node, steps[node.input[0]] + steps.get(node.input[1], np.float32(0)))
    used = {name for node in nodes for name in node.input}
    result = onnx.GraphProto(
        name=graph.name,
        node=nodes,
        input=graph.input,
        output=graph.output,
        initializer=[numpy_helper.from_array(v, k) for k, v in stored.items() if k in used],
    )
    graph.CopyFrom(result)
