"""Labelled folders: `images/`, and the labels beside it. docs/evaluation.md describes them."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from fpcore import reading
from fpcore.datasets import files, warps
from fpcore.datasets.fingertips import FINGER_COLUMNS, Fingertip, hand_of, read_fingertips
from fpcore.datasets.tables import Row, as_text, read_table, write_table
from fpcore.datasets.warps import Warp
from fpcore.errors import InputError
from fpcore.pipeline import parts
from fpcore.pipeline.conventions import PATTERNS, ROLES, Kind, Role
from fpcore.reading.scan import MAX_DPI, MIN_DPI, Pixels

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
    """`points` and `fingertips` are None where the folder has no table of them.

    `second` is a pattern that is also accepted. `mask_file` is by default under the image's name.
    """

    folder: Path
    name: str
    dpi: float | None = None
    points: tuple[Label, ...] | None = None
    finger: str = ""
    pattern: str | None = None
    quality: str = ""
    second: str | None = None
    warp: Warp | None = None
    fingertips: tuple[Fingertip, ...] | None = None
    mask_file: Path | None = None

    @property
    def path(self) -> Path:
        return self.folder / "images" / self.name

    def mask(self, shape: tuple[int, ...]) -> Pixels | None:
        """255 ridge, 0 background, 128 not scored."""
        path = self.mask_file or self.folder / "masks" / self.name
        if not path.is_file():
            return None
        levels = parts.grey(reading.load(path).pixels)
        if levels.shape != shape[:2]:
            raise InputError(f"{path} has shape {levels.shape}; make it its image's, {shape[:2]}")
        mask = _MASK_LEVELS[levels]
        grey = levels[(mask < 255) & (levels > 16)]
        if grey.size and not (mask == 255).any() and abs(float(np.median(grey)) - 128) > 4:
            raise InputError(f"{path} has grey or colour but no white; paint ridge area white")
        return mask


def read_folder(folder: Path) -> list[LabelledImage]:
    listed = _listed(folder)
    if not listed:
        raise InputError(f"{folder} has no image; a labelled folder keeps them in images/")
    points = _by_image(files.part(folder, "points.csv"), POINT_COLUMNS[:4], listed)
    tips = _by_image(files.part(folder, "fingers.csv"), FINGER_COLUMNS, listed)
    warped, masks = (
        warps.read(files.part(folder, "warps.json"), listed),
        files.masks(folder, listed),
    )
    return [
        LabelledImage(
            folder,
            name,
            dpi=_dpi(row),
            points=None if points is None else tuple(map(_label, points[name])),
            finger=row.text("finger"),
            pattern=row.optional_choice("pattern", PATTERNS),
            quality=row.text("quality").lower(),
            second=row.optional_choice("second", PATTERNS) if row.text("pattern") else None,
            warp=warped.get(name),
            fingertips=None if tips is None else read_fingertips(tips[name]),
            mask_file=masks.get(name),
        )
        for name, row in listed.items()
    ]


def _listed(folder: Path) -> dict[str, Row]:
    """The rows of `images.csv`, or an empty row for each image where there is no such file."""
    table, images = files.part(folder, "images.csv"), folder / "images"
    if not table.exists():
        names = files.images_below(images) if images.is_dir() else ()
        return {name: Row(table, 0, {}) for name in names}
    listed: dict[str, Row] = {}
    for row in read_table(table, ["image"]):
        # Path.is_file raises on too long a name.
        name = _name(row, lambda name: os.path.isfile(images / name))  # noqa: PTH113
        if name is None:
            row.refuse("image", f"the name of a file in {images}")
        if listed.setdefault(name, row) is not row:
            row.refuse("image", "each image once")
    return listed


def _by_image(
    table: Path, required: Sequence[str], names: Collection[str]
) -> dict[str, list[Row]] | None:
    """A row that holds only a name says that the image has nothing to mark."""
    if not table.exists():
        return None
    rows: dict[str, list[Row]] = {name: [] for name in names}
    for row in read_table(table, required):
        if (name := _name(row, rows.__contains__)) is None:
            row.refuse("image", "the name of one of the folder's images")
        if any(map(row.text, required[1:])):
            rows[name].append(row)
    return rows


def _name(row: Row, exists: Callable[[str], bool]) -> str | None:
    """macOS stores an accent apart from its letter, and a keyboard types them as one."""
    typed = row.text("image")
    return next(filter(exists, (typed, normalize("NFC", typed), normalize("NFD", typed))), None)


def _dpi(row: Row) -> float | None:
    dpi = row.optional_number("dpi")
    if dpi and not MIN_DPI <= dpi <= MAX_DPI:
        row.refuse("dpi", f"a number from {MIN_DPI} to {MAX_DPI}, with no thousands separator")
    return dpi or None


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
    """`images.csv` and `points.csv`, and the slaps' table and the warps where there are any."""

    def rows(image: LabelledImage, *cells: dict[str, object]) -> Iterator[dict[str, object]]:
        return ({"image": as_text(image.name)} | own for own in cells)

    listed = [row for i in images for row in rows(i, _image_row(i))]
    rare = [name for name in ("second", "hand") if any(row[name] for row in listed)]
    write_table(
        folder / "images.csv", ("image", "dpi", "finger", "pattern", "quality", *rare), listed
    )
    marked = (row for i in images for row in rows(i, *map(point_row, i.points or ())))
    write_table(folder / "points.csv", POINT_COLUMNS, marked)
    if any(image.fingertips is not None for image in images):
        tips = (row for i in images for row in rows(i, *map(Fingertip.row, i.fingertips or ())))
        write_table(folder / "fingers.csv", FINGER_COLUMNS, tips)
    if warped := {image.name: image.warp for image in images if image.warp}:
        warps.write(folder / "warps.json", warped)


def _image_row(image: LabelledImage) -> dict[str, object]:
    return {
        "dpi": image.dpi,
        "finger": as_text(image.finger),
        "pattern": image.pattern,
        "quality": as_text(image.quality),
        "second": image.second,
        "hand": hand_of(one.position for one in image.fingertips or ()),
    }
