"""Whole minutiae templates: ISO/IEC 19794-2:2005 and 2011, and INCITS 378-2004 and 2009."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral
from typing import Literal, NamedTuple

from fpcore.errors import InputError, excerpt
from fpcore.results import Print, Result
from fpcore.standards import areas
from fpcore.standards.values import content_of

_OLDER, _NEWER, _AMENDED = b"FMR\x00 20\0", b"FMR\x00030\0", b"FMR\x00035\0"
_LARGEST_SHORT = 0xFFFF
_SIZE = struct.Struct(">HH")


class _Number(NamedTuple):
    """Where a big-endian number is."""

    at: int
    size: int

    @property
    def end(self) -> int:
        return self.at + self.size

    def read(self, content: bytes | bytearray) -> int:
        return int.from_bytes(content[self.at : self.end])

    def add(self, content: bytearray, change: int) -> None:
        content[self.at : self.end] = (self.read(content) + change).to_bytes(self.size)


class _Layout(NamedTuple):
    """`size_at` is where the header has the image's size, or None if each view has its own."""

    body: Literal["ISO", "INCITS"]
    year: int
    length: _Number
    views: _Number
    first_view: int
    size_at: int | None


_SHORT_INCITS = _Layout("INCITS", 2004, _Number(8, 2), _Number(24, 1), 26, 16)
_INCITS_2009 = _Layout("INCITS", 2009, _Number(8, 4), _Number(19, 1), 21, None)
_LAYOUTS = {
    _OLDER: (
        _Layout("ISO", 2005, _Number(8, 4), _Number(22, 1), 24, 14),
        _SHORT_INCITS,
        _Layout("INCITS", 2004, _Number(8, 6), _Number(28, 1), 30, 20),
    ),
    _NEWER: (_Layout("ISO", 2011, _Number(8, 4), _Number(12, 2), 15, None), _INCITS_2009),
    _AMENDED: (_INCITS_2009,),
}


class _View(NamedTuple):
    """`total` counts the bytes of the areas, which run from it to `end`."""

    size: tuple[int, int]
    own_length: _Number | None
    total: _Number
    end: int


def add_to_template(
    template: bytes,
    result: Result,
    print: Print | None = None,
    view: int = 0,
    *,
    inclusive_length: bool = True,
) -> bytes:
    """The template with the print's cores and deltas in one finger view, counted from 0.

    `inclusive_length` is as in `to_iso`, for an ISO 2005 template with no area to go by.
    """
    content = content_of(template, "template")
    layout, views = _parse(content)
    if not isinstance(view, Integral) or not 0 <= view < len(views):
        raise InputError(f"view is {excerpt(repr(view))}; pass 0 to {len(views) - 1}")
    chosen = views[view]
    if chosen.size != (result.width, result.height):
        raise InputError(
            f"the template is of a {chosen.size[0]} x {chosen.size[1]} px image and the result of "
            f"{result.width} x {result.height}; detect on the image that the template came from"
        )
    inclusive = layout.year != 2005 or _counts_headers(content, views, inclusive_length)
    present = _areas(content, chosen, inclusive)
    if present is None:
        raise InputError(f"the extended data of view {view} is damaged; export the template again")
    if layout.body == "ISO":
        area = areas.to_iso(result, print, inclusive_length=inclusive)[2:]
    else:
        area = areas.to_incits(result, print)[2:]
    old = [int.from_bytes(one[:2]) == areas.CORES_AND_DELTAS for one in present]
    kept = [one for one, replaced in zip(present, old, strict=True) if not replaced]
    kept.insert([*old, True].index(True), area)
    return _with_areas(content, layout, chosen, b"".join(kept))


def _with_areas(content: bytes, layout: _Layout, view: _View, data: bytes) -> bytes:
    if len(data) > _LARGEST_SHORT:
        raise InputError("the view has no room for more extended data; remove some of its areas")
    change = len(data) - view.total.read(content)
    edited = bytearray(content[: view.total.end] + data + content[view.end :])
    for number in filter(None, (view.total, view.own_length)):
        number.add(edited, change)
    length = layout.length.read(content) + change
    if layout is _SHORT_INCITS and length > _LARGEST_SHORT:
        edited[layout.length.at : layout.length.end] = (length + 4).to_bytes(6)
    else:
        layout.length.add(edited, change)
    return bytes(edited)


def _parse(content: bytes) -> tuple[_Layout, list[_View]]:
    """ISO and INCITS share their signatures, so it is the layout whose views fill the record."""
    if content[:8] not in _LAYOUTS:
        raise InputError(
            f"the data, which starts with {content[:8]!r}, is not a template; pass a whole record "
            "of ISO/IEC 19794-2:2005 or 2011, or INCITS 378-2004 or 2009"
        )
    for layout in _LAYOUTS[content[:8]]:
        with suppress(struct.error, IndexError):
            views, claimed = list(_views(content, layout)), layout.length.read(content)
            end = views[-1].end
            # A buffer may be padded, and the standards' own examples claim one byte too few.
            if end == claimed <= len(content) or end == claimed + 1 == len(content):
                return layout, views
    raise InputError(
        "the template is truncated or damaged: its views do not add up to its length; export it "
        "again"
    )


def _views(content: bytes, layout: _Layout) -> Iterator[_View]:
    at = layout.first_view
    for _ in range(layout.views.read(content)):
        own_length, minutia = None, 6
        if layout.size_at is not None:
            size_at, count_at = layout.size_at, at + 3
        elif layout is _INCITS_2009:
            size_at, count_at = at + 8, at + 16
        else:
            own_length = _Number(at, 4)
            at += 19 + 5 * content[at + 18]  # past the qualities
            at += 1 + 3 * content[at] if content[14] else 0  # and the certificates
            size_at, minutia, count_at = at + 7, content[at + 11] >> 4, at + 12
        total = _Number(count_at + 1 + minutia * content[count_at], 2)
        at = total.end + total.read(content)
        if own_length and own_length.read(content) != at - own_length.at:
            raise IndexError("the view's length")
        yield _View(_SIZE.unpack_from(content, size_at), own_length, total, at)


def _counts_headers(content: bytes, views: list[_View], default: bool) -> bool:
    """Whether the lengths of the areas that are already there include their headers."""

    def fitting(inclusive: bool) -> int:
        return sum(_areas(content, view, inclusive) is not None for view in views)

    return max((bool(default), not default), key=fitting)


def _areas(content: bytes, view: _View, inclusive: bool) -> list[bytes] | None:
    """None unless they fill the view exactly."""
    found, at = [], view.total.end
    while at + areas.HEADER.size <= view.end:
        length = areas.HEADER.unpack_from(content, at)[1] + (0 if inclusive else areas.HEADER.size)
        if length < areas.HEADER.size:
            return None
        found.append(content[at : at + length])
        at += length
    return found if at == view.end else None
