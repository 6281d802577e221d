import io
import subprocess
import sys
import textwrap

import numpy as np
from PIL import Image

import wsq_encoder


def position(point):
    return complex(point.x, point.y)


def degrees_apart(a, b):
    return abs((a - b + 180) % 360 - 180)


def assert_same_points(found, expected, px=1.0, move=lambda at: at):
    assert sorted(p.kind for p in found) == sorted(p.kind for p in expected)
    for point in expected:
        nearest = min(
            abs(position(p) - move(position(point))) for p in found if p.kind == point.kind
        )
        assert nearest <= px, point


def encoded(pixels, kind, **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(
        file, kind, **options
    )
    return file.getvalue()


def at_dpi(pixels, dpi):
    size = [round(n * dpi / 500) for n in pixels.shape[::-1]]
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS))


def in_new_process(code, *arguments):
    """The script's stdout. It must succeed, and write nothing to stderr."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def as_wsq(pixels):
    return wsq_encoder.encode(pixels, step=8, comments=[b"NIST_COM 2\nPPI 500"])


def tagged_record(kind, fields, image=None):
    parts = [f"{kind}.{number:03d}:{value}".encode() for number, value in fields]
    body = (
        b"\x1d".join(
            [b"", *parts, *([f"{kind}.999:".encode() + image] if image is not None else [])]
        )
        + b"\x1c"
    )
    return f"{kind}.001:{len(body) + len(str(kind)) + 14:09d}".encode() + body


def transaction(records, header=()):
    """An ANSI/NIST file of (type, bytes) records."""
    listed = [
        f"1\x1f{len(records)}",
        *(f"{kind}\x1f{i:02d}" for i, (kind, _) in enumerate(records)),
    ]
    first = tagged_record(1, [(2, "0400"), (3, "\x1e".join(listed)), *header])
    return first + b"".join(content for _, content in records)
