"""Which fingers training never sees."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

from fpcore.datasets.labels import LabelledImage

SHARE = 0.125


def split(
    images: Sequence[LabelledImage], share: float = SHARE
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """Those to learn from, and those held out.

    A finger's side depends on its name, so it keeps it in every run and as a folder grows. Only
    where that would hold out none of enough fingers is the nearest one taken.
    """
    names = [(image.finger or image.name).encode(errors="surrogateescape") for image in images]
    lots = [zlib.crc32(name) * 2654435761 % 2**32 / 2**32 for name in names]
    surely = min(lots) if len(set(lots)) * share >= 1 else -1
    sides: tuple[list[LabelledImage], list[LabelledImage]] = [], []
    for image, lot in zip(images, lots, strict=True):
        sides[lot < share or lot == surely].append(image)
    return sides
