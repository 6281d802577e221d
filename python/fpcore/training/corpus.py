"""Reads and writes the labelled folders that training uses."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from fpcore import reading, resolution
from fpcore.conventions import CELL_PX, DPI
from fpcore.errors import InputError
from fpcore.labels import LabelledImage, read_folder, write_tables
from fpcore.training import labelling, master
from fpcore.training.flow import Array
from fpcore.training.master import Master
from fpcore.training.render.noise import pick
from fpcore.training.render.renderer import MEDIA, Medium, Renderer
from fpcore.training.render.truth import Truth
from fpcore.training.synthesis import synthesise
from fpcore.training.teacher import Lesson

# Whorls twice: they have the most points, and the hardest ones.
_CYCLE = ("whorl", "left_loop", "arch", "right_loop", "tented_arch", "whorl")
_ROLLED_SHARE, _COLOUR_SHARE = 0.75, 0.35
_SYNTHETIC_BY_DEFAULT = 120
_COMPOSED_PX = 512


def synthetic(count: int, seed: int) -> Iterator[Master]:
    for i in tqdm(range(count), "synthesising", disable=None):
        rng = np.random.default_rng([seed, i])
        yield synthesise(_CYCLE[i % len(_CYCLE)], rng.random() < _ROLLED_SHARE, rng)


def masters(folders: Sequence[Path], seed: int) -> list[Master]:
    """Synthetic prints are added where there are none, so that every output keeps being taught."""
    images = [image for folder in folders for image in read_folder(folder)]
    loaded = [master.load(image) for image in tqdm(images, "loading", disable=None)]
    labelled = [one for one in loaded if one.marks is not None or one.area is not None]
    if not labelled:
        raise InputError("no image has labels; add points.csv or masks/, or run `fpcore label`")
    if not any(one.synthetic for one in labelled):
        labelled += synthetic(_SYNTHETIC_BY_DEFAULT, seed)
    return labelled


def textures(folder: Path | None) -> list[Array]:
    paths = [p for p in sorted(folder.glob("*")) if reading.is_image_name(p.name)] if folder else []
    if folder and not paths:
        raise InputError(f"{folder} has no image; pass a folder of photographs of surfaces")
    return [resolution.grey(reading.load(path).pixels) for path in paths]


def _require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder; choose a new one")


def write_synthetic(out: Path, count: int, seed: int) -> None:
    _require_empty(out)
    made = enumerate(synthetic(count, seed))
    write_tables(out, [master.save(one, out, f"{i:05d}.png", f"synthetic{i}") for i, one in made])


def write_labelled(folder: Path, out: Path, teacher: Callable[[Array], Lesson]) -> None:
    _require_empty(out)
    images = []
    for i, image in enumerate(tqdm(read_folder(folder), "labelling", disable=None)):
        grey = resolution.grey(master.working_pixels(image)[0])
        made = labelling.label(grey, teacher(grey))
        images.append(master.save(made, out, f"{i:05d}_{image.path.stem}.png", image.finger))
    write_tables(out, labelling.agreed_patterns(images))


def write_composed(
    renderer: Renderer, out: Path, count: int, medium: Medium | None, seed: int
) -> None:
    """Rendered pictures in grey and in colour, with their points and masks."""
    _require_empty(out)
    for part in ("images", "masks"):
        (out / part).mkdir(parents=True)
    rng, images = np.random.default_rng(seed), []
    for i in tqdm(range(count), "composing", disable=None):
        own = medium or pick(MEDIA, rng)
        channels = 3 if own == "latent" and rng.random() < _COLOUR_SHARE else 1
        image, _, truth = renderer(i, (_COMPOSED_PX,) * 2, own, channels, off_scale=False)
        mask = np.where(np.isnan(truth.area), 128, 255 * truth.area).astype(np.uint8)
        name = f"{i:05d}.png"
        Image.fromarray(image).save(out / "images" / name, compress_level=1)
        Image.fromarray(mask.repeat(CELL_PX, 0).repeat(CELL_PX, 1)).save(out / "masks" / name)
        labels = tuple(map(master.as_label, truth.marks))
        images.append(LabelledImage(out, name, DPI, labels, quality=_quality(truth)))
    write_tables(out, images)


def _quality(truth: Truth) -> str:
    """Ugly has little ridge area; bad has a fifth or more of it half lost in the background."""
    ridge, doubtful = np.mean(truth.area == 1), np.mean(np.isnan(truth.area))
    return "ugly" if ridge < 0.08 else "bad" if doubtful > ridge / 4 else "good"
