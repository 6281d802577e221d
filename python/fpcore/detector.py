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
from fpcore.pipeline import points, prints, regions, resolution, selection
from fpcore.pipeline.cascade import Cascade
from fpcore.reading import Source
from fpcore.results import Area, Result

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

    def detect(self, image: Source, dpi: float | None = None) -> Result:
        """The cores and deltas of every print in an image."""
        survey, dpi_source = resolution.settle(reading.load(image), dpi, self.networks.survey)
        area, least = survey.maps["area"][0], min(self._threshold, selection.WEAKEST)
        found = points.on_ridges(points.distinct(survey.candidates, least), area)
        labels = regions.network_regions(area, self._model.thresholds.area)
        fingers = prints.assemble(survey, found, labels, self._threshold, self.networks.print_head)
        best_first = sorted((p for one in fingers for p in one.points), key=lambda p: -p.score)
        frame = survey.frame
        return Result(
            tuple(best_first),
            tuple(fingers),
            frame.width,
            frame.height,
            frame.dpi,
            dpi_source,
            self.model_version,
        )

    def detect_many(
        self, images: Iterable[Source], dpi: float | None = None, jobs: int | None = None
    ) -> Iterator[Result]:
        """Results in the order of `images`, from `jobs` threads. A bad image raises in its turn."""
        if isinstance(images, str | bytes) or not isinstance(images, Iterable):
            raise InputError(f"images is a {type(images).__name__}; pass a list, or call detect")
        # Arrays wait their turn as copies, because a capture loop may reuse its buffer.
        held = (image.copy() if isinstance(image, np.ndarray) else image for image in images)
        return parallel.in_order(partial(self.detect, dpi=dpi), held, parallel.job_count(jobs))

    def segment(self, image: Source, dpi: float | None = None, method: Method = "network") -> Area:
        """Separates ridge area from background."""
        if method not in ("network", "cascade"):
            raise InputError(f"method is {method!r}; pass 'network' or 'cascade'")
        if not self.networks.has_area:
            raise ModelError(f"the model in {self._model.folder} has no mask; use a compact one")
        scan, look = reading.load(image), partial(self.networks.survey, with_points=False)
        survey, dpi_source = resolution.settle(scan, dpi, look)
        frame, thresholds = survey.frame, self._model.thresholds
        if method == "cascade":
            self._cascade = self._cascade or Cascade(self._model)
            probability = self._cascade(resolution.resampled(scan.pixels, frame))
            labels = regions.label(probability, thresholds.cascade)
        else:
            probability = survey.maps["area"][0]
            labels = regions.network_regions(probability, thresholds.area)
        return Area(
            regions.mask(labels, frame),
            regions.enlarged(probability, frame),
            tuple(regions.describe(labels, survey.maps, frame)),
            frame.dpi,
            dpi_source,
            method,
            self.model_version,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"Detector(model={self.model_version!r}, device={self.device!r})"


@cache
def _shared() -> Detector:
    return Detector()


def detect(image: Source, dpi: float | None = None) -> Result:
    """The cores and deltas of every print in an array, a PIL image, a path or a file's bytes."""
    return _shared().detect(image, dpi)


def segment(image: Source, dpi: float | None = None, method: Method = "network") -> Area:
    """Separates ridge area from background, by the "network" or the classifier "cascade"."""
    return _shared().segment(image, dpi, method)
