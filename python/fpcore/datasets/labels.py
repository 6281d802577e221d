"""Labelled folders: `images/`, with any of `images.csv`, `points.csv` and `masks/`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fpcore import reading
from fpcore.datasets.tables import Row, as_text, read_table, write_table
from fpcore.errors import InputError
from fpcore.pipeline import parts
from fpcore.pipeline.conventions import PATTERNS, ROLES, Kind, Role
from fpcore.reading.scan import Pixels

POINT_COLUMNS = ("image", "kind", "x", "y", "angle", "scored", "role", "arms")
_KINDS: tuple[Kind, ...] = ("core", "delta")
_SCORED = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
# Lossy formats blur a mask's three levels.
_MASK_LEVELS = np.repeat(np.array([0, 128, 255], np.uint8), [64, 128, 64])


@dataclass(frozen=True)
class Label:
    """A marked point. One that is not `scored` is in doubt: neither a hit nor a miss."""

    kind: Kind
    x: float
    y: float
    angle: float | None = None
    scored: bool = True
    role: Role | None = None
    arms: tuple[float, ...] | None = None


@dataclass(frozen=True)
class LabelledImage:
    """`points` is None where the folder has no `points.csv`."""

    folder: Path
    name: str
    dpi: float | None = None
    points: tuple[Label, ...] | None = None
    finger: str = ""
    pattern: str | None = None
    quality: str = ""

    @property
    def path(self) -> Path:
        return self.folder / "images" / self.name

    def mask(self, shape: tuple[int, ...]) -> Pixels | None:
        """255 ridge, 0 background, 128 not scored. Its file may swap the suffix for `.png`."""
        same = self.folder / "masks" / self.name
        path = next((p for p in (same, same.with_suffix(".png")) if p.is_file()), None)
        if path is None:
            return None
        levels = parts.grey(reading.load(path).pixels)
        if levels.shape != shape[:2]:
            raise InputError(f"{path} has shape {levels.shape}; make it its image's, {shape[:2]}")
        mask = _MASK_LEVELS[levels]
        grey = levels[(mask < 255) & (levels > 16)]
        if grey.size and not (mask == 255).any() and abs(float(np.median(grey)) - 128) > 4:
            raise InputError(f"{path} has grey or colour but no white; paint ridge area white")
        return mask


def _listed(folder: Path) -> dict[str, Row]:
    """The rows of `images.csv`, or an empty row for each image where there is no such file."""
    table, images = folder / "images.csv", folder / "images"
    if not table.exists():
        paths = (p for p in sorted(images.rglob("*")) if reading.is_image_name(p.name))
        return {path.relative_to(images).as_posix(): Row(table, 0, {}) for path in paths}
    listed: dict[str, Row] = {}
    for row in read_table(table, ["image"]):
        if not (images / row.text("image")).is_file():
            row.refuse("image", f"the name of a file in {images}")
        if listed.setdefault(row.text("image"), row) is not row:
            row.refuse("image", "each image once")
    return listed


def read_folder(folder: Path) -> list[LabelledImage]:
    listed = _listed(folder)
    if not listed:
        raise InputError(f"{folder} has no image; a labelled folder keeps them in images/")
    marked = (folder / "points.csv").exists()
    points: dict[str, list[Label]] = {name: [] for name in listed}
    for row in read_table(folder / "points.csv", POINT_COLUMNS[:4]) if marked else []:
        if row.text("image") not in listed:
            row.refuse("image", "the name of one of the folder's images")
        if row.text("kind") or row.text("x") or row.text("y"):
            points[row.text("image")].append(_label(row))
    return [
        LabelledImage(
            folder,
            name,
            dpi=row.optional_number("dpi"),
            points=tuple(points[name]) if marked else None,
            finger=row.text("finger"),
            pattern=row.optional_choice("pattern", PATTERNS),
            quality=row.text("quality").lower(),
        )
        for name, row in listed.items()
    ]


def _label(row: Row) -> Label:
    arms = tuple(row.numbers("arms"))
    if len(arms) not in (0, 3):
        row.refuse("arms", "three angles separated by spaces, or nothing")
    return Label(
        row.choice("kind", _KINDS),
        row.number("x"),
        row.number("y"),
        angle=row.optional_number("angle"),
        scored=_SCORED[row.optional_choice("scored", _SCORED) or "1"],
        role=row.optional_choice("role", ROLES),
        arms=arms or None,
    )


def point_row(label: Label) -> dict[str, object]:
    return {
        "kind": label.kind,
        "x": round(label.x, 2),
        "y": round(label.y, 2),
        "angle": None if label.angle is None else round(label.angle, 1) % 360,
        "scored": int(label.scored),
        "role": label.role,
        "arms": " ".join(f"{round(arm, 1) % 360:g}" for arm in label.arms or ()),
    }


def write_tables(folder: Path, images: Sequence[LabelledImage]) -> None:
    listed = (
        {
            "image": as_text(i.name),
            "dpi": i.dpi,
            "finger": as_text(i.finger),
            "pattern": i.pattern,
            "quality": i.quality,
        }
        for i in images
    )
    write_table(folder / "images.csv", ("image", "dpi", "finger", "pattern", "quality"), listed)
    marked = (
        {"image": as_text(image.name)} | point_row(label)
        for image in images
        for label in image.points or ()
    )
    write_table(folder / "points.csv", POINT_COLUMNS, marked)
