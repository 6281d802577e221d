"""One step of learning: both networks forward and back, then the optimisers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from fpcore.training.fit import holding, losses, optimisers, published_losses, sampling
from fpcore.training.fit.batches import Batch
from fpcore.training.network import readout
from fpcore.training.network.layers import Outputs
from fpcore.training.network.two_steps import Network

# Steps of each shape that run as usual before one is recorded, so that cuDNN has chosen.
_REHEARSALS = 3


class Step:
    """Learns from a batch, and returns the loss by term without waiting for the device."""

    def __init__(
        self, network: Network, device: torch.device, teacher: holding.Teacher | None = None
    ) -> None:
        self._network, self._device, self._teacher = network, device, teacher
        self._as_published = network.preset.as_published
        self._half = has_bfloat16(device) and not self._as_published
        self.steppers = (
            optimisers.published(network)
            if self._as_published
            else optimisers.muon_and_adam(network, torch.bfloat16 if self._half else torch.float32)
        )

    def __call__(self, batch: Batch) -> Outputs:
        self._network.zero_grad()
        terms = self._terms(batch, self._teacher)
        loss = torch.stack(list(terms.values())).sum()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 10, foreach=True)
        for stepper in self.steppers:
            stepper.step()
        return {name: term.detach() for name, term in ({"loss": loss} | terms).items()}

    @torch.no_grad()
    def score(self, batches: Sequence[Batch]) -> float:
        """The mean loss, with nothing learnt."""
        modes = {module: module.training for module in self._network.modules()}
        self._network.eval()
        torch.manual_seed(0)
        moved = ({name: v.to(self._device) for name, v in batch.items()} for batch in batches)
        total = sum(float(term) for batch in moved for term in self._terms(batch, None).values())
        for module, training in modes.items():
            module.training = training
        return total / len(batches)

    def _terms(self, batch: Batch, teacher: holding.Teacher | None) -> Outputs:
        network, objective = self._network, published_losses if self._as_published else losses
        batch = {k: v.float() if v.is_floating_point() else v for k, v in batch.items()}
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._half):
            image, tone = (
                batch[name].to(memory_format=torch.channels_last) for name in ("image", "tone")
            )
            raw = network.backbone(image, tone)
            centres, planted = sampling.choose(readout.grid(raw), batch, self._as_published)
            answered = network.step_two(raw, centres)
            terms: Outputs = objective.grid_terms(raw, batch)
            terms |= objective.point_terms(answered, sampling.answers(centres, planted, batch))
            if teacher is not None:
                with torch.no_grad():
                    before = teacher.network.backbone(image, tone)
                    before_answered = teacher.network.step_two(before, centres)
                batch = holding.with_mask_alone(batch) if teacher.everywhere else batch
                terms |= holding.terms(raw, answered, before, before_answered, batch)
        return terms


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


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
