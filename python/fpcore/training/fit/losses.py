"""The compact preset's joint loss, term by term."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from fpcore.pipeline.conventions import CELL_PX
from fpcore.training.fit.batches import Batch
from fpcore.training.fit.sampling import PATCHES
from fpcore.training.network.compact import TWIN_UNIT_PX
from fpcore.training.network.layers import Outputs

_SHARP_PX, _HIT_PX, _MISS_PX = 5, 7, 12


def mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.sum().clamp(min=1)


def distance(a: Tensor, b: Tensor, knee: float) -> Tensor:
    """Smooth L1 of the Euclidean distance along the channels."""
    return (((a - b) ** 2).sum(dim=1) + knee**2).sqrt() - knee


def _entropy(logits: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target.float(), reduction="none")


def grid_terms(raw: Outputs, batch: Batch) -> Outputs:
    # Focal weighting: the thousands of cells that are already right count for little.
    heat = _entropy(raw["heat"], batch["heat"]) * (raw["heat"].sigmoid() - batch["heat"]) ** 2
    area, traced = batch["area"], batch["traced"]
    return {
        "heat": 0.5 * (heat.sum(dim=1) * batch["judged"]).sum() / len(heat),
        "coarse": 0.5
        * mean(distance(raw["offset"], batch["offset"] / CELL_PX, 0.25), batch["offset_weight"]),
        "area": 3 * mean(_entropy(raw["area"][:, 0], area.nan_to_num()), ~area.isnan()),
        "flow": 3 * mean(distance(raw["flow"], batch["flow"], 0.25), traced * batch["focus"]),
        "period": 0.6 * mean(distance(raw["period"], batch["period"][:, None], 0.1), traced),
        "quality": mean(distance(raw["quality"], batch["quality"][:, None], 0.1), traced),
    }


def class_losses(logits: Tensor, answer: Batch) -> tuple[Tensor, Tensor]:
    """Cross-entropy of the kind, and of the role given the kind. Their sum is over five classes."""
    log = logits.log_softmax(dim=1)
    kind = torch.where(answer["is_core"], log[:, 1:3].logsumexp(dim=1), log[:, 3:].logsumexp(dim=1))
    role = log.gather(1, answer["role"][:, None] + 1)[:, 0] - kind
    known = answer["positive"] & (answer["role"] >= 0)
    return -torch.where(answer["positive"], kind, log[:, 0]), -role * known


def point_terms(raw: Outputs, answer: Batch) -> Outputs:
    positive, direction = answer["positive"], answer["direction"]
    core, directed = positive & answer["is_core"], positive & direction.any(dim=1)
    x, y = direction.unbind(dim=1)
    doubled = torch.stack([x * x - y * y, 2 * x * y], dim=1)
    kind, role = class_losses(raw["classes"], answer)
    # The score is the chance of a hit, so a point that stays misplaced is background. Patches
    # planted on labels are left out: they would teach it to trust points that nothing shows.
    miss = (raw["offset"].detach() * CELL_PX - answer["offset"]).norm(dim=1)
    hit = ((_MISS_PX - miss) / (_MISS_PX - _HIT_PX)).clamp(0, 1) * positive
    kind = hit * kind - (1 - hit) * raw["classes"].log_softmax(dim=1)[:, 0]
    # A point that can be placed closely teaches more than one that is lost in clutter.
    sharp = (_SHARP_PX / raw["radius"][:, 0].detach().exp()).clamp(0.3, 1.5)
    twin_offset = distance(raw["twin_offset"], answer["twin_offset"] / TWIN_UNIT_PX, 0.25)
    return {
        "kind": 1.2 * mean(kind, (positive | answer["negative"]) & ~answer["planted"]),
        "role": 0.05 * mean(role, positive),
        "fine": mean(distance(raw["offset"], answer["offset"] / CELL_PX, 0.25), positive * sharp),
        "direction": 0.4 * mean(distance(raw["direction"], direction, 0.2), directed),
        "axis": 0.5 * mean(distance(raw["axis"], doubled, 0.2), directed),
        "arms": 0.25
        * mean(distance(raw["arms"], answer["arms"], 0.2), positive & answer["arms"].any(dim=1)),
        "twin": 0.3
        * mean(
            _entropy(raw["twin"][:, 0], answer["twin"]), core & (answer["twin"] | answer["no_twin"])
        ),
        "twin_offset": 0.5 * mean(twin_offset * answer["twin"], core),
        "radius": 0.5 * mean(bound(raw["radius"][:, 0], miss), positive & ~answer["planted"]),
        "agreement": _disagreement(raw, answer, sharp),
    }


def bound(logarithm: Tensor, error: Tensor) -> Tensor:
    """Least where nine errors in ten lie under the exponential of `logarithm`."""
    over = (error.detach() + 1e-3).log() - logarithm
    return torch.maximum(0.9 * over, -0.1 * over)


def _disagreement(raw: Outputs, answer: Batch, weight: Tensor) -> Tensor:
    """Neighbours in a batch show one finger, and must err alike on the points that they share."""

    def paired(values: Tensor) -> tuple[Tensor, Tensor]:
        """Each patch of a pair's first picture against each of its second."""
        both = values.view(-1, 2, PATCHES, *values.shape[1:]).movedim((1, 2), (-2, -1))
        return both[..., 0, :, None], both[..., 1, None, :]

    error = raw["offset"] - answer["offset"] / CELL_PX
    on_finger = (answer["axes"].view(-1, 2, 2) * error[:, None]).sum(dim=2)
    first, second = paired(answer["number"] * answer["positive"])
    shared = (first == second) & (first > 0)
    return mean(distance(*paired(on_finger), 0.2), shared * torch.minimum(*paired(weight)))
