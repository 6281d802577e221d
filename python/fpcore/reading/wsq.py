"""WSQ, through the decoder in cpp/src/wsq."""

from __future__ import annotations

from fpcore._core import wsq
from fpcore.reading.scan import Scan, check_size, tagged_resolution

SIGNATURE = b"\xff\xa0"


def size(content: bytes) -> tuple[int, int]:
    """Width and height, from the header alone."""
    return wsq.size(bytes(content))


def decode(content: bytes) -> Scan:
    check_size(*size(content))
    pixels, ppi = wsq.decode(bytes(content))
    return Scan(pixels, **tagged_resolution(ppi, ppi))
