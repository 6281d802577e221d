"""Options and output that several commands share."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from fpcore.detector import Detector
from fpcore.errors import excerpt

Commands = Any  # argparse keeps the type of its subparsers private
Options = argparse.Namespace


def command(
    commands: Commands, name: str, run: Callable[[Options], int | None]
) -> argparse.ArgumentParser:
    """The function's docstring is the command's help."""
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=run.__doc__, description=run.__doc__
    )
    parser.set_defaults(command=name, run=run)
    return parser


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be {least} or more, not {text}")
        return int(text)

    return whole_number


def add_detector(parser: argparse.ArgumentParser, with_threshold: bool = True) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="DIR", help="a model folder (default: the shipped one)"
    )
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    parser.set_defaults(threshold=None)
    if with_threshold:
        parser.add_argument("--threshold", type=float, help="the least score of a reported point")


def _resolution(text: str) -> float | tuple[float, float]:
    try:
        across, *down = map(float, text.lower().split("x", 1))
    except ValueError:
        raise argparse.ArgumentTypeError(f"write 500, or 600x1200, not {excerpt(text)}") from None
    return (across, down[0]) if down and down[0] != across else across


def add_dpi(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dpi",
        type=_resolution,
        help="the resolution, or ACROSSxDOWN (default: from the file or the ridges)",
    )


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, help="images at a time (default: one a core, up to 8)")


def add_method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method", choices=("network", "cascade"), default="network", help="of segmentation"
    )


def detector(options: Options) -> Detector:
    return Detector(options.model, options.device, threshold=options.threshold)


def table(rows: Iterable[Mapping[str, object]], decimals: int = 1) -> str:
    """Aligned columns that also read as Markdown."""

    def cell(value: object) -> str:
        return (
            ("-" if math.isnan(value) else f"{value:.{decimals}f}")
            if isinstance(value, float)
            else str(value)
        )

    listed = list(rows)
    lines = [list(listed[0]), *([cell(value) for value in row.values()] for row in listed)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def as_json(figures: object) -> str:
    """A figure that is not defined becomes null, because JSON has no NaN."""
    return json.dumps(json.loads(json.dumps(figures), parse_constant=lambda _: None), indent=2)
