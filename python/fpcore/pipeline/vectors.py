"""A fingertip's search vector, from its flow and ridge spacing about its reference."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from fpcore.inference.runtime import Head
from fpcore.pipeline.anatomy import Anatomy
from fpcore.pipeline.conventions import VECTOR_PLANES, VECTOR_SAMPLES, VIEW_STEP_PX
from fpcore.pipeline.pieces import Sampler


def pose(read: Anatomy) -> tuple[complex, complex]:
    """The middle of the view, and the direction of its rows."""
    down = read.heading / (abs(read.heading) or 1) + read.down
    return read.reference, (down / abs(down) if abs(down) > 0.5 else read.down) / 1j


def view(sampler: Sampler, middle: complex, turn: complex) -> NDArray[np.float32]:
    return sampler.view(middle, VIEW_STEP_PX * turn, VECTOR_SAMPLES, VECTOR_SAMPLES)[:VECTOR_PLANES]


def embed(sampler: Sampler, read: Anatomy, embedder: Head) -> NDArray[np.float32]:
    vector: NDArray[np.float32] = embedder(view(sampler, *pose(read))[None])["vector"][0].copy()
    vector.flags.writeable = False
    return vector
