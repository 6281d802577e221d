"""Image files, as opposed to the records that hold them: WSQ, and what Pillow decodes."""

from __future__ import annotations

import importlib
import io
import re
import struct
from collections.abc import Callable
from functools import partial
from typing import IO

from PIL import Image
from PIL.ImageFile import ImageFile

from fpcore.errors import InputError
from fpcore.reading import pillow, tiff, wsq
from fpcore.reading.scan import Entry, Scan, check_count, check_size, weight

_PLUGINS = {
    "PNG": "Png",
    "BMP": "Bmp",
    "JPEG": "Jpeg",
    "JPEG2000": "Jpeg2K",
    "PPM": "Ppm",
    "GIF": "Gif",
    "WEBP": "WebP",
}
_LOSSLESS_FRAME, _JPEG_SCAN = 0xFFC3, 0xFFDA
_CLASS_1_TABLE = re.compile(rb"(?<=\xff\xc4..)[\x10-\x13]", re.DOTALL)


def entries(file: IO[bytes], upright: bool = True) -> list[Entry]:
    """None at all if the file is in none of the formats. `upright` follows an EXIF rotation.

    `Image.open` is passed over because it would try every plugin that the host has registered,
    and warn on stderr about an oversized image before it can be refused.
    """
    signature = file.read(16)
    file.seek(0)
    if signature.startswith(wsq.SIGNATURE):
        content = file.read()
        return [Entry(partial(wsq.decode, content), weight(*wsq.size(content)))]
    if signature.startswith(tiff.SIGNATURES):
        return tiff.entries(file, signature)
    for kind, plugin in _PLUGINS.items():
        importlib.import_module(f"PIL.{plugin}ImagePlugin")
        factory, accepts = Image.OPEN[kind]
        if accepts and (accepted := accepts(signature)):
            if isinstance(accepted, str):
                raise InputError(f"this Pillow was built without {kind}; install its wheel")
            return _frames(kind, factory, _standard_jpeg(file) if kind == "JPEG" else file, upright)
    return []


def _frames(
    kind: str, factory: Callable[..., ImageFile], file: IO[bytes], upright: bool
) -> list[Entry]:
    def opened() -> ImageFile:
        file.seek(0)
        with pillow.decoding(kind):
            return factory(file, "")

    image = opened()
    check_size(*image.size)
    each = weight(*image.size, Image.getmodebase(image.mode) != "L")
    with pillow.decoding(kind):
        count = 1 if kind == "JPEG" else getattr(image, "n_frames", 1)  # a JPEG's are previews
    if count == 1:  # opened anew, so that the entry does not keep the pixels
        return [Entry(partial(pillow.from_file, opened, upright), each)]
    check_count(count)
    animation = _Animation(opened())
    return [Entry(partial(animation.frame, n), each, f"frame {n + 1}") for n in range(count)]


class _Animation:
    """Each frame is drawn over the one before, so they are quickest in order."""

    def __init__(self, image: Image.Image) -> None:
        self._image, self._size = image, image.size
        self._damaged: int | None = None

    def frame(self, number: int) -> Scan:
        if self._damaged is not None and number > self._damaged:
            raise InputError("it is drawn over a damaged frame; save the file again")
        try:
            with pillow.decoding(self._image.format):
                self._image.seek(number)
                if self._image.size != self._size:
                    raise ValueError("a frame is larger than the image")
            return pillow.snapshot(self._image)
        except InputError:
            self._damaged = number
            raise


def _standard_jpeg(file: IO[bytes]) -> IO[bytes]:
    """NIST's lossless encoder puts its Huffman tables in class 1, where libjpeg wants class 0."""
    at = file.seek(2)
    while len(head := file.read(4)) == 4:
        marker, length = struct.unpack(">HH", head)
        if marker == _LOSSLESS_FRAME:
            file.seek(0)
            return io.BytesIO(_CLASS_1_TABLE.sub(lambda at: bytes([at[0][0] & 15]), file.read()))
        if marker == _JPEG_SCAN or marker < 0xFFC0:
            break
        at = file.seek(at + 2 + length)
    return file
