"""A model folder: ONNX files, and a manifest with their checksums and thresholds."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fpcore.errors import ModelError, excerpt

# Format 1 has a backbone that ends in floating point, and takes the small networks from SHIPPED.
FORMAT_VERSION, _KNOWN_FORMATS = 2, (1, 2)
SHIPPED = Path(__file__).parents[1] / "models" / "compact"
MANIFEST = "manifest.json"
BACKBONE, HEAD, WEIGHTS, EXPECTED = "backbone.onnx", "head.onnx", "weights.npz", "expected.json"
WHOLE_PRINT, LAYOUT, VECTOR = "whole_print.onnx", "layout.onnx", "vector.onnx"
# Of format 1: it reads the first three planes of a view, and its patterns are the ones reported.
PATTERN_HEAD = "print_head.onnx"
REGIONS, HANDS = "regions.json", "hands.json"
# Raised when a change to the code, not to the weights, makes vectors incomparable.
_VECTOR_RECIPE = "v1"


@dataclass(frozen=True)
class Thresholds:
    """The least probability for a proposal, a reported point, ridge area by each method, a
    reported region, and a named pattern.
    """

    proposal: float = 0.13
    point: float = 0.5
    area: float = 0.6
    cascade: float = 0.25
    region: float = 0.5
    pattern: float = 0.8


@dataclass(frozen=True)
class Model:
    """`training` is what the trainer needs to rebuild the network; inference ignores it."""

    folder: Path
    version: str
    checksums: Mapping[str, str]
    thresholds: Thresholds
    training: Mapping[str, Any]

    @classmethod
    def open(cls, folder: Path) -> Model:
        path = folder / MANIFEST
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format_version"] not in _KNOWN_FORMATS:
                raise ModelError(
                    f"{folder} is in model format {manifest['format_version']!r}, and this fpcore "
                    f"reads up to format {FORMAT_VERSION}; upgrade fpcore"
                )
            thresholds = {name: float(value) for name, value in manifest["thresholds"].items()}
            if not all(0 < value <= 1 for value in thresholds.values()):
                raise ValueError("thresholds must be above 0 and at most 1")
            return cls(
                folder,
                str(manifest["model_version"]),
                dict(manifest["sha256"]),
                Thresholds(**thresholds),
                dict(manifest["training"]),
            )
        except OSError as error:
            raise ModelError(
                f"cannot read {excerpt(path)}: {error.strerror}; pass a folder written by "
                "`fpcore train`"
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{path} is damaged ({error!r}); restore the model folder") from error

    def or_shipped(self, name: str) -> bytes:
        """A network that serves any backbone: the folder's own, or else the shipped one."""
        return self._holder(name).read(name)

    @cached_property
    def vector_version(self) -> str:
        """A digest of the networks that a vector passes through."""
        sums = [
            self._holder(name).checksums.get(name) for name in (BACKBONE, HEAD, WHOLE_PRINT, VECTOR)
        ]
        return f"{_VECTOR_RECIPE}-{hashlib.sha256(repr(sums).encode()).hexdigest()[:8]}"

    def _holder(self, name: str) -> Model:
        return self if name in self.checksums else Model.open(SHIPPED)

    def read(self, name: str) -> bytes:
        """A file's bytes, once they match the manifest."""
        if name not in self.checksums:
            raise ModelError(f"the model in {self.folder} has no {name}")
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise ModelError(
                f"cannot read {self.folder / name}: {error.strerror}; restore the model folder"
            ) from error
        if hashlib.sha256(content).hexdigest() != self.checksums[name]:
            raise ModelError(f"{self.folder / name} fails its checksum; restore the model folder")
        return content


def write(
    folder: Path, files: Mapping[str, bytes], thresholds: Thresholds, training: Mapping[str, Any]
) -> None:
    """The model's version is its preset's name and a digest of its files and thresholds."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    sums = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    behaviour = [sums[name] for name in sums if name != EXPECTED], asdict(thresholds)
    digest = hashlib.sha256(repr(behaviour).encode()).hexdigest()[:8]
    manifest = {
        "format_version": FORMAT_VERSION,
        "model_version": f"{training['preset']['name']}-{digest}",
        "sha256": sums,
        "thresholds": asdict(thresholds),
        "training": training,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
