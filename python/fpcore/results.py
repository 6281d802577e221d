"""What `detect`, `segment` and `slap` return.

Positions are pixels of the caller's image, with (0, 0) the centre of the first. Angles are degrees
in [0, 360), counter-clockwise on screen from +x.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpcore.errors import InputError
from fpcore.pipeline.conventions import PATTERNS, Kind, Role
from fpcore.ridges import Ridges

DpiSource = Literal["argument", "file", "ridges", "default"]
Part = Literal["fingertip", "other"]
ReferenceSource = Literal["core", "arch", "estimate"]
Hand = Literal["left", "right", "thumbs"]
HandSource = Literal["argument", "position", "image"]
Outline = tuple[tuple[float, float], ...]


def _plain(value: Any) -> Any:
    if isinstance(value, _Record):
        return value.to_dict()
    if isinstance(value, Reference | Box | RidgeCount):
        return {name: _plain(item) for name, item in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


class _Record:
    def _values(self) -> dict[str, Any]:
        assert is_dataclass(self)
        named = {one.name: getattr(self, one.name) for one in fields(self) if one.repr}
        return {name: value for name, value in named.items() if not isinstance(value, np.ndarray)}

    def to_dict(self) -> dict[str, Any]:
        """Plain dictionaries, lists, strings and numbers. Pixel maps are left out."""
        return {name: _plain(value) for name, value in self._values().items()}

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def __repr__(self) -> str:
        shown = (
            f"{k}={v!r}"
            for k, v in self._values().items()
            if k not in ("outline", "vector") and v is not None
        )
        return f"{type(self).__name__}({', '.join(shown)})"


class Reference(NamedTuple):
    """A spot of the finger, and a direction that turns with it: about 270 when it is upright."""

    x: float
    y: float
    angle: float


class Box(NamedTuple):
    """Whole pixels, as PIL's `crop` takes them: `right` and `bottom` lie just outside."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True, repr=False)
class Point(_Record):
    """A core, with an `angle` out of its loop's open end, or a delta, with three `arms`.

    Nine times in ten its position errs by less than `radius`, which not every model tells.
    """

    kind: Kind
    x: float
    y: float
    score: float
    role: Role
    angle: float | None = None
    arms: tuple[float, ...] | None = None
    radius: float | None = None


class RidgeCount(NamedTuple):
    """How many ridges a straight line from the core to the delta crosses."""

    core: Point
    delta: Point
    ridges: int


class _HasPoints(_Record):
    points: tuple[Point, ...]

    @property
    def cores(self) -> tuple[Point, ...]:
        return tuple(point for point in self.points if point.kind == "core")

    @property
    def deltas(self) -> tuple[Point, ...]:
        return tuple(point for point in self.points if point.kind == "delta")


@dataclass(frozen=True, repr=False)
class Print(_HasPoints):
    """One finger's impression. `pattern` is None unless it can be told.

    `rotation` is how far the finger is turned from upright, counter-clockwise in (-180, 180]. Nine
    times in ten it errs by less than `rotation_margin`, and `reference` by less than
    `reference_radius`.
    """

    points: tuple[Point, ...]
    pattern: str | None
    reference: Reference
    quality: float
    box: Box
    outline: Outline
    _probabilities: tuple[float, ...]
    part: Part = "fingertip"
    centre: tuple[float, float] | None = None
    reference_source: ReferenceSource = "estimate"
    reference_radius: float | None = None
    rotation: float | None = None
    rotation_margin: float | None = None
    ridge_counts: tuple[RidgeCount, ...] | None = None
    vector: NDArray[np.float32] | None = field(default=None, compare=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "reference_source" not in state:  # pickled by 0.1.0
            on_core = any(point.kind == "core" for point in state["points"])
            on_arch = "arch" in (state["pattern"] or "")
            state["reference_source"] = "core" if on_core else "arch" if on_arch else "estimate"
            state["centre"] = state["reference"][:2]
        vars(self).update(state)
        if self.vector is not None:
            self.vector.flags.writeable = False

    @property
    def pattern_probabilities(self) -> Mapping[str, float]:
        return dict(zip(PATTERNS, self._probabilities, strict=True))

    def _values(self) -> dict[str, Any]:
        values = super()._values()
        del values["_probabilities"]
        vector = None if self.vector is None else self.vector.astype(float).round(7).tolist()
        return values | {"pattern_probabilities": self.pattern_probabilities, "vector": vector}


@dataclass(frozen=True, repr=False)
class Result(_HasPoints):
    """`points` are best first. `prints` are fingertips first, and then largest first.

    `dpi` is the resolution across, and `dpi_y` the one down.
    """

    points: tuple[Point, ...]
    prints: tuple[Print, ...]
    width: int
    height: int
    dpi: float
    dpi_source: DpiSource
    model: str
    dpi_y: float = 0
    vector_version: str | None = None
    ridges: Ridges | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        vars(self)["dpi_y"] = self.dpi_y or self.dpi

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @property
    def pattern(self) -> str | None:
        return self.prints[0].pattern if self.prints else None

    @property
    def reference(self) -> Reference | None:
        return self.prints[0].reference if self.prints else None

    def _values(self) -> dict[str, Any]:
        return {"pattern": self.pattern, "reference": self.reference} | super()._values()

    def choose(self, print: Print | None) -> Print | None:
        """The print that was asked for, by default the first; None where there is none."""
        if print is not None and print not in self.prints:
            raise InputError("print is not one of this result's; pass an item of result.prints")
        return print or (self.prints[0] if self.prints else None)

    def __repr__(self) -> str:
        return (
            f"Result(points={self.points}, prints={len(self.prints)}, pattern={self.pattern!r}, "
            f"dpi={self.dpi:g}, dpi_source={self.dpi_source!r})"
        )


@dataclass(frozen=True, repr=False)
class Finger(_Record):
    """`position` is the ANSI/NIST code. `corners` run clockwise from the upright tip's left."""

    position: int
    corners: tuple[tuple[float, float], ...]
    print: Print


@dataclass(frozen=True, repr=False)
class Slap(_Record):
    """`fingers` are in the order of their positions, and `result` holds their prints.

    `hand_conflict` says that the image plainly shows another hand than the one that was named.
    """

    hand: Hand | None
    hand_source: HandSource
    hand_conflict: bool
    fingers: tuple[Finger, ...]
    result: Result = field(repr=False)

    def _values(self) -> dict[str, Any]:
        shared = ("width", "height", "dpi", "dpi_y", "dpi_source", "model", "vector_version")
        return super()._values() | {name: getattr(self.result, name) for name in shared}


@dataclass(frozen=True, repr=False)
class Region(_Record):
    """Connected ridge area. `area` is in the caller's pixels, and `quality` is ridge clarity.

    `confidence` is the probability that it is skin; the cascade tells none.
    """

    box: Box
    area: int
    quality: float
    outline: Outline
    confidence: float | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Area(_Record):
    """`mask` and `probability` have the image's height and width; `regions` are largest first."""

    mask: NDArray[np.bool_]
    probability: NDArray[np.float32]
    regions: tuple[Region, ...]
    dpi: float
    dpi_source: DpiSource
    method: str
    model: str
    dpi_y: float = 0

    def __post_init__(self) -> None:
        vars(self)["dpi_y"] = self.dpi_y or self.dpi
        self.mask.flags.writeable = self.probability.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Area, tuple(getattr(self, one.name) for one in fields(self))
