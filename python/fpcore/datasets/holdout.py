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

    A finger's side depends on its name alone, so it keeps it in every run and as a folder grows.
    """
    sides: tuple[list[LabelledImage], list[LabelledImage]] = [], []
    for image in images:
        name = (image.finger or image.name).encode(errors="surrogateescape")
        sides[zlib.crc32(name) * 2654435761 % 2**32 < share * 2**32].append(image)
    return sides
