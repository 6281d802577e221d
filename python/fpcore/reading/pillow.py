"""A PIL image's current frame, clear of Pillow's traps."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps
from PIL.ExifTags import Base as Tag

from fpcore.errors import InputError, excerpt
from fpcore.reading.scan import Scan, check_size, tagged_resolution

_DEEP_MODES = {"I", "F", "I;16", "I;16B", "I;16L", "I;16N"}
_PLAIN_MODES = {"L", "LA", "RGB", "RGBA", "RGBX"} | _DEEP_MODES
_PER_INCH = {2: 1, 3: 2.54}
_SIDEWAYS = (5, 6, 7, 8)


class _Leniency:
    """Stands in for a host's `LOAD_TRUNCATED_IMAGES = True`, which would pass half an image.

    That switch is the whole process's, so it stays true for every thread but those inside here.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._strict: list[int] = []

    def __bool__(self) -> bool:
        return threading.get_ident() not in self._strict

    @contextmanager
    def suspended(self) -> Iterator[None]:
        settings = vars(ImageFile)
        if settings["LOAD_TRUNCATED_IMAGES"] is False:
            yield
            return
        with self._lock:
            if settings["LOAD_TRUNCATED_IMAGES"]:
                settings["LOAD_TRUNCATED_IMAGES"] = self
            self._strict.append(threading.get_ident())
        try:
            yield
        finally:
            with self._lock:
                self._strict.remove(threading.get_ident())
                if not self._strict and settings["LOAD_TRUNCATED_IMAGES"] is self:
                    settings["LOAD_TRUNCATED_IMAGES"] = True


_LENIENCY = _Leniency()


@contextmanager
def decoding(kind: str | None) -> Iterator[None]:
    """Around every call that makes Pillow read a file."""
    try:
        with _LENIENCY.suspended():
            yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError("there is not enough memory to decode the image; free some") from error
    except Exception as error:  # damaged files raise almost any built-in exception
        raise InputError(
            f"the {kind or 'PIL'} image is truncated, damaged or of an unsupported kind "
            f"({excerpt(error)}); save it again"
        ) from None


def snapshot(image: Image.Image, upright: bool = True) -> Scan:
    """A copy whose pixels are not yet brought to eight bits. `upright` follows an EXIF rotation."""
    check_size(*image.size)
    with decoding(image.format):
        tiff = getattr(image, "tag_v2", {})
        across, down = _resolution(image, tiff)
        orientation = image.getexif().get(Tag.Orientation, 1) if upright else 1
        # Loading a TIFF turns it, and removes the tag.
        turned = image.width != tiff.get(Tag.ImageWidth) == image.height
        if turned or orientation in _SIDEWAYS:
            across, down = down, across
        image.load()
        if orientation != 1:
            image = ImageOps.exif_transpose(image)
        if image.mode not in _PLAIN_MODES:
            grey = image.mode == "1"
            image = image.convert("RGBA" if image.has_transparency_data else "L" if grey else "RGB")
        pixels = np.asarray(image)
        if image.mode in _DEEP_MODES and tiff.get(Tag.PhotometricInterpretation) == 0:
            pixels = negative(pixels)  # zero is white, which Pillow heeds up to eight bits
        return Scan(pixels, **tagged_resolution(across, down))


def negative(pixels: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(-pixels if pixels.dtype.kind == "f" else ~pixels)


def from_file(opened: Callable[[], ImageFile.ImageFile], upright: bool = True) -> Scan:
    """Of 16-bit colour Pillow keeps the high bytes, so the low ones take a second decoding."""
    image = opened()
    swapped = [_bytes_swapped(tile) for tile in image.tile]
    scan = snapshot(image, upright)
    if not swapped or not all(swapped):
        return scan
    image = opened()
    image.tile = swapped
    return replace(scan, pixels=scan.pixels * np.uint16(256) + snapshot(image, upright).pixels)


def _bytes_swapped(tile: Any) -> Any:
    """None unless the tile is of 16-bit colour."""
    mode, *rest = tile[3] if isinstance(tile[3], tuple) and tile[3] else [tile[3]]
    if not (deep := re.fullmatch("(RGB[AX]?;16)([BLN])", str(mode))):
        return None
    big = deep[2] == "B" or (deep[2] == "N" and sys.byteorder == "big")
    return tile._replace(args=(deep[1] + ("L" if big else "B"), *rest))


def _resolution(image: Image.Image, tiff: Any) -> tuple[float, float]:
    """Zeros where Pillow's `dpi` is another page's, or a placeholder."""
    info = image.info
    tagged = tiff.get(Tag.XResolution, 1) and tiff.get(Tag.YResolution, 1)
    if not tagged or tiff.get(Tag.ResolutionUnit, 2) not in _PER_INCH:
        return 0, 0
    from_exif = image.format in ("JPEG", "MPO") and info.get("jfif_unit") not in (1, 2)
    if "exif" in info and (from_exif or "dpi" not in info):
        exif = image.getexif()
        per_inch = _PER_INCH.get(exif.get(Tag.ResolutionUnit, 2), 0)
        across = exif.get(Tag.XResolution, 0)
        values = (across, exif.get(Tag.YResolution, across))
    else:
        per_inch, values = 1, info.get("dpi", (0, 0))
    try:
        across, down = (float(value) * per_inch for value in values)
    except (TypeError, ValueError):  # a malformed tag costs the image nothing
        return 0, 0
    return (0, 0) if image.format == "BMP" and 95 < across < 97 else (across, down)
