"""The pipeline, from whatever the caller passes to results in the caller's pixels."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache, partial
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fpcore import reading
from fpcore.errors import InputError, ModelError
from fpcore.inference import parallel, runtime
from fpcore.inference.model import SHIPPED, Model
from fpcore.inference.networks import Networks
from fpcore.pipeline import enlarging, parts, points, prints, regions, selection
from fpcore.pipeline.cascade import Cascade
from fpcore.pipeline.glance import Dpi, Glance
from fpcore.reading import Source
from fpcore.results import Area, Print, Result

Method = Literal["network", "cascade"]


class Detector:
    """A loaded model. Threads may share one; it survives `fork`, and it pickles.

    `model` is a folder written by `fpcore train`, by default the shipped one. `threads` is how
    many work on each image, and `threshold` the least score of a reported point.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        device: str = "auto",
        threads: int = 1,
        threshold: float | None = None,
    ) -> None:
        runtime.check_device(device)
        threads = parallel.thread_count(threads, "threads")
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise InputError(f"threshold is {threshold!r}; pass a number from 0 to 1")
        folder = None if model is None else Path(model).absolute()
        self._arguments = (folder, device, threads, threshold)
        self._model = Model.open(folder or SHIPPED)
        self.networks = Networks(self._model, device, threads)
        self._glance = Glance(self._model, self.networks)
        self._cascade: Cascade | None = None  # loaded on first use
        self._threshold = self._model.thresholds.point if threshold is None else float(threshold)

    @property
    def device(self) -> str:
        """Where the networks really run: "cpu", or such as "cuda:0"."""
        return self.networks.device

    @property
    def threshold(self) -> float:
        return self._threshold

    @property
    def model_version(self) -> str:
        return self._model.version

    def detect(self, image: Source, dpi: Dpi | None = None) -> Result:
        """The cores and deltas of every print in an image."""
        scan = reading.load(image)
        sight = self._glance(scan, dpi)
        found = [one for part in parts.cut(scan, sight.frames) for one in self._prints(part)]
        best_first = sorted((p for one in found for p in one.points), key=lambda p: -p.score)
        found.sort(key=lambda one: (one.box.left - one.box.right) * (one.box.bottom - one.box.top))
        whole = sight.whole
        return Result(
            tuple(best_first),
            tuple(found),
            whole.width,
            whole.height,
            whole.dpi,
            sight.dpi_source,
            self.model_version,
            whole.dpi_y,
        )

    def _prints(self, part: parts.Part) -> list[Print]:
        survey = self.networks.survey(part)
        area, least = survey.maps["area"][0], min(self._threshold, selection.WEAKEST)
        found = points.on_ridges(points.distinct(survey.candidates, least), area)
        labels = regions.network_regions(area, self._model.thresholds.area)
        return prints.assemble(survey, found, labels, self._threshold, self.networks.print_head)

    def detect_many(
        self, images: Iterable[Source], dpi: Dpi | None = None, jobs: int | None = None
    ) -> Iterator[Result]:
        """Results in the order of `images`, from `jobs` threads. A bad image raises in its turn."""
        if isinstance(images, str | bytes) or not isinstance(images, Iterable):
            raise InputError(f"images is a {type(images).__name__}; pass a list, or call detect")
        # Arrays wait their turn as copies, because a capture loop may reuse its buffer.
        held = (image.copy() if isinstance(image, np.ndarray) else image for image in images)
        return parallel.in_order(partial(self.detect, dpi=dpi), held, parallel.job_count(jobs))

    def segment(self, image: Source, dpi: Dpi | None = None, method: Method = "network") -> Area:
        """Separates ridge area from background."""
        if method not in ("network", "cascade"):
            raise InputError(f"method is {method!r}; pass 'network' or 'cascade'")
        if not self.networks.has_area:
            raise ModelError(f"the model in {self._model.folder} has no mask; use a compact one")
        scan, thresholds = reading.load(image), self._model.thresholds
        sight, chances, masks, found = self._glance(scan, dpi), [], [], []
        for part in parts.cut(scan, sight.frames):
            maps = self.networks.survey(part, with_points=False).maps
            if method == "cascade":
                self._cascade = self._cascade or Cascade(self._model)
                probability = self._cascade(parts.resampled(scan.pixels, part.frame))
                labels = regions.label(probability, thresholds.cascade)
            else:
                probability = maps["area"][0]
                labels = regions.network_regions(probability, thresholds.area)
            chances.append((part.frame, probability))
            masks.append((part.frame, (labels > 0).astype(np.float32)))
            found += regions.describe(labels, maps, part.frame)
        return Area(
            enlarging.enlarged(masks, sight.whole) > 0.5,
            enlarging.enlarged(chances, sight.whole),
            tuple(sorted(found, key=lambda region: -region.area)),
            sight.whole.dpi,
            sight.dpi_source,
            method,
            self.model_version,
            sight.whole.dpi_y,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"Detector(model={self.model_version!r}, device={self.device!r})"


@cache
def _shared() -> Detector:
    return Detector()


def detect(image: Source, dpi: Dpi | None = None) -> Result:
    """The cores and deltas of every print in an array, a PIL image, a path or a file's bytes."""
    return _shared().detect(image, dpi)


def segment(image: Source, dpi: Dpi | None = None, method: Method = "network") -> Area:
    """Separates ridge area from background, by the "network" or the classifier "cascade"."""
    return _shared().segment(image, dpi, method)
