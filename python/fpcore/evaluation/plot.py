"""The miss rate of a search against the share of the gallery that it visits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from fpcore.errors import InputError, excerpt
from fpcore.evaluation.search import missed

_LEAST_SHARE = 0.01


def check_path(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"cannot plot to {excerpt(path)}; end its name in .png, .svg or .pdf")


def curves(visited: Mapping[str, Sequence[float]]) -> Figure:
    """One curve for each name's `search.visited`."""
    figure = Figure((6, 4), dpi=150, layout="constrained")
    axes, lines = figure.subplots(), []
    for shares in visited.values():
        steps = np.unique(np.clip([*shares, 0, 100], _LEAST_SHARE, 100))
        lines += axes.step(steps, missed(shares, steps), where="post")
    axes.set(xscale="log", xlim=(_LEAST_SHARE, 100), ylim=(0, None))
    axes.set(xlabel="Share of the gallery visited, %", ylabel="Mates missed, %")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    for text in axes.legend(lines, visited).get_texts():
        text.set_parse_math(False)
    return figure
