"""Scores a detector on a labelled folder. docs/accuracy.md defines the measures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fpcore import reading
from fpcore.datasets.labels import LabelledImage, read_folder
from fpcore.detector import Detector, Method
from fpcore.evaluation import masks, patterns, points, stability
from fpcore.inference import parallel
from fpcore.pipeline.conventions import DPI

Figures = dict[str, dict[str, float]]

_SUMMARIES = {
    "points": points.summary,
    "patterns": patterns.summary,
    "masks": masks.summary,
    "stability": stability.summary,
}


def evaluate(
    detector: Detector, folders: Sequence[Path], method: Method, with_stability: bool, jobs: int
) -> dict[str, Figures]:
    """Figures by measure and then by folder, with "all" for several folders pooled."""
    listed = {str(folder): read_folder(folder) for folder in folders}
    totals: dict[str, dict[str, Counter[str]]] = {measure: {} for measure in _SUMMARIES}
    for name, images in listed.items():
        for tallies in parallel.in_order(
            partial(_tallies, detector, method, with_stability), images, jobs
        ):
            for measure, tally in tallies.items():
                totals[measure].setdefault(name, Counter()).update(tally)
    for by_folder in totals.values():
        if len(by_folder) > 1:
            by_folder["all"] = sum(by_folder.values(), Counter())
    return {
        measure: {name: _SUMMARIES[measure](total) for name, total in by_folder.items()}
        for measure, by_folder in totals.items()
        if by_folder
    }


def _tallies(
    detector: Detector, method: Method, with_stability: bool, image: LabelledImage
) -> dict[str, dict[str, float]]:
    scan = reading.load(image.path)
    # Callers leave out a dpi of 500, so the figures include what that costs.
    dpi = None if image.dpi == DPI else image.dpi
    result, mask = detector.detect(scan, dpi), image.mask(scan.pixels.shape)
    tallies = {}
    if image.points is not None:
        tallies["points"] = points.tally(image.points, result.points, image.dpi or result.dpi)
    if image.pattern is not None:
        tallies["patterns"] = patterns.tally(image.pattern, result)
    if mask is not None:
        tallies["masks"] = masks.tally(mask, detector.segment(scan, dpi, method).mask)
    if with_stability or not tallies:
        tallies["stability"] = stability.tally(detector, scan.pixels, result)
    return tallies
