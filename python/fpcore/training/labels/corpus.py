"""Reads and writes the labelled folders that training uses."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from tqdm import tqdm

from fpcore import reading
from fpcore.datasets import holdout
from fpcore.datasets.labels import LabelledImage, read_folder, write_tables
from fpcore.errors import InputError
from fpcore.inference.networks import Networks
from fpcore.inference.parallel import in_order, job_count
from fpcore.pipeline import parts
from fpcore.training.labels import labelling, master, refining, teacher
from fpcore.training.labels.flow import Array
from fpcore.training.labels.master import Master
from fpcore.training.synthesis.fingers import joint, regrow, synthesise
from fpcore.training.synthesis.regular import regular

# Whorls twice: they have the most points, and the hardest ones.
_CYCLE = ("whorl", "left_loop", "arch", "right_loop", "tented_arch", "whorl")
_JOINT_EVERY, _ARCH_DRAWS = 13, 6
_MODEL_SHARE = 0.3  # of a refined position on a real print
_ROLLED_SHARE = 0.75
_SYNTHETIC_BY_DEFAULT, _SYNTHETIC_FINGER, _LIKE = 120, "synthetic", " like "


def synthetic(number: int, seed: int, parents: Sequence[LabelledImage] = ()) -> Master:
    rng = np.random.default_rng([seed, number])
    if parents:
        return regrow(master.load(_parent(parents, rng)), rng)
    if number % _JOINT_EVERY == _JOINT_EVERY - 1:
        return joint(rng)
    return synthesise(_CYCLE[number % len(_CYCLE)], rng.random() < _ROLLED_SHARE, rng)


def _parent(parents: Sequence[LabelledImage], rng: np.random.Generator) -> LabelledImage:
    return parents[int(rng.integers(len(parents)))]


class Corpus(NamedTuple):
    """`images` are the ones to learn from, and `fingers` has a name for each of the `masters`.

    `made_up` says that the folders had no synthetic prints, so that some were made.
    """

    images: list[LabelledImage]
    masters: list[Master]
    fingers: list[str]
    held_out: list[LabelledImage]
    textures: list[Array]
    made_up: bool


def load(images: Sequence[LabelledImage]) -> list[Master]:
    loading = in_order(master.load, images, job_count(None))
    return list(tqdm(loading, "loading", len(images), disable=None))


def read(folders: Sequence[Path], surfaces: Path | None, seed: int, share: float) -> Corpus:
    """Holds out a share of the real fingers. Prints regrown from their flows are left out too."""
    images = [image for folder in folders for image in read_folder(folder)]
    real = [image for image in images if not image.finger.startswith(_SYNTHETIC_FINGER)]
    held_out = holdout.split(real, share)[1]
    held_out = held_out if len(held_out) < len(images) else []
    unseen = {image.finger or image.name for image in held_out}
    kept = [one for one in images if (one.finger or one.name).split(_LIKE)[-1] not in unseen]
    masters, fingers = load(kept), [f"{one.folder}/{one.finger or one.name}" for one in kept]
    if made_up := not any(one.synthetic for one in masters):
        masters += [synthetic(number, seed) for number in range(_SYNTHETIC_BY_DEFAULT)]
        fingers += [f"{_SYNTHETIC_FINGER}{number}" for number in range(_SYNTHETIC_BY_DEFAULT)]
    return Corpus(kept, masters, fingers, held_out, textures(surfaces), made_up)


def has_labels(one: Master) -> bool:
    return one.marks is not None or one.area is not None


def labelled(data: Corpus) -> list[Master]:
    found = list(filter(has_labels, data.masters))
    if data.made_up and all(one.synthetic for one in found):
        raise InputError("no image has labels; add points.csv or masks/, or run `fpcore label`")
    return found


def textures(folder: Path | None) -> list[Array]:
    paths = [p for p in sorted(folder.glob("*")) if reading.is_image_name(p.name)] if folder else []
    if folder and not paths:
        raise InputError(f"{folder} has no image; pass a folder of photographs of surfaces")
    return [parts.grey(reading.load(path).pixels) for path in paths]


def require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder; choose a new one")


def write_synthetic(
    out: Path,
    count: int,
    seed: int,
    like: Path | None = None,
    taught: bool = False,
    workers: int = 1,
    even: bool = False,
) -> None:
    """Ridges grow along the formula's flows, or along those of the labelled folder `like`.

    With `even`, the prints are round whorls and straight ridges instead.
    """
    require_empty(out)
    # A print is drawn once more for each of its points, and arches, which are rare, oftener still.
    parents = [
        image
        for image in (read_folder(like) if like else ())
        for _ in range(
            _ARCH_DRAWS if "arch" in (image.pattern or "") else 1 + len(image.points or ())
        )
        if (image.points or image.pattern) and master.fields_path(image).exists()
    ]
    if like and not parents:
        raise InputError(f"{like} has no print with points and fields/; run `fpcore label` first")
    write_tables(
        out, _each(partial(_save_synthetic, out, seed, parents, taught, even), count, workers)
    )


def _save_synthetic(
    out: Path, seed: int, parents: Sequence[LabelledImage], taught: bool, even: bool, number: int
) -> LabelledImage:
    made = (
        regular(np.random.default_rng([seed, number])) if even else synthetic(number, seed, parents)
    )
    if taught and made.area is not None and not labelling.has_tiny_loop(made):
        made = labelling.relabel(made, teacher.mean_flow(made.grey, made.area, teacher.FEW_VIEWS))
    finger = f"{_SYNTHETIC_FINGER}{number}"
    if parents:
        parent = _parent(parents, np.random.default_rng([seed, number]))
        finger += f"{_LIKE}{parent.finger or parent.name}"
    return master.save(made, out, f"{number:05d}.png", finger)


def write_labelled(folder: Path, out: Path, workers: int) -> None:
    require_empty(out)
    images = read_folder(folder)
    made = _each(partial(_save_labelled, out, images), len(images), workers)
    write_tables(out, labelling.agreed_patterns(made))


def _save_labelled(out: Path, images: Sequence[LabelledImage], number: int) -> LabelledImage:
    image = images[number]
    grey = parts.grey(master.working_pixels(image)[0])
    made = labelling.label(grey, teacher.lesson(grey))
    return master.save(made, out, f"{number:05d}_{image.path.stem}.png", image.finger)


def write_refined(folder: Path, out: Path, networks: Networks) -> None:
    """A copy of what `label` or `synthesise` wrote, with steadier points."""
    require_empty(out)
    images = read_folder(folder)
    if lacking := [image.path for image in images if not master.fields_path(image).exists()]:
        raise InputError(f"{lacking[0]} has no fields/; run `fpcore label` first")
    masters = load(images)
    steadied = [refining.by_model(one, networks) for one in tqdm(masters, "refining", disable=None)]
    # A teacher saw a real print's ridges. Grown ones recurve several pixels from where their flow
    # does, so only the model's positions mean the same on them as the teacher's on real prints.
    if not all(one.synthetic for one in masters):
        steadied = refining.unbiased([one.marks or () for one in masters], steadied, _MODEL_SHARE)
    by_finger, refined = defaultdict(list), []
    for image, one, marks in zip(images, masters, steadied, strict=True):
        by_finger[image.finger or image.name].append((image, replace(one, marks=marks)))
    for own in by_finger.values():
        agreed = refining.between_impressions([one for _, one in own])
        for (image, _), made in zip(own, agreed, strict=True):
            refined.append(replace(image, points=tuple(map(master.as_label, made.marks or ()))))
    shutil.copytree(folder, out, dirs_exist_ok=True)
    write_tables(out, refined)


def _each(make: Callable[[int], LabelledImage], count: int, workers: int) -> list[LabelledImage]:
    progress = partial(tqdm, total=count, disable=None)
    if workers == 1:
        return list(progress(map(make, range(count))))
    with ProcessPoolExecutor(workers, get_context("spawn"), _use_one_thread) as pool:
        return list(progress(pool.map(make, range(count), chunksize=16)))


def _use_one_thread() -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
