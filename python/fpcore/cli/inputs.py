"""Finds the files that a batch command was given, and names each without collisions."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from fpcore import reading
from fpcore.datasets.files import images_below
from fpcore.errors import InputError
from fpcore.reading.scan import Scan, check_size

RAW_SUFFIXES = frozenset({".raw", ".dat", ".bin", ".gray", ".grey"})


class File(NamedTuple):
    """`name` is the path below `root`, the deepest folder that holds every argument."""

    path: str
    name: str
    root: str


def expanded(arguments: Sequence[Path]) -> list[Path]:
    """Fills in * and ?, which the shells of Windows leave to the program."""

    def matches(argument: str) -> list[str]:
        if os.path.lexists(argument) or not re.search("[*?]", argument):
            return []
        return sorted(glob.glob(argument.replace("[", "[[]")))  # noqa: PTH207 (may be absolute)

    return [
        Path(one) for argument in map(str, arguments) for one in matches(argument) or [argument]
    ]


def find(
    arguments: Sequence[Path],
    suffixes: frozenset[str] = reading.SUFFIXES,
    skipped: Collection[Path] = (),
) -> list[File]:
    """The files named, and those with the suffixes below the folders named, except `skipped`."""
    arguments, skipped = expanded(arguments), {folder.resolve() for folder in skipped}
    are_folders = [os.path.isdir(argument) for argument in arguments]  # noqa: PTH112 (never raises)
    places = [Path(os.path.normpath(argument.absolute())) for argument in arguments]
    root, names = named(places, are_folders)
    files: dict[str, File] = {}
    for argument, name, is_folder in zip(map(str, arguments), names, are_folders, strict=True):
        if not is_folder:
            files.setdefault(name, File(argument, name, root))
            continue
        found = list(images_below(argument, suffixes, skipped))
        if not found:
            raise InputError(
                f"{argument} holds no file with a known suffix; name the files instead"
            )
        for below in found:
            full = f"{name}/{below}" if name else below
            files.setdefault(full, File(f"{argument}{os.sep}{below}", full, root))
    return list(files.values())


def named(places: Sequence[PurePath], are_folders: Sequence[bool]) -> tuple[str, list[str]]:
    """The root, and each place's name below it. Places on several drives start with the drive."""
    homes = {p if folder else p.parent for p, folder in zip(places, are_folders, strict=True)}
    first = next(iter(homes))
    for root in (first, *first.parents):
        if all(home.is_relative_to(root) for home in homes):
            return str(root), ["/".join(place.parts[len(root.parts) :]) for place in places]
    return "", ["/".join([*re.findall(r"[^\\:?]+", p.anchor), *p.parts[1:]]) for p in places]


def scans(
    file: File, raw: tuple[int, int] | None
) -> Iterator[tuple[int | None, Scan | InputError]]:
    """Each image of a file, or why it cannot be read, numbered from 1 where there are several."""
    if raw:
        yield None, _headerless(file.path, *raw)
        return
    with reading.opened(file.path) as entries:
        for page, entry in enumerate(entries, 1):
            try:
                scan: Scan | InputError = entry()
            except InputError as error:
                scan = error
            yield (page if len(entries) > 1 else None), scan


def _headerless(path: str, width: int, height: int) -> Scan:
    check_size(width, height, f"{path}: the raw image")
    with reading.open_file(Path(path)) as file:
        content = file.read(2 * width * height + 1)
    if len(content) not in (width * height, 2 * width * height):
        raise InputError(
            f"{path}: {Path(path).stat().st_size} bytes are not {width} x {height} pixels of 8 or "
            "16 bits; check --raw"
        )
    pixels = np.frombuffer(content, f"<u{len(content) // (width * height)}").reshape(height, width)
    return reading.load(pixels)
