"""A TIFF's pages, each shown to Pillow as a file of its own.

Pillow and libtiff would both go through all the pages to reach each one, and Pillow would keep an
earlier page's resolution.
"""

from __future__ import annotations

import io
import struct
from dataclasses import replace
from functools import cache, partial
from typing import IO, NamedTuple

from PIL import TiffImagePlugin
from PIL.ExifTags import Base as Tag

from fpcore.reading import pillow
from fpcore.reading.scan import Entry, Scan, check_count, check_size, weight

SIGNATURES = tuple(TiffImagePlugin.PREFIXES)
_INTEGERS = {1: "B", 3: "H", 4: "I", 16: "Q"}
_MOST_TAGS, _THUMBNAIL, _SHORT = 4096, 1, 3


class _Layout(NamedTuple):
    first_link: int
    link: struct.Struct
    tags: struct.Struct
    tag: struct.Struct


class _Page(NamedTuple):
    """`link` is where the page points to the next one, and `places` where its tags are."""

    start: int
    link: int
    integers: dict[int, int]
    places: dict[int, int]

    @property
    def size(self) -> tuple[int, int]:
        return self.integers.get(Tag.ImageWidth, 0), self.integers.get(Tag.ImageLength, 0)


def entries(file: IO[bytes], signature: bytes) -> list[Entry]:
    order, big = "<" if signature.startswith(b"II") else ">", 43 in signature[2:4]
    codes = ("Q", "Q", "HHQ8s") if big else ("I", "H", "HHI4s")
    layout = _Layout(8 if big else 4, *(struct.Struct(order + code) for code in codes))
    pages, whole = _pages(file, layout)

    @cache
    def editable() -> io.BytesIO:
        file.seek(0)
        return io.BytesIO(file.read())

    def opened(page: _Page) -> TiffImagePlugin.TiffImageFile:
        check_size(*page.size)
        with pillow.decoding("TIFF"):
            alone = editable() if len(pages) > 1 or _is_deep_negative(page) else file
            if alone is not file:
                _isolate(alone, page, layout)
            alone.seek(0)
            return TiffImagePlugin.TiffImageFile(alone)

    def decode(page: _Page) -> Scan:
        scan = pillow.from_file(partial(opened, page))
        return (
            replace(scan, pixels=pillow.negative(scan.pixels)) if _is_deep_negative(page) else scan
        )

    full = [page for page in pages if not page.integers.get(Tag.NewSubfileType, 0) & _THUMBNAIL]
    found = [
        Entry(partial(decode, page), weight(*page.size, _is_colour(page)))
        for page in full or pages[:1]
    ]
    if not whole or not found:
        found.append(Entry.failing("the TIFF is truncated or damaged from here on; save it again"))
    if len(found) == 1:
        return found
    return [replace(entry, name=f"page {number}") for number, entry in enumerate(found, 1)]


def _is_colour(page: _Page) -> bool:
    return page.integers.get(Tag.PhotometricInterpretation, 0) > 1


def _is_deep_negative(page: _Page) -> bool:
    """Zero is white, which Pillow refuses in a big-endian file of more than eight bits."""
    tags = page.integers
    return tags.get(Tag.PhotometricInterpretation) == 0 and tags.get(Tag.BitsPerSample, 1) > 8


def _isolate(file: IO[bytes], page: _Page, layout: _Layout) -> None:
    """Makes the page the file's first and last, with zero as black if it is deep."""
    edits = {layout.first_link: layout.link.pack(page.start), page.link: layout.link.pack(0)}
    if _is_deep_negative(page):
        one = struct.pack(layout.link.format[0] + "H", 1)
        edits[page.places[Tag.PhotometricInterpretation]] = layout.tag.pack(
            Tag.PhotometricInterpretation, _SHORT, 1, one
        )
    for at, content in edits.items():
        file.seek(at)
        file.write(content)


def _pages(file: IO[bytes], layout: _Layout) -> tuple[list[_Page], bool]:
    """And whether the chain of pages reaches its end."""

    def number(form: struct.Struct) -> int:
        return int(form.unpack(file.read(form.size))[0])

    pages: dict[int, _Page] = {}
    size, order = file.seek(0, io.SEEK_END), layout.link.format[0]
    file.seek(layout.first_link)
    try:
        while (start := number(layout.link)) and start not in pages:
            check_count(len(pages) + 1)
            file.seek(min(start, size))
            length = min(number(layout.tags), _MOST_TAGS) * layout.tag.size
            tags = struct.unpack(f"{length}s", file.read(length))[0]
            page = pages[start] = _Page(start, file.tell(), {}, {})
            for n, (tag, kind, count, value) in enumerate(layout.tag.iter_unpack(tags)):
                if kind in _INTEGERS and count == 1:
                    page.integers[tag] = struct.unpack_from(order + _INTEGERS[kind], value)[0]
                    page.places[tag] = page.link - length + n * layout.tag.size
    except struct.error:
        return list(pages.values()), False
    return list(pages.values()), True
