"""The image inside a record: bare pixels, or a compressed file."""

from __future__ import annotations

import io
import math
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from fpcore.errors import InputError
from fpcore.reading import raster
from fpcore.reading.scan import Entry, Scan, check_size, weight


class Bare(NamedTuple):
    """How a record says that its uncompressed pixels are laid out."""

    width: int
    height: int
    bits: int
    zero_is_white: bool = False


def entry(data: bytes, bare: Bare | None) -> Entry:
    """Compressed data is told by its content, as the codes for it differ and are often wrong."""
    try:
        if bare and len(data) in _lengths(bare):
            return Entry(partial(_unpacked, data, bare), weight(*bare[:2], bare.bits > 16))
        # A record's size and features are those of the pixels as stored, whatever EXIF says.
        found = raster.entries(io.BytesIO(data), upright=False)
        if len(found) == 1:
            return found[0]
        if bare is None:
            raise InputError("its data is not one WSQ, JPEG, JPEG 2000 or PNG image")
        check_size(bare.width, bare.height)
        raise InputError(
            f"it is truncated or damaged: {len(data)} bytes cannot be {bare.width} x "
            f"{bare.height} pixels of {bare.bits} bits"
        )
    except InputError as error:
        return Entry.failing(str(error))


def _lengths(bare: Bare) -> tuple[int, ...]:
    """With each pixel in whole bytes, with each row in whole bytes, and with no padding."""
    width, height, bits, _ = bare
    if bits in (24, 48):
        return (width * height * bits // 8,)
    if not 0 <= bits <= 16:
        return ()
    whole = width * height * (2 if bits > 8 else 1)
    if bits == 0:  # not stated
        return (whole,)
    return whole, math.ceil(width * bits / 8) * height, math.ceil(width * height * bits / 8)


def _unpacked(data: bytes, bare: Bare) -> Scan:
    width, height, bits, zero_is_white = bare
    check_size(width, height)
    packing = _lengths(bare).index(len(data))
    if packing == 0:
        pixels = np.frombuffer(data, "u1" if bits <= 8 or bits == 24 else ">u2")
    else:
        size = (width, height) if packing == 1 else (width * height, 1)
        pixels = np.asarray(Image.frombytes("F", size, data, "bit", bits, 8, 0)).astype(np.uint16)
    if 0 < bits < 8 and pixels.max() < 1 << bits:
        levels = np.rint(np.linspace(0, 255, 1 << bits)).astype(np.uint8)
        pixels = levels[::-1][pixels] if zero_is_white else levels[pixels]
    return Scan(pixels.reshape(height, width, -1))
