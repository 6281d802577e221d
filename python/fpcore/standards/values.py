"""What all the records take from a result."""

from __future__ import annotations

import math
from collections.abc import Sequence

from fpcore.errors import InputError
from fpcore.pipeline.coordinates import degrees, direction
from fpcore.results import Point, Print, Result


def content_of(file: object, name: str) -> bytes:
    if not isinstance(file, bytes | bytearray | memoryview):
        raise InputError(f"the {name} is a {type(file).__name__}; pass its bytes")
    return bytes(file)


def cores_and_deltas(chosen: Print | None) -> tuple[Sequence[Point], Sequence[Point]]:
    return (chosen.cores, chosen.deltas) if chosen else ((), ())


def nearest(value: float) -> int:
    """Halves go up, where `round` would take them to the even neighbour."""
    return math.floor(value + 0.5)


def on_finger(angle: float, result: Result) -> float:
    """An angle in the image as it is on the finger, which differs where pixels are not square."""
    if result.dpi == result.dpi_y:
        return angle
    step = direction(angle)
    return degrees(complex(step.real / result.dpi, step.imag / result.dpi_y))


def directions(point: Point, result: Result, in_a_turn: int) -> list[int]:
    """A core's one or a delta's three, or none; in whole steps."""
    angles = point.arms or (() if point.angle is None else (point.angle,))
    return [nearest(on_finger(angle, result) * in_a_turn / 360) % in_a_turn for angle in angles]
