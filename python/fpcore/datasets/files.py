"""Finds a labelled folder's files under the names that people and programs give them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from fpcore import reading
from fpcore.errors import InputError

# What `fpcore segment` writes beside a mask.
_NO_MASKS = (".overlay.png", ".blanked.png")


def images_below(
    folder: str | Path, suffixes: frozenset[str] = reading.SUFFIXES, skipped: Collection[Path] = ()
) -> Iterator[str]:
    """Paths from the folder, in order. Links to folders are not followed: they can form loops."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            if reading.is_image_name(entry.name, suffixes):
                yield entry.name
        elif not entry.name.startswith(".") and Path(entry.path).resolve() not in skipped:
            yield from (f"{entry.name}/{n}" for n in images_below(entry.path, suffixes, skipped))


def part(folder: Path, name: str) -> Path:
    """A file or folder whose name may be in any case, as on the systems that ignore it."""
    if (folder / name).exists():
        return folder / name
    return next((p for p in sorted(folder.glob("*")) if p.name.lower() == name), folder / name)


def masks(folder: Path, names: Collection[str]) -> dict[str, Path]:
    """Each image's mask. One that fits no image is refused while an image lacks its own."""
    home = part(folder, "masks")
    if not home.is_dir():
        return {}
    present = [name for name in images_below(home) if not name.lower().endswith(_NO_MASKS)]
    by_stem = defaultdict(list)
    for name in present:
        by_stem[_stem(name)].append(name)

    def fitting(image: str) -> list[str]:
        stems = image.lower(), f"{image.lower()}.mask", _stem(image), f"{_stem(image)}.mask"
        return [name for stem in dict.fromkeys(stems) for name in by_stem.get(stem, ())]

    found = {}
    for image in names:
        plain = (home / image, (home / image).with_suffix(".png"))
        others = [home / name for name in fitting(image)]
        if path := next(filter(Path.is_file, plain), None):
            found[image] = path
        elif len(others) > 1:
            raise InputError(f"{others[0]} and {others[1]} both fit {image}; keep one")
        elif others:
            found[image] = others[0]
    if len(found) < len(names):
        claimed = {
            n for image in {*names, *images_below(folder / "images")} for n in fitting(image)
        }
        if stray := [name for name in present if name not in claimed]:
            raise InputError(
                f"{home / stray[0]} is the mask of no image; give it its image's name, or remove it"
            )
    return found


def _stem(name: str) -> str:
    return str(PurePosixPath(name.lower()).with_suffix(""))
