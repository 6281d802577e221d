"""A model folder's networks, ready to run."""

from __future__ import annotations

import json
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fpcore.errors import ModelError
from fpcore.inference import backbones, model
from fpcore.inference.runtime import Head, Session, Tensors
from fpcore.pipeline.conventions import PATTERNS


class Networks:
    """The two steps run on `device`. The small networks run on the CPU, and load on first use."""

    def __init__(
        self, source: model.Model, device: str, threads: int, session: type[Session] = Session
    ) -> None:
        self.model, self._session = source, session
        step_one = session(source.read(model.BACKBONE), device, threads)
        self.device = step_one.device
        self.backbone = backbones.backbone(step_one, source.thresholds.proposal)
        self.head = session(source.read(model.HEAD), self.device)

    @cached_property
    def region_weights(self) -> list[float]:
        return list(json.loads(self.model.or_shipped(model.REGIONS)))

    @cached_property
    def whole_print(self) -> Head | None:
        """None for a backbone that knows no flow."""
        if not self.backbone.has_area:
            return None
        head = self._session(self.model.or_shipped(model.WHOLE_PRINT))
        if model.PATTERN_HEAD not in self.model.checksums:
            return head
        own = self._session(self.model.read(model.PATTERN_HEAD))

        def with_own_patterns(views: NDArray[np.float32]) -> Tensors:
            answer = head(views)
            answer["answer"][:, : len(PATTERNS)] = own(views[:, :3])["pattern"]
            return answer

        return with_own_patterns

    @cached_property
    def layout(self) -> Session:
        return self._session(self.model.or_shipped(model.LAYOUT))

    @cached_property
    def embedder(self) -> Session:
        return self._session(self.model.or_shipped(model.VECTOR))

    def require_area(self) -> None:
        if not self.backbone.has_area:
            raise ModelError(f"the model in {self.model.folder} has no mask; use a compact one")

    def require_period(self, wanted: str) -> None:
        self.require_area()
        if not self.backbone.has_period:
            raise ModelError(
                f"the model in {self.model.folder} knows no ridge period, so it gives no {wanted}; "
                "bring it up to date with `fpcore train FOLDER --init MODEL`"
            )
