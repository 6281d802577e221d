"""Shows each rendered picture several times, because a GPU learns faster than cores render."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from fpcore.pipeline.conventions import ROLES
from fpcore.training.fit.batches import Batch

# Batches of each shape that are kept to draw from.
_KEPT = 50
_LEFT, _RIGHT = ROLES.index("left"), ROLES.index("right")


class _Pool:
    """The latest pictures of one shape."""

    def __init__(self, like: Batch, device: torch.device) -> None:
        self._count, self._added = len(like["image"]), 0
        self._rows = {
            name: torch.empty((_KEPT, *values.shape), dtype=values.dtype, device=device)
            for name, values in like.items()
        }

    def add(self, batch: Batch) -> None:
        for name, values in batch.items():
            self._rows[name][self._added % _KEPT].copy_(values, non_blocking=True)
        self._added += 1

    def draw(self) -> Batch:
        filled, device = min(self._added, _KEPT) * self._count, self._rows["image"].device
        # In the pairs that show one finger.
        pairs = torch.randint(filled // 2, (-(-self._count // 2), 1), device=device)
        chosen = (2 * pairs + torch.arange(2, device=device)).flatten()[: self._count]
        return {name: rows.flatten(0, 1)[chosen] for name, rows in self._rows.items()}


def replayed(fresh: Iterable[Batch], repeats: int, device: torch.device) -> Iterator[Batch]:
    """`repeats` batches for each fresh one: recent pictures, reshuffled, turned and mirrored."""
    pools: dict[int, _Pool] = {}
    recent: deque[_Pool] = deque(maxlen=_KEPT)
    for batch in fresh:
        if repeats == 1:
            yield {name: values.to(device) for name, values in batch.items()}
            continue
        side = batch["image"].shape[-1]
        if side not in pools:
            pools[side] = _Pool(batch, device)
        pools[side].add(batch)
        recent.append(pools[side])
        for _ in range(repeats):
            which, symmetry = (int(torch.randint(n, ())) for n in (len(recent), 8))
            yield turned(recent[which].draw(), symmetry % 4, symmetry >= 4)


def turned(batch: Batch, quarters: int, mirrored: bool) -> Batch:
    """Pictures and labels, perhaps mirrored top for bottom, then turned clockwise."""

    def vectors(values: Tensor, axis: int, power: int = 1) -> Tensor:
        """For a power of a direction: the flow is a square, and the arms' product a cube."""
        x, y = values.unbind(axis)
        y = -y if mirrored else y
        if quarters * power % 2:
            x, y = -y, x
        return torch.stack([-x, -y] if quarters * power % 4 >= 2 else [x, y], axis)

    result = {
        name: values
        if name.startswith("mark_")
        else (values.flip(-2) if mirrored else values).rot90(quarters, (-1, -2))
        for name, values in batch.items()
    }
    middle, role = (batch["image"].shape[-1] - 1) / 2, batch["mark_role"]
    total, product = batch["mark_arms"].chunk(2, dim=2)
    return result | {
        "offset": vectors(result["offset"], 1),
        "flow": vectors(result["flow"], 1, power=2),
        "mark_at": vectors(batch["mark_at"] - middle, 2) + middle,
        "mark_direction": vectors(batch["mark_direction"], 2),
        "mark_axes": vectors(torch.unflatten(batch["mark_axes"], 2, (2, 2)), 3).flatten(2),
        "mark_arms": torch.cat([vectors(total, 2), vectors(product, 2, power=3)], dim=2),
        "mark_role": torch.where(role >= _LEFT, _LEFT + _RIGHT - role, role) if mirrored else role,
    }
