"""WSQ, decoded in a child process.

The `wsq` package's C decoder can overrun its buffers or call `exit` on a damaged file, writes to
stderr even on some sound ones, and holds the GIL. None of that may reach the host.
"""

from __future__ import annotations

import importlib.util
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

from fpcore.errors import Error, InputError
from fpcore.reading.arrays import eight_bit
from fpcore.reading.scan import Scan, check_size, tagged_dpi

SIGNATURE = b"\xff\xa0"
_FRAME, _END = 0xFFA2, b"\xff\xa1"
_DECODER = """
import sys
content = sys.stdin.buffer.read()
sys.path.append(sys.argv[1])
import _wsq
sys.stdout.buffer.write(b"R")
sys.stdout.buffer.flush()
pixels, _, _, ppi = _wsq.decompress(content)
sys.stdout.buffer.write(ppi.to_bytes(4, "big", signed=True))
sys.stdout.buffer.write(pixels)
"""
_HEADER = struct.Struct(">ci")


def _size(content: bytes) -> tuple[int, int]:
    at = len(SIGNATURE)
    while at + 10 <= len(content):
        marker, length, height, width = struct.unpack_from(">HHxxHH", content, at)
        if marker == _FRAME:
            return width, height
        if marker >> 4 != 0xFFA:
            break
        at += 2 + length
    raise InputError("the WSQ image is truncated or damaged: it has no frame header; save it again")


def _python() -> str:
    """In a host that embeds Python, `sys.executable` can be the host itself."""
    if Path(sys.executable or "").name.lower().startswith("python"):
        return sys.executable
    name = "python.exe" if sys.platform == "win32" else f"bin/python3.{sys.version_info.minor}"
    return str(Path(sys.base_exec_prefix, name))


def decode(content: bytes) -> Scan:
    width, height = _size(content)
    check_size(width, height)
    if _END not in content:
        raise InputError("the WSQ image is truncated: it has no end marker; copy it again")
    found = importlib.util.find_spec("_wsq")
    if found is None or found.origin is None:
        raise InputError("reading WSQ needs the wsq package; run `pip install wsq`")
    command = [_python(), "-I", "-S", "-c", _DECODER, str(Path(found.origin).parent)]
    no_python = f"cannot start the WSQ decoder with {command[0]}; set sys.executable to a Python"
    try:
        seconds = 10 + width * height / 1e6
        child = subprocess.run(command, input=content, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired as error:
        raise InputError(
            "the WSQ image is damaged: its decoding does not end; save it again"
        ) from error
    except OSError as error:
        raise Error(no_python) from error
    if not child.stdout.startswith(b"R"):
        raise Error(no_python)
    if child.returncode or len(child.stdout) != _HEADER.size + width * height:
        raise InputError("the WSQ image is truncated or damaged; save it again")
    _, ppi = _HEADER.unpack_from(child.stdout)
    pixels = np.frombuffer(child.stdout, np.uint8, offset=_HEADER.size).reshape(height, width)
    return Scan(eight_bit(pixels), tagged_dpi(ppi, ppi))
