"""A clean, labelled print at 500 dpi, from which training pictures are rendered."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

import fpcore
from fpcore import reading
from fpcore.datasets.labels import Label, LabelledImage
from fpcore.pipeline import parts, roles
from fpcore.pipeline.conventions import CELL_PX, DPI, KIND_OF, Kind, Role
from fpcore.pipeline.coordinates import Frame, degrees, direction
from fpcore.reading.scan import checked_dpi
from fpcore.training.labels.flow import Array, as_complex, as_pairs, positions, sample

# Grey levels for one unit of ridge signal when it is stored in eight bits around 128.
RIDGE_LEVELS = 80


@dataclass(frozen=True)
class Mark:
    """A singular point. `directions` has one entry for a core, three for a delta, or none."""

    kind: Kind
    at: complex
    directions: tuple[complex, ...] = ()
    role: Role | None = None
    sure: bool = True

    @property
    def direction(self) -> complex:
        """A core's, or 0."""
        return self.directions[0] if len(self.directions) == 1 else 0


@dataclass(frozen=True)
class Master:
    """Whatever is not known is None, and earns no loss.

    `area` is a mask: 255 ridge, 0 background, 128 in doubt. A master with `ridges` also has
    `flow` and `period`, one value a cell; it stands upright and can be inked afresh. A `regular`
    one has ridges so even that they look drawn.
    """

    grey: Array
    marks: tuple[Mark, ...] | None = None
    area: Array | None = None
    pattern: str | None = None
    ridges: Array | None = None
    flow: Array | None = None
    period: Array | None = None
    synthetic: bool = False
    fingertip: bool = True
    regular: bool = False


def ridge_bytes(signal: Array) -> Array:
    return np.asarray(np.clip(128.5 + RIDGE_LEVELS * signal, 0, 255), np.uint8)


def mirrored_pattern(pattern: str | None) -> str | None:
    return {"left_loop": "right_loop", "right_loop": "left_loop"}.get(pattern or "", pattern)


def at_cells(field: Array) -> Array:
    return sample(field, positions(field.shape[0], field.shape[1], CELL_PX))


def with_roles(marks: Sequence[Mark]) -> tuple[Mark, ...]:
    """Names the points of an upright print."""
    named = dict(roles.assign(marks, 1j))
    return tuple(replace(mark, role=named.get(mark)) for mark in marks)


def save(master: Master, folder: Path, name: str, finger: str) -> LabelledImage:
    """Writes a fully labelled master's files, and returns its rows for the folder's tables."""
    assert master.area is not None and master.ridges is not None
    assert master.flow is not None and master.period is not None
    for part in ("images", "masks", "fields"):
        (folder / part / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(master.grey).save(folder / "images" / name, compress_level=1)
    Image.fromarray(master.area).save(folder / "masks" / name, compress_level=1)
    np.savez(
        folder / "fields" / f"{name}.npz",
        ridges=master.ridges,
        flow=as_pairs(master.flow).astype(np.float16),
        period=master.period.astype(np.float16),
        synthetic=master.synthetic,
        fingertip=master.fingertip,
        regular=master.regular,
    )
    labels = tuple(as_label(mark) for mark in master.marks or ())
    return LabelledImage(folder, name, DPI, labels, finger, master.pattern)


def working_pixels(image: LabelledImage) -> tuple[Array, Frame]:
    """An image at 500 dpi. Where `images.csv` gives no dpi, it is found as `detect` finds it."""
    scan = reading.load(image.path)
    dpi = checked_dpi(image.dpi) if image.dpi else fpcore.detect(scan).dpi
    frame = parts.frame_of(scan.pixels, dpi)
    return parts.resampled(scan.pixels, frame), frame


def working_mask(image: LabelledImage, frame: Frame) -> Array | None:
    mask = image.mask((frame.height, frame.width))
    if mask is None:
        return None
    return np.asarray(Image.fromarray(mask).resize(frame.working_size, Image.Resampling.NEAREST))


def fields_path(image: LabelledImage) -> Path:
    return image.folder / "fields" / f"{image.name}.npz"


def load(image: LabelledImage) -> Master:
    pixels, frame = working_pixels(image)
    marks = None if image.points is None else tuple(_mark(p, frame) for p in image.points)
    area = working_mask(image, frame)
    master = Master(parts.grey(pixels), marks, area, image.pattern)
    if area is None or not fields_path(image).exists():
        return master
    with np.load(fields_path(image)) as stored:
        return replace(
            master,
            ridges=stored["ridges"],
            flow=as_complex(stored["flow"]),
            period=stored["period"].astype(np.float32),
            synthetic=bool(stored["synthetic"]),
            fingertip=bool(stored.get("fingertip", True)),
            regular=bool(stored.get("regular", False)),
        )


def as_label(mark: Mark) -> Label:
    angles = tuple(degrees(d) for d in mark.directions)
    return Label(
        mark.kind,
        mark.at.real,
        mark.at.imag,
        angle=angles[0] if len(angles) == 1 else None,
        scored=mark.sure,
        role=mark.role,
        arms=angles if len(angles) == 3 else None,
    )


def _mark(label: Label, frame: Frame) -> Mark:
    core = () if label.angle is None else (label.angle,)
    angles = core if label.kind == "core" else label.arms or ()
    role = label.role if label.role and KIND_OF[label.role] == label.kind else None
    at = frame.to_working(complex(label.x, label.y))
    return Mark(label.kind, at, tuple(map(direction, angles)), role, label.scored)
