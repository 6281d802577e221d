"""Everything that a caller may pass as an image, turned into a `Scan`."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fpcore.errors import InputError, excerpt, naming
from fpcore.reading import an2k, fir, foreign, pillow, raster, transaction
from fpcore.reading.arrays import check_array, eight_bit
from fpcore.reading.scan import Entry, Pixels, Scan, Unreadable, check_total


@dataclass(frozen=True)
class _Copy:
    """A file as it was when it was `held`."""

    name: str
    content: bytes = field(repr=False)


File = str | os.PathLike[str] | bytes | bytearray | memoryview | _Copy
Source = File | NDArray[Any] | Image.Image | Scan

_FILE_TYPES = (str, os.PathLike, bytes, bytearray, memoryview, _Copy)
_LARGEST_COPY, _LONGEST_PATH = 1 << 27, 1024
# What a search of a folder picks up. A file that is named outright is judged by its contents.
TRANSACTION_SUFFIXES = frozenset(
    {".an2", ".an2k", ".eft", ".nist", ".nst", ".ebts", ".lffs", ".lfis"}
)
SUFFIXES = (
    TRANSACTION_SUFFIXES
    | {".png", ".apng", ".bmp", ".tif", ".tiff", ".gif", ".webp", ".pgm", ".ppm", ".pbm", ".pnm"}
    | {".jpg", ".jpeg", ".jpl", ".jp2", ".j2k", ".jpx", ".wsq", ".iso", ".fir"}
)


def is_image_name(name: str, suffixes: frozenset[str] = SUFFIXES) -> bool:
    """Hidden files, such as the "._" twins that macOS leaves, are not images."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in suffixes


def read(file: File) -> list[Scan]:
    """Every image in a file, given as a path or as its bytes.

    A damaged one keeps its place, as a scan with an `error`. If none can be read, that is raised.
    """
    with opened(file) as entries:
        scans = [_attempt(entry, _name(file)) for entry in entries]
    if all(scan.error for scan in scans):
        raise InputError(scans[0].error)
    return scans


def _attempt(entry: Entry, name: str) -> Scan:
    try:
        with naming(name):
            return entry()
    except InputError as error:
        return Unreadable(np.empty((0, 0), np.uint8), **entry.claims, error=str(error))


def load(image: Source) -> Scan:
    """The one image that `image` is or holds."""
    if isinstance(image, np.ndarray):
        return Scan(eight_bit(np.asarray(image)))
    if isinstance(image, Scan):
        return replace(image, pixels=eight_bit(np.asarray(image.pixels)))
    if isinstance(image, Image.Image):
        return load(pillow.snapshot(image))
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
    """The same image, safe from whatever its owner does next, for another thread to `load`.

    A file is copied too, as a capture loop may write each image to the same one.
    """
    if isinstance(image, np.ndarray):
        return _copied(image)
    if isinstance(image, Scan):
        return replace(image, pixels=_copied(np.asarray(image.pixels)))
    if isinstance(image, Image.Image):
        return pillow.snapshot(image)
    if isinstance(image, str | os.PathLike):
        with open_file(image) as file:
            small = os.fstat(file.fileno()).st_size <= _LARGEST_COPY
            return _Copy(_name(image), file.read()) if small else image
    return bytes(image) if isinstance(image, bytearray | memoryview) else image


def _copied(array: NDArray[Any]) -> NDArray[Any]:
    check_array(array)
    return array.copy()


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
    """A file's images, each decoded when it is called: in order, and by one thread at a time.

    An entry that fails does not harm the others. Errors that leave the block name the file.
    """
    if not isinstance(file, _FILE_TYPES):
        raise InputError(f"the file is a {type(file).__name__}; pass a path or the file's bytes")
    if isinstance(file, str | os.PathLike):
        stream = open_file(file)
    else:
        stream = io.BytesIO(file.content if isinstance(file, _Copy) else bytes(file))
    with stream, naming(_name(file)):
        found = _entries(stream)
        check_total(found)
        yield [replace(entry, decode=partial(_in_eight_bits, entry)) for entry in found]


def _name(file: File) -> str:
    if isinstance(file, _Copy):
        return file.name
    return os.fsdecode(file) if isinstance(file, str | os.PathLike) else ""


def _in_eight_bits(entry: Entry) -> Scan:
    return load(entry.decode())


def open_file(file: str | os.PathLike[str]) -> IO[bytes]:
    name = os.fsdecode(file)
    try:
        if stat.S_ISREG(Path(name).stat().st_mode):  # reading a pipe or a device might never end
            return Path(name).open("rb")
        cause = "not a regular file; pass an image file"
    except (OSError, ValueError) as error:
        cause = f"{excerpt(getattr(error, 'strerror', error))}; check the path"
    if len(name) > _LONGEST_PATH or name.startswith("data:"):
        name, cause = f"{name[:24]!r}...", "a string is a path; decode base64, and pass the bytes"
    # Raised out here, as the system's error holds the whole string, which may be an image.
    raise InputError(f"{excerpt(name)}: {cause}")


def _entries(stream: IO[bytes]) -> list[Entry]:
    signature = stream.read(16)
    stream.seek(0)
    if not signature:
        raise InputError("the file is empty; copy it again")
    if transaction.SIGNATURE.match(signature):
        return an2k.entries(stream.read())
    if signature.startswith(fir.SIGNATURE):
        return fir.entries(stream.read())
    if found := raster.entries(stream):
        return found
    raise InputError(foreign.describe(stream.read(foreign.SAMPLE_BYTES)))
