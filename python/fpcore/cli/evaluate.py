"""`fpcore evaluate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fpcore.cli import common, inputs
from fpcore.errors import Error, InputError
from fpcore.inference import parallel

if TYPE_CHECKING:
    from fpcore.evaluation import Extra

_EXTRAS: dict[Extra, str] = {
    "stability": "also turn, invert and shift each image, as is done where there are no labels",
    "fragments": "also classify small pieces of each print, and its tip alone",
}


def register(commands: common.Commands) -> None:
    parser = common.command(commands, "evaluate", run)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    for name, text in _EXTRAS.items():
        parser.add_argument(f"--{name}", action="store_true", help=text)
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the search's misses against its visits"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    common.add_method(parser)
    common.add_jobs(parser)
    common.add_detector(parser)


def run(options: common.Options) -> None:
    """Score the model against labelled folders."""
    from fpcore import evaluation

    plot = _plotter(options.plot) if options.plot else None
    jobs = parallel.job_count(options.jobs)
    extras = [name for name in _EXTRAS if getattr(options, name)]
    outcomes = evaluation.observe_folders(
        common.detector(options), inputs.expanded(options.folders), options.method, extras, jobs
    )
    figures = evaluation.by_measure(outcomes)
    tables = (
        common.table({f"{measure} in": name, **row} for name, row in by_folder.items())
        for measure, by_folder in figures.items()
    )
    print(common.as_json(figures) if options.json else "\n\n".join(tables))
    if plot:
        plot({folder: own["search"] for folder, own in outcomes.items() if own.get("search")})


def _plotter(path: Path) -> Callable[[Mapping[str, Sequence[float]]], None]:
    """It fails now, if it is to fail, and not after the images have been scored."""
    try:
        from fpcore.evaluation import plot
    except ModuleNotFoundError as error:
        raise Error(f"{error}; in fpcore's checkout, run `pip install '.[plot]'`") from error
    plot.check_path(path)

    def save(visited: Mapping[str, Sequence[float]]) -> None:
        if not visited:
            raise InputError(
                "there is no search to plot; it needs a model with vectors, and a `finger` "
                "column in images.csv with several fingers, one of them twice"
            )
        plot.curves(visited).savefig(path)

    return save
