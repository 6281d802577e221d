"""Ridge area by either method, and what `segment` reports of it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fpcore.inference.networks import Networks
from fpcore.pipeline import maps, regions
from fpcore.pipeline.coordinates import Frame
from fpcore.pipeline.glance import Sight
from fpcore.pipeline.regions import Cells, Labels
from fpcore.pipeline.survey import Survey
from fpcore.results import Area, Region
from fpcore.ridges import enlarged


class Segmented(NamedTuple):
    """One part's probability of ridge, and its regions."""

    frame: Frame
    probability: Cells
    labels: Labels
    regions: list[Region]


def confident(survey: Survey, networks: Networks) -> tuple[Labels, list[float]]:
    """The regions that are likely skin, and how likely each is."""
    thresholds = networks.model.thresholds
    labels = regions.label(survey.area, thresholds.area)
    if not networks.backbone.has_area:
        return labels, []
    evidence = regions.evidence(labels, survey.area)
    chances = [regions.confidence(own, networks.region_weights) for own in evidence]
    kept = [chance >= thresholds.region for chance in chances]
    return regions.keep(labels, kept), [c for c in chances if c >= thresholds.region]


def by_network(survey: Survey, networks: Networks) -> Segmented:
    labels, chances = confident(survey, networks)
    found = zip(regions.describe(labels, survey.quality, survey.frame), chances, strict=True)
    rated = [replace(region, confidence=round(chance, 3)) for region, chance in found]
    return Segmented(survey.frame, survey.area, labels, rated)


def by_cascade(frame: Frame, probability: Cells, quality: Cells, threshold: float) -> Segmented:
    labels = regions.label(probability, threshold)
    return Segmented(frame, probability, labels, regions.describe(labels, quality, frame))


def report(parts: Iterable[Segmented], sight: Sight, method: str, model: str) -> Area:
    whole, windows, found = sight.whole, [], []
    for frame, probability, labels, own in parts:
        windows.append(maps.placed(frame, np.stack([labels > 0, probability], dtype=np.float32)))
        found += own
    shape = (whole.height, whole.width)
    return Area(
        enlarged(shape, windows, 0, bool),
        enlarged(shape, windows, 1, np.float32),
        tuple(sorted(found, key=lambda region: -region.area)),
        whole.dpi,
        sight.dpi_source,
        method,
        model,
        whole.dpi_y,
    )
