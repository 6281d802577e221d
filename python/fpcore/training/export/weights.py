"""A network's parameters as a model folder keeps them, for further training."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def packed(network: nn.Module) -> bytes:
    """An .npz file, with the large arrays in half precision."""
    arrays: dict[str, Any] = {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous().numpy()
        for name, value in network.state_dict().items()
    }
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def tensors(content: bytes) -> dict[str, Tensor]:
    with np.load(io.BytesIO(content)) as stored:
        return {name: torch.from_numpy(value) for name, value in stored.items()}
