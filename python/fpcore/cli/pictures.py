"""Writes a batch's pictures. Each names the image it was made from, and replaces no other's."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin

from fpcore.cli.inputs import File
from fpcore.errors import InputError
from fpcore.reading.scan import Pixels

_SOURCE = "fpcore source"
# A picture with no such note is known by the image showing through: all of it, but for white, for
# marks that are this colourful, and for this share of its detail under the captions.
_SHOWING_THROUGH = ("points", "overlay", "blanked")
_COLOURFUL, _CAPTIONS = 40, 0.03


class Taken(InputError):
    """A picture's path holds something else."""


class Picture(NamedTuple):
    """It is saved as `folder`/NAME.`kind`.png."""

    folder: Path
    kind: str
    image: Image.Image
    dpi: float | None = None


class Album:
    """`inputs` are the files less the pictures that an earlier run left among them."""

    def __init__(self, folders: Collection[Path], files: Sequence[File], overwrite: bool) -> None:
        self._folders, self._overwrite = folders, overwrite
        names = {file.name for file in files} if folders else set()
        self.inputs = [file for file in files if not (names and self._is_picture(file, names))]

    def save(self, name: str, pixels: Pixels, pictures: Sequence[Picture], dry: bool) -> None:
        """All of an image's pictures, or none. A `dry` run only checks that it could."""
        if not pictures:
            return
        source = hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()[:32]
        paths = [picture.folder / f"{name}.{picture.kind}.png" for picture in pictures]
        taken = {p: one.kind for p, one in zip(paths, pictures, strict=True) if os.path.lexists(p)}
        self._check(taken, source, pixels)
        note = PngImagePlugin.PngInfo()
        note.add_text(_SOURCE, source)
        for path, picture in zip(() if dry else paths, pictures, strict=False):
            content = io.BytesIO()
            dpi = picture.dpi and (picture.dpi, picture.dpi)
            picture.image.save(content, "PNG", compress_level=1, pnginfo=note, dpi=dpi)
            path.parent.mkdir(parents=True, exist_ok=True)
            if path in taken:
                path.unlink()  # never writes through a link
            with path.open("xb") as file:  # nor over what another job has just written
                file.write(content.getbuffer())

    def _check(self, taken: dict[Path, str], source: str, pixels: Pixels) -> None:
        for path in taken:
            if _identity(path) in self._input_identities:
                raise Taken(f"its picture would overwrite the input {path}; choose another folder")
        # An empty file is what a kill leaves.
        notes = {
            p: _note(p) for p in taken if not self._overwrite and p.is_file() and p.stat().st_size
        }
        witnesses = [p for p, note in notes.items() if not note and taken[p] in _SHOWING_THROUGH]
        shown = bool(witnesses) and all(_shows(path, pixels) for path in witnesses)
        for path, note in notes.items():
            if note != source and (note or not shown):
                raise Taken(
                    f"{path} was made from another image, or edited; choose another folder, or "
                    "pass --overwrite"
                )

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        return {_identity(file.path) for file in self.inputs} - {None}

    def _is_picture(self, file: File, names: Collection[str]) -> bool:
        stem = file.name.rsplit(".", 2)[0]
        return (
            not {stem, stem.rpartition(".")[0]}.isdisjoint(names)
            and _identity(file.path) in (_identity(folder / file.name) for folder in self._folders)
            and _note(file.path) is not None
        )


def _identity(path: str | Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino
    return None


def _note(path: str | Path) -> str | None:
    with suppress(OSError, SyntaxError, ValueError), PngImagePlugin.PngImageFile(path) as picture:
        return picture.info.get(_SOURCE)
    return None


def _shows(path: Path, pixels: Pixels) -> bool:
    with suppress(OSError, SyntaxError, ValueError), PngImagePlugin.PngImageFile(path) as picture:
        if picture.size == pixels.shape[1::-1]:
            drawn = np.asarray(picture.convert("RGB"))
            unmarked = (drawn.min(axis=2) < 255) & (np.ptp(drawn, axis=2) < _COLOURFUL)
            differing = (drawn != np.atleast_3d(pixels)).any(axis=2)
            detail = (drawn != np.roll(drawn, 1, axis=1)).any(axis=2)
            return bool((differing & unmarked).sum() <= _CAPTIONS * (detail & unmarked).sum())
    return False
