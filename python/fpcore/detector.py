"""The pipeline, from whatever the caller passes to results in the caller's pixels."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from fpcore import reading
from fpcore.errors import InputError, excerpt
from fpcore.inference import parallel, runtime
from fpcore.inference.model import HANDS, SHIPPED, Model
from fpcore.inference.networks import Networks
from fpcore.pipeline import (
    anatomy,
    areas,
    fingers,
    hands,
    maps,
    parameters,
    parts,
    pieces,
    prints,
    slaps,
    survey,
)
from fpcore.pipeline.cascade import Cascade
from fpcore.pipeline.glance import Dpi, Glance, Sight
from fpcore.pipeline.pieces import Piece, Ridged
from fpcore.reading import Source
from fpcore.reading.scan import Scan
from fpcore.results import Area, Hand, Print, Result, Slap

Method = Literal["network", "cascade"]


class Detector:
    """A loaded model. Threads may share one; it survives `fork`, and it pickles.

    `model` is a folder written by `fpcore train`, by default the shipped one. `threads` is how
    many work on each image, and `threshold` the least score of a reported point.
    """

    _session = runtime.Session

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
            raise InputError(f"threshold is {excerpt(repr(threshold))}; pass a number from 0 to 1")
        folder = None if model is None else Path(model).absolute()
        self._arguments = (folder, device, threads, threshold)
        self._model = Model.open(folder or SHIPPED)
        self._networks = Networks(self._model, device, threads, self._session)
        self._glance = Glance(self._model, self._networks)
        self._thresholds = self._model.thresholds
        if threshold is not None:
            self._thresholds = replace(self._thresholds, point=float(threshold))

    @property
    def device(self) -> str:
        """Where the networks really run: "cpu", or such as "cuda:0"."""
        return self._networks.device

    @property
    def threshold(self) -> float:
        return self._thresholds.point

    @property
    def model_version(self) -> str:
        return self._model.version

    @property
    def vector_version(self) -> str:
        """Search vectors compare only with others of the same version."""
        return self._model.vector_version

    def detect(
        self, image: Source, dpi: Dpi | None = None, *, ridges: bool = False, vectors: bool = False
    ) -> Result:
        """The cores and deltas of every print in an image."""
        self._require(ridges, vectors)
        scan = reading.load(image)
        sight = self._glance(scan, dpi)
        surveys = self._surveys(scan, sight)
        ridged = self._regions(surveys)
        separated = self._fingers(ridged)
        read = self._anatomies(pieces.split(separated))
        found = self._prints(read, ridges, vectors)
        return self._result(found, sight, ridged, ridges, vectors)

    def slap(
        self,
        image: Source,
        dpi: Dpi | None = None,
        hand: Hand | None = None,
        missing: Collection[int] = (),
        *,
        ridges: bool = False,
        vectors: bool = False,
    ) -> Slap:
        """The fingers of a plain impression of four fingers or of two thumbs."""
        self._networks.require_area()
        self._require(ridges, vectors)
        scan = reading.load(image)
        said = slaps.claim(hand, missing, scan.position)
        sight = self._glance(scan, dpi)
        ridged = self._regions(self._surveys(scan, sight))
        owners, tips = slaps.aligned(pieces.split(self._fingers(ridged, always=True)))
        found = self._prints(self._anatomies(owners), ridges, vectors)
        hand, conflict, numbered = slaps.number(tips, found, said, self._hands, sight.whole)
        kept = [one for one in found if any(one is finger.print for finger in numbered)]
        return Slap(
            hand,
            said.source,
            conflict,
            numbered,
            self._result(kept, sight, ridged, ridges, vectors),
        )

    def segment(self, image: Source, dpi: Dpi | None = None, method: Method = "network") -> Area:
        """Separates ridge area from background."""
        if method not in ("network", "cascade"):
            raise InputError(f"method is {excerpt(repr(method))}; pass 'network' or 'cascade'")
        find = self._by_cascade if method == "cascade" else self._by_network
        scan = reading.load(image)
        sight = self._glance(scan, dpi)
        return areas.report(find(scan, sight), sight, method, self.model_version)

    def detect_many(
        self,
        images: Iterable[Source],
        dpi: Dpi | None = None,
        jobs: int | None = None,
        *,
        ridges: bool = False,
        vectors: bool = False,
    ) -> Iterator[Result]:
        """Results in the order of `images`, from `jobs` threads. A bad image raises in its turn."""
        if _is_one_image(images):
            raise InputError(
                f"images is a {type(images).__name__}, which may be one image; pass a list of "
                "images, or call detect"
            )
        work = partial(self.detect, dpi=dpi, ridges=ridges, vectors=vectors)
        jobs = parallel.job_count(jobs)
        # Images wait their turn as copies, because a capture loop may reuse its buffer or its file.
        return parallel.in_order(work, map(reading.held, images) if jobs > 1 else images, jobs)

    def _require(self, ridges: bool, vectors: bool) -> None:
        if ridges or vectors:
            self._networks.require_period("ridge maps" if ridges else "search vectors")

    def _surveys(self, scan: Scan, sight: Sight) -> list[survey.Survey]:
        least = min(self.threshold, parameters.WEAKEST_SCORE)
        return [survey.run(part, self._networks, least) for part in parts.cut(scan, sight.frames)]

    def _regions(self, surveys: Sequence[survey.Survey]) -> list[Ridged]:
        return [Ridged(one, areas.confident(one, self._networks)[0], {}) for one in surveys]

    def _fingers(self, ridged: Sequence[Ridged], always: bool = False) -> Sequence[Ridged]:
        if not self._networks.backbone.has_area:
            return ridged
        return fingers.separate(ridged, lambda view: self._networks.layout(view), always)

    def _anatomies(self, found: Sequence[Piece]) -> list[tuple[Piece, anatomy.Anatomy]]:
        head, thresholds = self._networks.whole_print, self._thresholds
        return [
            (one, anatomy.read(one.sampler, one.middle, head, thresholds, one.down, one.is_joint))
            for one in found
        ]

    def _prints(
        self, read: Sequence[tuple[Piece, anatomy.Anatomy]], with_counts: bool, vectors: bool
    ) -> list[Print]:
        embedder = self._networks.embedder if vectors else None
        return [prints.report(piece, own, with_counts, embedder) for piece, own in read]

    def _result(
        self,
        found: Sequence[Print],
        sight: Sight,
        ridged: Sequence[Ridged],
        ridges: bool,
        vectors: bool,
    ) -> Result:
        whole = sight.whole
        return Result(
            tuple(sorted((p for one in found for p in one.points), key=lambda p: -p.score)),
            tuple(sorted(found, key=lambda one: one.part != "fingertip")),
            whole.width,
            whole.height,
            whole.dpi,
            sight.dpi_source,
            self.model_version,
            whole.dpi_y,
            self.vector_version if vectors else None,
            maps.ridges(ridged, whole) if ridges else None,
        )

    def _by_network(self, scan: Scan, sight: Sight) -> Iterator[areas.Segmented]:
        self._networks.require_area()
        for part in parts.cut(scan, sight.frames):
            yield areas.by_network(survey.run(part, self._networks, None), self._networks)

    def _by_cascade(self, scan: Scan, sight: Sight) -> Iterator[areas.Segmented]:
        cascade = self._cascade
        for frame in sight.frames:
            probability, quality = cascade.maps(parts.resampled(scan.pixels, frame))
            yield areas.by_cascade(frame, probability, quality, self._thresholds.cascade)

    @cached_property
    def _cascade(self) -> Cascade:
        return Cascade(self._model)

    @cached_property
    def _hands(self) -> hands.Shapes:
        return hands.Shapes(self._model.or_shipped(HANDS))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"Detector(model={self.model_version!r}, device={self.device!r})"


def _is_one_image(images: object) -> bool:
    """An array is a stack of images only if it has an axis more than an image could use."""
    if isinstance(images, np.ndarray):
        return (
            images.dtype.kind in "buif"
            and images.ndim < 4
            and (images.ndim < 3 or images.shape[2] <= 4)
        )
    single = str | bytes | bytearray | memoryview | Image.Image
    return isinstance(images, single) or not isinstance(images, Iterable)


@cache
def _shared() -> Detector:
    return Detector()


def detect(
    image: Source, dpi: Dpi | None = None, *, ridges: bool = False, vectors: bool = False
) -> Result:
    """The cores and deltas of every print in an array, a PIL image, a path or a file's bytes.

    `ridges` adds maps of the ridges and ridge counts, and `vectors` each fingertip's search vector.
    """
    return _shared().detect(image, dpi, ridges=ridges, vectors=vectors)


def segment(image: Source, dpi: Dpi | None = None, method: Method = "network") -> Area:
    """Separates ridge area from background, by the "network" or the classifier "cascade"."""
    return _shared().segment(image, dpi, method)


def slap(
    image: Source,
    dpi: Dpi | None = None,
    hand: Hand | None = None,
    missing: Collection[int] = (),
    *,
    ridges: bool = False,
    vectors: bool = False,
) -> Slap:
    """Boxes and numbers the fingers of a slap. `missing` names positions known to be absent."""
    return _shared().slap(image, dpi, hand, missing, ridges=ridges, vectors=vectors)
