"""Finds the files that a batch command was given, and names each without collisions."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fpcore import reading
from fpcore.errors import InputError
from fpcore.reading.scan import Scan, check_size

_RAW_SUFFIXES = frozenset({".raw", ".dat", ".bin", ".gray", ".grey"})


class File(NamedTuple):
    """`name` is the path below the deepest folder that holds every argument."""

    path: str
    name: str


def find(arguments: Sequence[Path], raw: bool, pictures: Path | None) -> list[File]:
    """The files named, and the images below the folders named, except below `pictures`."""
    places = [os.path.normpath(path.absolute()) for path in arguments]
    root = os.path.commonpath([p if Path(p).is_dir() else Path(p).parent for p in places])
    skipped = pictures.resolve() if pictures else None
    files: dict[str, File] = {}
    for argument, place in zip(arguments, places, strict=True):
        name = Path(place).relative_to(root).as_posix()
        if not argument.is_dir():
            files.setdefault(name, File(str(argument), name))
            continue
        found = list(_below(str(argument), _RAW_SUFFIXES if raw else reading.SUFFIXES, skipped))
        if not found:
            raise InputError(
                f"{argument} holds no file with an image's suffix; name the files instead"
            )
        for below in found:
            full = below if name == "." else f"{name}/{below}"
            files.setdefault(full, File(f"{argument}{os.sep}{below}", full))
    return list(files.values())


def _below(folder: str, suffixes: frozenset[str], skipped: Path | None) -> Iterator[str]:
    """Links to folders are not followed: they can form loops."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            if reading.is_image_name(entry.name, suffixes):
                yield entry.name
        elif not entry.name.startswith(".") and Path(entry.path).resolve() != skipped:
            yield from (f"{entry.name}/{name}" for name in _below(entry.path, suffixes, skipped))


def scans(file: File, raw: tuple[int, int] | None) -> Iterator[tuple[int | None, Scan]]:
    """Each image of a file, numbered from 1 where there are several."""
    if raw:
        yield None, _headerless(file.path, *raw)
        return
    with reading.opened(file.path) as entries:
        for page, entry in enumerate(entries, 1):
            yield (page if len(entries) > 1 else None), entry()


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
