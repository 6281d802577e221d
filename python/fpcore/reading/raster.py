"""The formats that Pillow decodes."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from fpcore.errors import InputError
from fpcore.reading.arrays import eight_bit
from fpcore.reading.scan import Entry, Scan, check_size, tagged_dpi

_PLUGINS = {
    "PNG": "Png",
    "BMP": "Bmp",
    "JPEG": "Jpeg",
    "TIFF": "Tiff",
    "JPEG2000": "Jpeg2K",
    "PPM": "Ppm",
}
_PLAIN_MODES = {"L", "LA", "RGB", "RGBA", "RGBX", "I", "F", "I;16", "I;16B", "I;16L", "I;16N"}
_MAX_PAGES = 10_000


@contextmanager
def _decoding(name: str | None) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # damaged files raise almost any built-in exception
        raise InputError(
            f"the {name or 'PIL'} image is truncated, damaged or of an unsupported kind "
            f"({error}); save it again"
        ) from error


def entries(file: IO[bytes], signature: bytes) -> list[Entry] | None:
    """None if the file is in none of the formats.

    `Image.open` is passed over because it would try every plugin that the host has registered,
    and warn on stderr about an oversized image before it can be refused.
    """
    for name, plugin in _PLUGINS.items():
        importlib.import_module(f"PIL.{plugin}ImagePlugin")
        factory, accepts = Image.OPEN[name]
        if accepts and accepts(signature):
            with _decoding(name):
                image = factory(file, "")
                pages = list(_pages(image)) if name == "TIFF" else [0]
            return [partial(_page, image, page) for page in pages or [0]]
    return None


def _pages(tiff: Any) -> Iterator[int]:
    for page in range(_MAX_PAGES):
        if not tiff.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1:  # not a thumbnail
            yield page
        try:
            tiff.seek(page + 1)
        except EOFError:
            return
    raise InputError(f"the TIFF has {_MAX_PAGES} pages or more; split it")


def _page(image: Image.Image, page: int) -> Scan:
    with _decoding(image.format):
        image.seek(page)
    return from_pillow(image)


def from_pillow(image: Image.Image) -> Scan:
    scan = snapshot(image)
    return replace(scan, pixels=eight_bit(scan.pixels))


def snapshot(image: Image.Image) -> Scan:
    """A copy of the current frame, upright, with its pixels not yet brought to eight bits."""
    check_size(*image.size)
    with _decoding(image.format):
        across, down = map(float, image.info.get("dpi", (0, 0)))
        if image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8):
            across, down = down, across
        image.load()
        if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
            image = ImageOps.exif_transpose(image)
        if image.mode not in _PLAIN_MODES:
            grey = image.mode == "1"
            image = image.convert("RGBA" if image.has_transparency_data else "L" if grey else "RGB")
        return Scan(np.asarray(image), tagged_dpi(across, down), dpi_y=tagged_dpi(down, across))
