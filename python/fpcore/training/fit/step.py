"""One step of learning: both networks forward and back, then the optimisers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

from fpcore.training.fit import losses, optimisers, published_losses, sampling
from fpcore.training.fit.batches import Batch
from fpcore.training.network import readout
from fpcore.training.network.layers import Network, Outputs, patches

# Steps of each shape that run as usual before one is recorded, so that cuDNN has chosen.
_REHEARSALS = 3


class Step:
    """Learns from a batch, and returns the loss by term without waiting for the device."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self._network, self._device = network, device
        self._as_published = network.preset.as_published
        self._half = _has_bfloat16(device) and not self._as_published
        both = torch.nn.ModuleList([network.backbone, network.head])
        self.steppers = (
            optimisers.published(both)
            if self._as_published
            else optimisers.muon_and_adam(both, torch.bfloat16 if self._half else torch.float32)
        )

    def __call__(self, batch: Batch) -> Outputs:
        network, objective = self._network, published_losses if self._as_published else losses
        batch = {k: v.float() if v.is_floating_point() else v for k, v in batch.items()}
        network.zero_grad()
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._half):
            raw = network.backbone(batch["image"].to(memory_format=torch.channels_last))
            centres, planted = sampling.choose(readout.grid(raw), batch, self._as_published)
            answered = network.head(patches(raw["features"], centres))
            terms: Outputs = objective.grid_terms(raw, batch)
            terms |= objective.point_terms(answered, sampling.answers(centres, planted, batch))
        loss = torch.stack(list(terms.values())).sum()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10, foreach=True)
        for stepper in self.steppers:
            stepper.step()
        return {name: term.detach() for name, term in ({"loss": loss} | terms).items()}


class Recorded:
    """Replays a step as a CUDA graph. Launched one by one, its small kernels leave a GPU idle."""

    def __init__(self, step: Callable[[Batch], Outputs], device: torch.device) -> None:
        self._step, self._seen = step, Counter[torch.Size]()
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Batch, dict[str, Tensor]]] = {}
        torch.backends.cudnn.benchmark = True
        torch.cuda.synchronize(device)
        torch.cuda.set_stream(torch.cuda.Stream(device))  # type: ignore[no-untyped-call]

    def __call__(self, batch: Batch) -> Outputs:
        shape = batch["image"].shape
        self._seen[shape] += 1
        batch = {name: values.contiguous() for name, values in batch.items()}
        if self._seen[shape] <= _REHEARSALS:
            return self._step(batch)
        if shape not in self._graphs:
            graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                self._graphs[shape] = graph, batch, self._step(batch)
        graph, inputs, terms = self._graphs[shape]
        for name, values in batch.items():
            inputs[name].copy_(values)
        graph.replay()
        return terms


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
