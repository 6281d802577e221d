"""Turns trained networks into ONNX files, each checked against PyTorch."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from fpcore import kernels, reading
from fpcore.errors import ModelError
from fpcore.inference import backbones, model
from fpcore.inference.runtime import Session
from fpcore.inference.selfcheck import SAMPLES
from fpcore.pipeline.conventions import INPUT_MULTIPLE_PX, PATCH_BINS
from fpcore.training.export import integers, weights
from fpcore.training.fit.batches import tone
from fpcore.training.network import compact, readout
from fpcore.training.network.layers import Outputs
from fpcore.training.network.two_steps import Network

Readout = Callable[[Outputs], Outputs]


class _Graph(nn.Module):
    def __init__(self, part: nn.Module, read: Readout) -> None:
        super().__init__()
        self.part, self.read = part, read

    def forward(self, values: Tensor) -> Outputs:
        return self.read(self.part(values))


def _halve(graph: onnx.GraphProto) -> None:
    """Stores the large tensors in half precision. ONNX Runtime widens them once, as it loads."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)


def floats(
    part: nn.Module, read: Readout, shapes: tuple[tuple[int, ...], ...], dynamic: dict[int, Any]
) -> bytes:
    """Exports with an input of the first shape, and checks the result on one of the second."""
    graph, random = _Graph(deepcopy(part).cpu(), read), torch.Generator().manual_seed(0)
    graph.part.load_state_dict(weights.tensors(weights.packed(part)))
    example, other = (torch.rand(shape, generator=random) for shape in shapes)
    with torch.no_grad():
        expected = graph.eval()(other)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            graph,
            (example,),
            input_names=["input"],
            output_names=list(expected),
            dynamic_shapes=(dynamic,),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    body = proto.graph
    for item in (body, *body.node, *body.input, *body.output, *body.value_info, *body.initializer):
        del item.metadata_props[:]  # stack traces, with the paths of the exporting machine
    _halve(body)
    content: bytes = proto.SerializeToString()
    for name, got in Session(content)(other.numpy()).items():
        wanted = expected[name].numpy()
        allowed = 5e-3 * max(np.abs(wanted).max(), 1)
        if got.shape != wanted.shape or not np.max(np.abs(got - wanted)) <= allowed:
            raise ModelError(f"the exported network's {name} differs from PyTorch's")
    return content


def batched(part: nn.Module, read: Readout, *shape: int) -> bytes:
    return floats(part, read, ((3, *shape), (5, *shape)), {0: torch.export.Dim("n")})


def of_any_size(part: nn.Module, read: Readout, channels: int, multiple: int) -> bytes:
    shapes = tuple((1, channels, h * multiple, w * multiple) for h, w in ((4, 5), (3, 7)))
    sides = {axis: multiple * torch.export.Dim(name) for axis, name in ((2, "h"), (3, "w"))}
    return floats(part, read, shapes, sides)


@torch.no_grad()
def _in_integers(backbone: compact.Backbone) -> bytes:
    integers.round_weights(backbone)
    content, grey = integers.graph(backbone), reading.load(SAMPLES["whorl"]).pixels[96:352, 64:384]
    raw = backbone(
        *(torch.from_numpy(x)[None] for x in (kernels.normalise(grey)[None], tone(grey)))
    )
    wanted = torch.cat([raw["area"].sigmoid(), raw["flow"].clamp(-1, 1)], dim=1)[0].numpy()
    got = backbones.backbone(Session(content), 1)(grey).planes[:3]
    # Roundings in eight bits add up here and there, so they are judged by their mean.
    if not np.abs(got - wanted).mean() <= 0.05:
        raise ModelError("the exported backbone's maps differ from PyTorch's")
    return content


def graphs(network: Network) -> dict[str, bytes]:
    """The ONNX files of the two steps, by name."""
    preset, bins = network.preset, (PATCH_BINS, PATCH_BINS)
    stored = Network(preset).eval()
    stored.load_state_dict(weights.tensors(weights.packed(network)))
    if isinstance(stored.backbone, compact.Backbone):
        step_one, shape = _in_integers(stored.backbone), (*bins, preset.blocks[1][0])
    else:
        step_one = of_any_size(stored.backbone, readout.maps, 1, INPUT_MULTIPLE_PX)
        shape = (preset.shared_width, *bins)
    return {model.BACKBONE: step_one, model.HEAD: batched(stored.head, readout.points, *shape)}
