"""Turns a trained network into a model folder's files, and reads one back for more training."""

from __future__ import annotations

import io
import logging
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx.parser
import torch
from torch import Tensor, nn

from fpcore.errors import ModelError
from fpcore.inference import model
from fpcore.inference.runtime import Session
from fpcore.pipeline.conventions import CELL_PX, INPUT_MULTIPLE_PX, PATCH_BINS, VIEW_SAMPLES
from fpcore.training.export import quantise
from fpcore.training.network import readout
from fpcore.training.network.layers import Network, Outputs
from fpcore.training.network.presets import Preset


class _Graph(nn.Module):
    def __init__(self, part: nn.Module, read: Callable[[Outputs], Outputs]) -> None:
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


def _onnx(
    graph: _Graph, example: Tensor, other: Tensor, dynamic: dict[int, Any], integers: bool = False
) -> bytes:
    """Exports with one input, and checks ONNX Runtime against PyTorch on one of another size."""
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
    if integers:
        quantise.convert(body)
    _halve(body)
    content: bytes = proto.SerializeToString()
    for name, got in Session(content)(other.numpy()).items():
        wanted = expected[name].numpy()
        # Roundings in eight bits add up here and there, so those are judged by their mean.
        judge, share = (np.mean, 0.05) if integers else (np.max, 5e-3)
        allowed = share * max(np.abs(wanted).max(), 1)
        if got.shape != wanted.shape or not judge(np.abs(got - wanted)) <= allowed:
            raise ModelError(f"the exported network's {name} differs from PyTorch's")
    return content


def _patch_cutter() -> bytes:
    """RoIAlign as a graph, for devices whose memory the C++ kernel cannot reach.

    It is the operator's first version, with the half-cell shift added by hand, because most CUDA
    builds of ONNX Runtime lack the later ones and would copy the shared map to the host.
    """
    graph = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 10]>
        cut (float[1, c, h, w] features, float[n, 4] boxes, int64[n] batch)
            => (float[n, c, {PATCH_BINS}, {PATCH_BINS}] patches) {{
          half_cell = Constant<value = float {{{CELL_PX / 2}}}>()
          shifted = Sub(boxes, half_cell)
          patches = RoiAlign<output_height = {PATCH_BINS}, output_width = {PATCH_BINS},
              sampling_ratio = 1, spatial_scale = {1 / CELL_PX}>(features, shifted, batch)
        }}""")
    return bytes(graph.SerializeToString())


def graphs(network: Network) -> dict[str, bytes]:
    """The ONNX files of a network, by name."""
    network = _restored(network.preset, _stored(network))
    integers = not network.preset.as_published
    if integers:
        quantise.round_weights(network.backbone)
    random = torch.Generator().manual_seed(0)

    def batched(part: nn.Module, read: Callable[[Outputs], Outputs], *shape: int) -> bytes:
        example, other = (torch.rand(count, *shape, generator=random) for count in (3, 5))
        return _onnx(_Graph(part, read), example, other, {0: torch.export.Dim("n")})

    example, other = (
        torch.randn(1, 1, *size, generator=random) for size in ((128, 160), (96, 224))
    )
    sides = {
        axis: INPUT_MULTIPLE_PX * torch.export.Dim(name) for axis, name in ((2, "h"), (3, "w"))
    }
    width = network.preset.shared_width
    files = {
        model.BACKBONE: _onnx(
            _Graph(network.backbone, readout.maps), example, other, sides, integers
        ),
        model.PATCHES: _patch_cutter(),
        model.HEAD: batched(network.head, readout.points, width, PATCH_BINS, PATCH_BINS),
    }
    if network.print_head is not None:
        files[model.PRINT_HEAD] = batched(
            network.print_head, readout.anatomy, 3, VIEW_SAMPLES, VIEW_SAMPLES
        )
    return files


def weights(network: Network) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **_stored(network))
    return file.getvalue()


def _stored(network: Network) -> dict[str, Any]:
    return {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous().numpy()
        for name, value in network.state_dict().items()
    }


def read(source: model.Model) -> Network:
    with np.load(io.BytesIO(source.read(model.WEIGHTS))) as stored:
        return _restored(Preset(**source.training["preset"]), stored)


def _restored(preset: Preset, stored: Mapping[str, Any]) -> Network:
    network = Network(preset)
    network.load_state_dict({name: torch.from_numpy(value) for name, value in stored.items()})
    return network
