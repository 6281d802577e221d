"""Writes the compact backbone as a graph of 8-bit integers, which CPUs multiply four times as fast.

Every activation is capped in training, so its range is known and nothing needs calibrating. The
graph has ONNX's quantise-dequantise form: CPUs fuse it into integer kernels, and CUDA runs it as it
stands. Its input and outputs have their channels last, as those kernels do, to save reordering.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from fpcore.pipeline.conventions import CEILING, CELL_PX, GRID_STEPS, INPUT_STEP, USUAL_PERIOD_PX
from fpcore.training.labels.flow import Array
from fpcore.training.network.compact import CELL_CHANNELS, PERIOD_UNIT_PX, Backbone
from fpcore.training.network.layers import Layer

# With larger weights, the 16-bit sums of CPUs that lack VNNI would overflow.
_LARGEST_WEIGHT = 63
# The fastest kernels need a multiple of this many filters.
_FILTERS = 16
_MIDDLE = 128


def levels(weight: Array) -> tuple[Array, Array]:
    """A convolution's weights as whole numbers, and the size of a step in each filter."""
    step = np.maximum(np.abs(weight).max(axis=(1, 2, 3), keepdims=True), 1e-4) / _LARGEST_WEIGHT
    return np.rint(weight / step).astype(np.int8), step.astype(np.float32)


@torch.no_grad()
def round_weights(backbone: nn.Module) -> None:
    """The hidden layers, to the values that the export will have."""
    for layer in backbone.modules():
        if isinstance(layer, Layer):
            weight = layer.parts[0].weight
            whole, step = levels(weight.cpu().numpy())
            weight.copy_(torch.from_numpy(whole * step))


class _Bytes(NamedTuple):
    name: str
    step: float = CEILING / 255
    zero: int = 0


class _Writer:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Inputs are names, or arrays that become constants."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        name = name or f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def wide(self, value: _Bytes) -> str:
        return self.node("DequantizeLinear", value.name, *self._scale(value))

    def narrow(self, value: _Bytes) -> _Bytes:
        return value._replace(name=self.node("QuantizeLinear", value.name, *self._scale(value)))

    def convolution(self, value: _Bytes, weight: Array, bias: Array, stride: int = 1) -> str:
        whole, step = levels(weight)
        sums = (step.ravel() * np.float32(value.step)).astype(np.float32)
        parts = ((whole, step.ravel()), (np.rint(bias / sums).astype(np.int32), sums))
        stored = (
            self.node(
                "DequantizeLinear", numbers, steps, np.zeros(len(steps), numbers.dtype), axis=0
            )
            for numbers, steps in parts
        )
        pads = [weight.shape[-1] // 2] * 4
        return self.node("Conv", self.wide(value), *stored, pads=pads, strides=[stride] * 2)

    def layers(self, value: _Bytes, layers: nn.Module) -> _Bytes:
        """Narrowing to bytes is itself the capped activation."""
        for layer in layers.modules():
            if isinstance(layer, Layer):
                weight, bias = map(_array, layer.folded())
                stride = layer.parts[0].stride[0]
                value = self.narrow(_Bytes(self.convolution(value, weight, bias, stride)))
        return value

    def channels_first(self, name: str) -> str:
        return self.node("Transpose", name, perm=[0, 3, 1, 2])

    def channels_last(self, value: _Bytes, name: str = "") -> str:
        return self.node("Transpose", value.name, name=name, perm=[0, 2, 3, 1])

    @staticmethod
    def _scale(value: _Bytes) -> tuple[Array, Array]:
        return np.array(value.step, np.float32), np.array(value.zero, np.uint8)


def _array(values: Tensor | None) -> Array:
    assert values is not None
    return values.detach().cpu().numpy()


def _stem(writer: _Writer, backbone: Backbone) -> _Bytes:
    """Four neighbouring outputs of the first layer from each group that `stem_input` lays out."""
    layer = next(one for one in backbone.modules() if isinstance(one, Layer))
    (weight, bias), tone = map(_array, layer.folded()), _array(backbone.tone_out.weight)[..., 0, 0]
    matrix = np.zeros((4, len(weight), 64), np.float32)
    for i, filters in enumerate(matrix):
        filters[:, :60] = np.pad(weight[:, 0], ((0, 0), (0, 0), (2 * i, 7 - 2 * i))).reshape(-1, 60)
        filters[:, 60 + i // 2 :: 2] = tone
    groups = _Bytes(writer.channels_first("input"), INPUT_STEP, _MIDDLE)
    product = writer.convolution(groups, matrix.reshape(-1, 64, 1, 1), np.tile(bias, 4))
    grouped = writer.channels_last(writer.narrow(_Bytes(product)))
    spread = writer.node("Reshape", grouped, np.array([0, 0, -1, len(weight)], np.int64))
    return _Bytes(writer.channels_first(spread))


def _grid(writer: _Writer, hidden: _Bytes, backbone: Backbone) -> _Bytes:
    """Each channel is brought to its final unit, and then to that unit's step."""
    units, shifts = np.ones(len(GRID_STEPS)), np.zeros(len(GRID_STEPS))
    units[CELL_CHANNELS // 2 : CELL_CHANNELS] = CELL_PX
    units[-2], shifts[-2] = PERIOD_UNIT_PX, USUAL_PERIOD_PX
    spare = (0, -len(units) % _FILTERS)
    weight = _array(backbone.grid_out.weight)[..., 0, 0] * (units / GRID_STEPS)[:, None]
    bias = (_array(backbone.grid_out.bias) * units + shifts) / GRID_STEPS
    weight, bias = np.pad(weight, (spare, (0, 0)))[..., None, None], np.pad(bias, spare)
    return writer.narrow(_Bytes(writer.convolution(hidden, weight, bias), 1, _MIDDLE))


def graph(backbone: Backbone) -> bytes:
    writer, pyramid = _Writer(), backbone.pyramid
    found = [_stem(writer, backbone)]
    for block in backbone.blocks[1:]:
        found.append(writer.layers(found[-1], block))
    merged = found[-1]
    for narrow, blend, level in zip(pyramid.narrow, pyramid.blend, found[-2::-1], strict=False):
        small, twice = writer.wide(writer.layers(merged, narrow)), np.array([1, 1, 2, 2], "f")
        large = writer.narrow(_Bytes(writer.node("Resize", small, "", twice, mode="linear")))
        total = writer.node("Add", writer.wide(level), writer.wide(large))
        merged = writer.layers(writer.narrow(_Bytes(total, level.step + large.step)), blend)
    outputs = {
        "fine": found[1],
        "coarse": writer.layers(merged, pyramid.narrow[-1]),
        "grid": _grid(writer, writer.layers(merged, backbone.grid), backbone),
    }

    def declared(name: str, channels: int | None = None) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(
            name, onnx.TensorProto.UINT8, [1, None, None, channels]
        )

    ends = [declared(writer.channels_last(value, name)) for name, value in outputs.items()]
    body = helper.make_graph(
        writer.nodes, "backbone", [declared("input", 64)], ends, writer.constants
    )
    whole = helper.make_model(body, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    return bytes(whole.SerializeToString())
