"""Scores a detector on labelled images. docs/evaluation.md defines the measures."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fpcore import reading
from fpcore.datasets.labels import LabelledImage, read_folder
from fpcore.detector import Detector, Method
from fpcore.errors import InputError, ModelError
from fpcore.evaluation import (
    fragments,
    impressions,
    masks,
    patterns,
    points,
    search,
    slaps,
    stability,
)
from fpcore.evaluation.cases import Case, passed_dpi
from fpcore.inference import parallel
from fpcore.pipeline.conventions import DPI

Extra = Literal["stability", "fragments"]
# By measure: what each image or pair of images gave. Joining the lists pools two sets.
Outcomes = dict[str, list[Any]]
Figures = dict[str, dict[str, float]]


def _of_total(
    summary: Callable[[Mapping[str, float]], dict[str, float]],
) -> Callable[[Sequence[Mapping[str, float]]], dict[str, float]]:
    def of_tallies(tallies: Sequence[Mapping[str, float]]) -> dict[str, float]:
        total: Counter[str] = Counter()
        for tally in tallies:
            total.update(tally)
        return summary(total)

    return of_tallies


_SUMMARIES: dict[str, Callable[[Any], dict[str, float]]] = {
    "points": _of_total(points.summary),
    "repeatability": _of_total(impressions.repeatability_summary),
    "alignment": impressions.alignment_summary,
    "bounds": impressions.bounds_summary,
    "patterns": _of_total(patterns.summary),
    "pieces": _of_total(fragments.pieces_summary),
    "tips": _of_total(fragments.tips_summary),
    "masks": _of_total(masks.summary),
    "patches": _of_total(masks.patches_summary),
    "slaps": _of_total(slaps.summary),
    "search": search.summary,
    "stability": _of_total(stability.summary),
}


def score(
    detector: Detector,
    images: Sequence[LabelledImage],
    method: Method = "network",
    extras: Collection[Extra] = (),
    jobs: int = 1,
) -> Figures:
    """Figures by measure, for each measure that the images' labels allow."""
    return summarise(observe(detector, images, method, extras, jobs))


def summarise(outcomes: Outcomes) -> Figures:
    return {name: of(outcomes[name]) for name, of in _SUMMARIES.items() if outcomes.get(name)}


def by_measure(outcomes: Mapping[str, Outcomes]) -> dict[str, Figures]:
    """The figures of `observe_folders`, by measure and then by folder."""
    summaries = {folder: summarise(own) for folder, own in outcomes.items()}
    tables = {m: {f: own[m] for f, own in summaries.items() if m in own} for m in _SUMMARIES}
    return {measure: rows for measure, rows in tables.items() if rows}


def observe_folders(
    detector: Detector,
    folders: Sequence[Path],
    method: Method,
    extras: Collection[Extra],
    jobs: int,
) -> dict[str, Outcomes]:
    """Outcomes by folder, and under "all" those of each measure that several folders share."""
    listed = {str(folder): read_folder(folder) for folder in folders}
    seen = {name: observe(detector, own, method, extras, jobs) for name, own in listed.items()}
    shared = {m: [one[m] for one in seen.values() if one.get(m)] for m in _SUMMARIES}
    pooled = {m: [x for one in lists for x in one] for m, lists in shared.items() if len(lists) > 1}
    if pooled and "all" in seen:
        seen["./all"] = seen.pop("all")
    return seen | {"all": pooled} if pooled else seen


def observe(
    detector: Detector,
    images: Sequence[LabelledImage],
    method: Method,
    extras: Collection[Extra],
    jobs: int,
) -> Outcomes:
    with_vectors = bool(impressions.mates(images)) and _has_vectors(detector)
    look = partial(_look, detector, method, extras, with_vectors)
    outcomes: Outcomes = defaultdict(list)
    cases = []
    for case, tallies in parallel.in_order(look, images, jobs):
        cases.append(case)
        for measure, tally in tallies.items():
            outcomes[measure].append(tally)
    outcomes |= impressions.compare(cases)
    if with_vectors:
        outcomes["search"] = search.visited(cases)
    if "fragments" in extras:
        outcomes |= fragments.observe(detector, cases, jobs)
    return outcomes


def _has_vectors(detector: Detector) -> bool:
    try:
        detector.detect(np.zeros((1, 1), np.uint8), DPI, vectors=True)
    except ModelError:
        return False
    return True


def _look(
    detector: Detector,
    method: Method,
    extras: Collection[Extra],
    with_vectors: bool,
    image: LabelledImage,
) -> tuple[Case, dict[str, dict[str, float]]]:
    """What one image tells by itself."""
    scan, dpi, tallies = reading.load(image.path), passed_dpi(image), {}
    try:
        case = Case(image, detector.detect(scan, dpi, vectors=with_vectors))
    except InputError as error:
        raise InputError(f"{image.path}: {error}") from error
    found = [case.squared(point) for point in case.result.points]
    if image.points is not None:
        labels = [case.squared(label) for label in image.points]
        tallies["points"] = points.tally(labels, found, case.dpi)
    if image.pattern is not None:
        tallies["patterns"] = patterns.tally(image.pattern, case.result, image.second)
    if (truth := image.mask(scan.pixels.shape)) is not None:
        mask = detector.segment(scan, dpi, method).mask
        tallies["masks"] = masks.tally(truth, mask)
        tallies["patches"] = masks.patches(truth, mask, case.dpi, case.dpi / case.squeeze)
    if image.fingertips is not None:
        tallies["slaps"] = slaps.tally(detector, case, case.square_pixels(scan.pixels))
    if "stability" in extras or not (tallies or with_vectors):
        pixels = case.square_pixels(scan.pixels)
        tallies["stability"] = stability.tally(detector, pixels, found, case.dpi)
    return case, tallies
