"""The commands that need the `train` extra. They import it only when they run."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import wraps
from pathlib import Path

from fpcore.cli import common
from fpcore.cli.common import Options, at_least
from fpcore.datasets.labels import read_folder
from fpcore.errors import Error, InputError
from fpcore.inference.model import SHIPPED, Model

# From a preset, and from a trained model, which needs only a gentle push.
_STEPS, _FINE_TUNING_STEPS, _FINE_TUNING_RATE = 60_000, 2_000, 3e-4


def register(commands: common.Commands) -> None:
    def add(run: Callable[[Options], None], out: str | None) -> argparse.ArgumentParser:
        parser = common.command(commands, run.__name__, _needs_extra(run))
        parser.add_argument("--seed", type=at_least(0), default=0)
        if out:
            parser.add_argument("--out", type=Path, required=True, metavar="DIR", help=out)
        return parser

    fit = add(train, "the new model folder; repeat the command to resume")
    fit.add_argument(
        "--init", metavar="DIR", help="start from this model folder, or from 'shipped'"
    )
    fit.add_argument(
        "--preset",
        choices=("compact", "paper"),
        help="start afresh from this network (default: compact)",
    )
    fit.add_argument("--width", type=float, help="scale the preset's layers by this")
    fit.add_argument(
        "--steps", type=at_least(0), help=f"default: {_STEPS}, or {_FINE_TUNING_STEPS} with --init"
    )
    fit.add_argument(
        "--print-steps",
        type=at_least(0),
        help="for the pattern classifier (default: none with --init)",
    )
    fit.add_argument(
        "--learning-rate",
        type=float,
        help=f"default: the preset's, or {_FINE_TUNING_RATE} with --init",
    )
    fit.add_argument(
        "--batch", type=at_least(1), default=1, help="multiply a step's pictures by this"
    )
    fit.add_argument(
        "--repeats",
        type=at_least(1),
        default=1,
        help="show each picture about this often, to keep a GPU busy (default: 1)",
    )
    fit.add_argument(
        "--freeze", action="store_true", help="with --init, train only the point head, not the mask"
    )
    fit.add_argument("--device", default="cpu", help="a PyTorch device (default: cpu)")
    fit.add_argument("--threads", type=at_least(1), default=1, help="PyTorch threads (default: 1)")
    fit.add_argument(
        "--workers", type=at_least(0), default=1, help="rendering processes (default: 1)"
    )
    fit.add_argument(
        "--selected", action="store_true", help="give the cascade the selected features only"
    )
    common.add_method(fit)

    teach, generate, render = (
        add(run, "the new labelled folder") for run in (label, synthesise, compose)
    )
    teach.add_argument("folder", type=Path, metavar="FOLDER")
    generate.add_argument(
        "--like", type=Path, metavar="FOLDER", help="take the flows from what `label` wrote"
    )
    generate.add_argument(
        "--teacher", action="store_true", help="let pyfing place the points, as on real prints"
    )
    for parser in (teach, generate):
        parser.add_argument("--workers", type=at_least(1), default=1, help="processes (default: 1)")
    render.add_argument(
        "--medium", choices=("live", "card", "latent", "decoy"), help="default: a mix"
    )
    for parser in (generate, render):
        parser.add_argument(
            "--count", type=at_least(1), default=100, help="images to make (default: 100)"
        )
    for parser in (fit, render):
        parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
        parser.add_argument(
            "--textures", type=Path, metavar="DIR", help="photographs of surfaces for latents"
        )

    table = add(compare, None)
    table.add_argument("folder", type=Path, metavar="FOLDER")
    table.add_argument("--paper-features", action="store_true", help="leave out the added features")
    table.add_argument("--json", action="store_true", help="print JSON instead of a table")


def _needs_extra(run: Callable[[Options], None]) -> Callable[[Options], None]:
    @wraps(run)
    def guarded(options: Options) -> None:
        try:
            run(options)
        except ModuleNotFoundError as error:
            extra = "teacher" if run is label or error.name == "pyfing" else "train"
            raise Error(f"{error}; in fpcore's checkout, run `pip install '.[{extra}]'`") from error

    return guarded


def train(options: Options) -> None:
    """Train the networks, or the segmentation cascade, on labelled folders."""
    from fpcore.training import runs
    from fpcore.training.fit import loop
    from fpcore.training.network.presets import PRESETS

    parent = SHIPPED if options.init in (None, "shipped") else Path(options.init)
    if options.method == "cascade":
        return runs.train_cascade(
            options.folders, options.out, Model.open(parent), options.selected, options.seed
        )
    if options.init and (options.preset or options.width):
        raise InputError("--init brings its own network; leave out --preset and --width")
    if options.freeze and not options.init:
        raise InputError("--freeze needs a trained network; add --init")
    for name, most in (("width", 8), ("learning_rate", 1)):
        if (value := getattr(options, name)) is not None and not 0 < value <= most:
            raise InputError(
                f"--{name.replace('_', '-')} is {value}; pass a number above 0 and up to {most}"
            )
    steps, rate = (_FINE_TUNING_STEPS, _FINE_TUNING_RATE) if options.init else (_STEPS, None)
    runs.train_network(
        options.folders,
        options.out,
        Model.open(parent)
        if options.init
        else PRESETS[options.preset or "compact"].scaled(options.width or 1),
        loop.Plan(
            steps if options.steps is None else options.steps,
            options.seed,
            options.learning_rate or rate,
            options.batch,
            options.repeats,
            options.freeze,
        ),
        loop.Machine(options.device, options.threads, options.workers),
        options.textures,
        options.print_steps,
    )


def label(options: Options) -> None:
    """Label clean, upright prints with pyfing as the teacher."""
    from fpcore.training.labels import corpus

    corpus.write_labelled(options.folder, options.out, options.workers)


def synthesise(options: Options) -> None:
    """Make clean, labelled synthetic prints."""
    from fpcore.training.labels import corpus

    corpus.write_synthetic(
        options.out, options.count, options.seed, options.like, options.teacher, options.workers
    )


def compose(options: Options) -> None:
    """Render labelled prints as live scans, ink cards, latents and images with no print."""
    from fpcore.training.labels import corpus
    from fpcore.training.render.renderer import Renderer

    masters, textures = (
        corpus.masters(options.folders, options.seed),
        corpus.textures(options.textures),
    )
    renderer = Renderer(masters, textures, options.seed)
    corpus.write_composed(renderer, options.out, options.count, options.medium, options.seed)


def compare(options: Options) -> None:
    """Cross-validate the segmentation paper's classifiers on a folder with masks."""
    from fpcore.training.cascade import comparison

    rows = list(
        comparison.compare(read_folder(options.folder), not options.paper_features, options.seed)
    )
    print(common.as_json(rows) if options.json else common.table(rows))
