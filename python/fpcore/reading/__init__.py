"""Everything that a caller may pass as an image, turned into a `Scan`."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fpcore.errors import InputError
from fpcore.reading import an2k, raster, wsq
from fpcore.reading.arrays import eight_bit
from fpcore.reading.scan import Entry, Pixels, Scan

File = str | os.PathLike[str] | bytes | bytearray | memoryview
Source = File | NDArray[Any] | Image.Image | Scan

_FILE_TYPES = (str, os.PathLike, bytes, bytearray, memoryview)
# What a search of a folder picks up. A file that is named outright is judged by its contents.
SUFFIXES = frozenset(
    {
        ".png",
        ".bmp",
        ".tif",
        ".tiff",
        ".jpg",
        ".jpeg",
        ".jp2",
        ".j2k",
        ".jpx",
        ".pgm",
        ".ppm",
        ".pnm",
    }
    | {".wsq", ".an2", ".an2k", ".eft", ".nist", ".ebts"}
)


def is_image_name(name: str, suffixes: frozenset[str] = SUFFIXES) -> bool:
    """Hidden files, such as the "._" twins that macOS leaves, are not images."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in suffixes


def read(file: File) -> list[Scan]:
    """Every image in a file, given as a path or as its bytes."""
    with opened(file) as entries:
        return [entry() for entry in entries]


def load(image: Source) -> Scan:
    """The one image that `image` is or holds."""
    if isinstance(image, np.ndarray):
        return Scan(eight_bit(np.asarray(image)))
    if isinstance(image, Scan):
        return replace(image, pixels=eight_bit(np.asarray(image.pixels)))
    if isinstance(image, Image.Image):
        return raster.from_pillow(image)
    if not isinstance(image, _FILE_TYPES):
        raise InputError(
            f"the image is a {type(image).__name__}; pass a NumPy array, a PIL image, a path, "
            "a file's bytes, or one of the scans that fpcore.read returns"
        )
    with opened(image) as entries:
        if len(entries) > 1:
            raise InputError(
                f"the file holds {len(entries)} images; get them with fpcore.read, and pass "
                "one at a time"
            )
        return entries[0]()


def held(image: Source) -> Source:
    """The same image, safe from whatever its owner does next, for another thread to `load`."""
    if isinstance(image, np.ndarray):
        return image.copy()
    if isinstance(image, Scan):
        return replace(image, pixels=np.array(image.pixels))
    if isinstance(image, Image.Image):
        return raster.snapshot(image)
    return bytes(image) if isinstance(image, bytearray | memoryview) else image


def load_as(image: Source, width: int, height: int) -> Pixels:
    """The pixels of the image that a result of this size came from."""
    pixels = load(image).pixels
    if pixels.shape[:2] != (height, width):
        raise InputError(
            f"the image is {pixels.shape[1]} x {pixels.shape[0]} px and the result is for "
            f"{width} x {height}; pass the image that the result came from"
        )
    return pixels


@contextmanager
def opened(file: File) -> Iterator[list[Entry]]:
    """A file's images, each decoded when it is called. Errors name the file."""
    if not isinstance(file, _FILE_TYPES):
        raise InputError(f"the file is a {type(file).__name__}; pass a path or the file's bytes")
    if isinstance(file, bytes | bytearray | memoryview):
        yield _entries(io.BytesIO(bytes(file)))
        return
    with open_file(Path(file)) as stream:
        try:
            yield _entries(stream)
        except InputError as error:
            raise InputError(f"{file}: {error}") from error


def open_file(path: Path) -> IO[bytes]:
    try:
        if stat.S_ISREG(path.stat().st_mode):  # reading a pipe or a device might never end
            return path.open("rb")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path}: {cause}; check the path") from error
    raise InputError(f"{path}: not a regular file; pass an image file")


def _entries(stream: IO[bytes], inside_record: bool = False) -> list[Entry]:
    signature = stream.read(16)
    stream.seek(0)
    if not signature:
        raise InputError("the file is empty; copy it again")
    if signature.startswith(wsq.SIGNATURE):
        return [partial(wsq.decode, stream.read())]
    if an2k.SIGNATURE.match(signature) and not inside_record:
        return an2k.entries(stream.read(), lambda data: _entries(io.BytesIO(data), True)[0]())
    if found := raster.entries(stream, signature):
        return found
    raise InputError(
        f"the data, which starts with {signature[:8]!r}, is not PNG, BMP, TIFF, JPEG, JPEG 2000, "
        "PGM, WSQ or ANSI/NIST; pass headerless pixels as a NumPy array, or with --raw"
    )
