"""Reads and writes the labelled folders that training uses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from tqdm import tqdm

from fpcore import reading
from fpcore.datasets.labels import LabelledImage, read_folder, write_tables
from fpcore.errors import InputError
from fpcore.inference.parallel import in_order, job_count
from fpcore.pipeline import parts
from fpcore.pipeline.conventions import CELL_PX, DPI
from fpcore.training.labels import labelling, master, teacher
from fpcore.training.labels.flow import Array
from fpcore.training.labels.master import Master
from fpcore.training.render.noise import pick
from fpcore.training.render.renderer import MEDIA, Medium, Renderer
from fpcore.training.render.truth import Truth
from fpcore.training.synthesis.fingers import joint, regrow, synthesise

# Whorls twice: they have the most points, and the hardest ones.
_CYCLE = ("whorl", "left_loop", "arch", "right_loop", "tented_arch", "whorl")
_JOINT_EVERY = 13
_ROLLED_SHARE, _COLOUR_SHARE = 0.75, 0.35
_SYNTHETIC_BY_DEFAULT = 120
_COMPOSED_PX = 512


def synthetic(number: int, seed: int, parents: Sequence[LabelledImage] = ()) -> Master:
    rng = np.random.default_rng([seed, number])
    if parents:
        return regrow(master.load(parents[int(rng.integers(len(parents)))]), rng)
    if number % _JOINT_EVERY == _JOINT_EVERY - 1:
        return joint(rng)
    return synthesise(_CYCLE[number % len(_CYCLE)], rng.random() < _ROLLED_SHARE, rng)


def masters(folders: Sequence[Path], seed: int) -> list[Master]:
    """Synthetic prints are added where there are none, so that every output keeps being taught."""
    images = [image for folder in folders for image in read_folder(folder)]
    loaded = list(
        tqdm(in_order(master.load, images, job_count(None)), "loading", len(images), disable=None)
    )
    labelled = [one for one in loaded if one.marks is not None or one.area is not None]
    if not labelled:
        raise InputError("no image has labels; add points.csv or masks/, or run `fpcore label`")
    if not any(one.synthetic for one in labelled):
        labelled += [synthetic(number, seed) for number in range(_SYNTHETIC_BY_DEFAULT)]
    return labelled


def textures(folder: Path | None) -> list[Array]:
    paths = [p for p in sorted(folder.glob("*")) if reading.is_image_name(p.name)] if folder else []
    if folder and not paths:
        raise InputError(f"{folder} has no image; pass a folder of photographs of surfaces")
    return [parts.grey(reading.load(path).pixels) for path in paths]


def _require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder; choose a new one")


def write_synthetic(
    out: Path,
    count: int,
    seed: int,
    like: Path | None = None,
    taught: bool = False,
    workers: int = 1,
) -> None:
    """Ridges grow along the formula's flows, or along those of the labelled folder `like`."""
    _require_empty(out)
    # A print is drawn once more for each of its points.
    parents = [
        image
        for image in (read_folder(like) if like else ())
        for _ in range(1 + len(image.points or ()))
        if image.points and master.fields_path(image).exists()
    ]
    if like and not parents:
        raise InputError(f"{like} has no print with points and fields/; run `fpcore label` first")
    write_tables(out, _each(partial(_save_synthetic, out, seed, parents, taught), count, workers))


def _save_synthetic(
    out: Path, seed: int, parents: Sequence[LabelledImage], taught: bool, number: int
) -> LabelledImage:
    made = synthetic(number, seed, parents)
    if taught and made.area is not None and not labelling.has_tiny_loop(made):
        made = labelling.relabel(made, teacher.mean_flow(made.grey, made.area, teacher.FEW_VIEWS))
    return master.save(made, out, f"{number:05d}.png", f"synthetic{number}")


def write_labelled(folder: Path, out: Path, workers: int) -> None:
    _require_empty(out)
    images = read_folder(folder)
    labelled = _each(partial(_save_labelled, out, images), len(images), workers)
    write_tables(out, labelling.agreed_patterns(labelled))


def _save_labelled(out: Path, images: Sequence[LabelledImage], number: int) -> LabelledImage:
    image = images[number]
    grey = parts.grey(master.working_pixels(image)[0])
    made = labelling.label(grey, teacher.lesson(grey))
    return master.save(made, out, f"{number:05d}_{image.path.stem}.png", image.finger)


def _each(make: Callable[[int], LabelledImage], count: int, workers: int) -> list[LabelledImage]:
    progress = partial(tqdm, total=count, disable=None)
    if workers == 1:
        return list(progress(map(make, range(count))))
    with ProcessPoolExecutor(workers, get_context("spawn"), _use_one_thread) as pool:
        return list(progress(pool.map(make, range(count), chunksize=16)))


def _use_one_thread() -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)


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
