"""Labelled images as tables of block features."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from tqdm import tqdm

from fpcore import kernels, reading
from fpcore.datasets.labels import LabelledImage
from fpcore.errors import InputError
from fpcore.pipeline import cascade
from fpcore.training.labels.flow import Array
from fpcore.training.labels.master import working_mask, working_pixels

# The features, the mask if there is one, and the side of the squares that the features stand for.
Measured = tuple[dict[str, Array], Array | None, int]

PAPER_FEATURES = 12  # the kernel lists them first, and the additions after
_PAPER_SIDE_PX = 512


@dataclass(frozen=True)
class Blocks:
    """One row a block: its features, whether it is ridge, and the number of its image."""

    names: Sequence[str]
    table: Array
    ridge: Array
    image: Array

    def rows(self, chosen: Array) -> Blocks:
        return Blocks(self.names, self.table[chosen], self.ridge[chosen], self.image[chosen])

    def columns(self, names: Sequence[str]) -> Blocks:
        table = self.table[:, [self.names.index(name) for name in names]]
        return Blocks(list(names), np.ascontiguousarray(table), self.ridge, self.image)

    def at_most(self, count: int, seed: int) -> Blocks:
        return self.rows(np.random.default_rng(seed).permutation(len(self.ridge))[:count])


def as_deployed(image: LabelledImage) -> Measured:
    pixels, frame = working_pixels(image)
    return cascade.covering_features(pixels), working_mask(image, frame), cascade.STEP_PX


def as_published(block: int, image: LabelledImage) -> Measured:
    """Resized to 512 x 512, in blocks that do not overlap."""
    pixels, size = reading.load(image.path).pixels, (_PAPER_SIDE_PX,) * 2
    mask = image.mask(pixels.shape)
    if mask is not None:
        mask = np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))
    resized = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
    return kernels.block_features(resized, block), mask, block


def gather(images: Sequence[LabelledImage], measure: Callable[[LabelledImage], Measured]) -> Blocks:
    """A block takes the label of more than half its pixels, and is left out where none has that."""
    parts = []
    for number, image in enumerate(tqdm(images, "features", disable=None)):
        features, mask, side = measure(image)
        if mask is not None:
            names = list(features)
            rows, columns = features[names[0]].shape
            squares = np.pad(mask, (0, side), "edge")[: rows * side, : columns * side]
            squares = squares.reshape(rows, side, columns, side)
            ridge, other = (
                (squares == level).mean(axis=(1, 3)).ravel() > 0.5 for level in (255, 0)
            )
            known = ridge | other
            parts.append(
                (
                    cascade.as_table(features, names)[known],
                    ridge[known],
                    np.full(known.sum(), number),
                )
            )
    if sum(ridge.any() and not ridge.all() for _, ridge, _ in parts) < 6:
        raise InputError(
            "this needs six or more images whose masks/ show both ridge and background"
        )
    return Blocks(names, *(np.concatenate(column) for column in zip(*parts, strict=True)))
