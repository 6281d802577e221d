"""Cores, deltas and ridge area of fingerprints. Start with `detect` or `segment`."""

from importlib import import_module
from typing import TYPE_CHECKING

from fpcore.errors import DeviceError, Error, InputError, ModelError

if TYPE_CHECKING:
    from fpcore import kernels, standards
    from fpcore.alignment import Aligned, Transform, align
    from fpcore.detector import Detector, detect, segment, slap
    from fpcore.drawing import draw
    from fpcore.reading import read
    from fpcore.reading.scan import Scan
    from fpcore.results import (
        Area,
        Box,
        Finger,
        Point,
        Print,
        Reference,
        Region,
        Result,
        RidgeCount,
        Slap,
    )
    from fpcore.ridges import Ridges

__version__ = "0.2.0"
__all__ = [
    "Aligned",
    "Area",
    "Box",
    "Detector",
    "DeviceError",
    "Error",
    "Finger",
    "InputError",
    "ModelError",
    "Point",
    "Print",
    "Reference",
    "Region",
    "Result",
    "RidgeCount",
    "Ridges",
    "Scan",
    "Slap",
    "Transform",
    "align",
    "detect",
    "draw",
    "kernels",
    "read",
    "segment",
    "slap",
    "standards",
]

# Loaded on first use: importing NumPy alone starts threads, and `import fpcore` must start none.
_HOMES = {
    "alignment": ("Aligned", "Transform", "align"),
    "detector": ("Detector", "detect", "segment", "slap"),
    "drawing": ("draw",),
    "reading": ("read",),
    "reading.scan": ("Scan",),
    "results": (
        "Area",
        "Box",
        "Point",
        "Print",
        "Reference",
        "Region",
        "Result",
        "Finger",
        "RidgeCount",
        "Slap",
    ),
    "ridges": ("Ridges",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("kernels", "standards"):
            return import_module(f"fpcore.{name}")
        for module, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"fpcore.{module}"), name))
        raise AttributeError(f"module 'fpcore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
