"""Rendered pictures as labelled folders."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from fpcore.datasets.fingertips import Fingertip
from fpcore.datasets.labels import LabelledImage, write_tables
from fpcore.pipeline.conventions import CELL_PX, DPI
from fpcore.training.labels.corpus import require_empty
from fpcore.training.labels.flow import Array
from fpcore.training.labels.master import Master, as_label
from fpcore.training.render.hands import Composer
from fpcore.training.render.media import MEDIA, Medium
from fpcore.training.render.noise import pick
from fpcore.training.render.renderer import Picture, Renderer
from fpcore.training.render.truth import Truth

_COLOUR_SHARE, _SIDE_PX = 0.35, 512


def write_pictures(
    renderer: Renderer, out: Path, count: int, medium: Medium | None, seed: int
) -> list[LabelledImage]:
    """In grey and in colour, with their points and masks."""
    require_empty(out)
    rng, images = np.random.default_rng(seed), []
    for i in tqdm(range(count), "composing", disable=None):
        own = medium or pick(MEDIA, rng)
        channels = 3 if own == "latent" and rng.random() < _COLOUR_SHARE else 1
        images.append(
            _labelled(renderer(i, (_SIDE_PX,) * 2, own, channels, off_scale=False), out, i)
        )
    return _listed(out, images)


def write_impressions(
    renderer: Renderer, out: Path, masters: Sequence[Master], fingers: Sequence[str]
) -> list[LabelledImage]:
    """A whole impression of each master, with its finger and pattern, inked and live in turn."""
    require_empty(out)
    images = []
    for i, (master, finger) in enumerate(zip(masters, fingers, strict=True)):
        image = _labelled(renderer.whole(i, master, "live" if i % 2 else "card"), out, i)
        images.append(replace(image, finger=finger, pattern=master.pattern))
    return _listed(out, images)


def write_slaps(composer: Composer, out: Path, count: int) -> list[LabelledImage]:
    require_empty(out)
    images = []
    for i in tqdm(range(count), "composing", disable=None):
        scene = composer.slap(i)
        if tips := tuple(Fingertip(n, box.tip, box.crease) for n, box in scene.fingers.items()):
            name = _save(scene.image, out / "images", i)
            images.append(LabelledImage(out, name, DPI, fingertips=tips))
    return _listed(out, images)


def _save(pixels: Array, folder: Path, number: int) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(folder / (name := f"{number:05d}.png"), compress_level=1)
    return name


def _labelled(picture: Picture, out: Path, number: int) -> LabelledImage:
    truth = picture.truth
    mask = np.where(np.isnan(truth.area), 128, 255 * truth.area).astype(np.uint8)
    _save(mask.repeat(CELL_PX, 0).repeat(CELL_PX, 1), out / "masks", number)
    name, labels = _save(picture.image, out / "images", number), tuple(map(as_label, truth.marks))
    return LabelledImage(out, name, DPI, labels, quality=_quality(truth))


def _listed(out: Path, images: Iterable[LabelledImage]) -> list[LabelledImage]:
    write_tables(out, listed := list(images))
    return listed


def _quality(truth: Truth) -> str:
    """Ugly has little ridge area; bad has a fifth or more of it half lost in the background."""
    ridge, doubtful = np.mean(truth.area == 1), np.mean(np.isnan(truth.area))
    return "ugly" if ridge < 0.08 else "bad" if doubtful > ridge / 4 else "good"
