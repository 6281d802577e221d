"""Labelled images as block features."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from fpcore import kernels, reading
from fpcore.datasets.labels import LabelledImage
from fpcore.errors import InputError
from fpcore.pipeline import cascade
from fpcore.pipeline.cascade import Features, Settings
from fpcore.pipeline.parameters import cascade as tuned
from fpcore.training.labels.flow import Array
from fpcore.training.labels.master import working_mask, working_pixels
from fpcore.training.render.noise import spread

# The features, the mask if there is one, and the side of the squares that the features stand for.
Measured = tuple[Features, Array | None, int]

DEPLOYED = Settings(
    tuned.FEATURES,
    reaches=tuned.REACHES_BLOCKS,
    guides=tuned.GUIDES,
    guide_reaches=tuned.GUIDE_REACHES_BLOCKS,
)
PUBLISHED = Settings(
    (
        *("saliency", "saliency_count", "mean", "variance", "relative_mean", "relative_variance"),
        *("ridge_cluster", "orientation", "coherence", "colour_map", "glcm_idm", "glcm_energy"),
    )
)
_PAPER_SIDE_PX, _NOISE_SIDE_PX = 512, (96, 512)


@dataclass(frozen=True)
class Blocks:
    """One image's features, and for each block in row order whether it is ridge or background."""

    features: Features
    ridge: Array
    background: Array
    quality: str = ""

    @property
    def mixed(self) -> bool:
        return bool(self.ridge.any() and self.background.any())


def as_deployed(image: LabelledImage) -> Measured:
    pixels, frame = working_pixels(image)
    features = cascade.covering_features(pixels, DEPLOYED.features)
    return features, working_mask(image, frame), tuned.STEP_PX


def as_published(block: int, names: Sequence[str], image: LabelledImage) -> Measured:
    """Resized to 512 x 512, in blocks that do not overlap."""
    pixels, size = reading.load(image.path).pixels, (_PAPER_SIDE_PX,) * 2
    mask = image.mask(pixels.shape)
    if mask is not None:
        mask = np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))
    resized = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
    return kernels.block_features(resized, block, names=names), mask, block


def gather(
    images: Sequence[LabelledImage], measure: Callable[[LabelledImage], Measured]
) -> list[Blocks]:
    """A block takes the label of more than half its pixels, and is left out where none has that."""
    found = []
    for image in tqdm(images, "features", disable=None):
        features, mask, side = measure(image)
        if mask is not None:
            rows, columns = next(iter(features.values())).shape
            squares = np.pad(mask, (0, side), "edge")[: rows * side, : columns * side]
            squares = squares.reshape(rows, side, columns, side)
            ridge, background = (
                (squares == level).sum(axis=1).sum(axis=2).ravel() > side**2 / 2
                for level in (255, 0)
            )
            found.append(Blocks(features, ridge, background, image.quality))
    if sum(one.mixed for one in found) < 6:
        raise InputError(
            "this needs six or more images whose masks/ show both ridge and background"
        )
    return found


def only_noise(count: int, seed: int) -> Iterator[Blocks]:
    """Smooth noise curls as ridges do, and composed pictures seldom show it."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        height, width = rng.integers(*_NOISE_SIDE_PX, 2).tolist()
        waves = cv2.GaussianBlur(rng.normal(size=(height, width)), (0, 0), spread(0.7, 5, rng))
        levels = rng.uniform(40, 230) + waves / waves.std() * spread(2, 60, rng)
        features = cascade.covering_features(
            np.clip(levels, 0, 255).astype(np.uint8), DEPLOYED.features
        )
        nowhere = np.zeros(features[DEPLOYED.features[0]].size, bool)
        yield Blocks(features, nowhere, ~nowhere)
