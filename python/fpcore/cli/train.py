"""The commands that need the `train` extra. They import it only when they run."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING

from fpcore.cli import common
from fpcore.cli.common import Options, at_least
from fpcore.datasets import holdout
from fpcore.datasets.labels import read_folder
from fpcore.detector import Method
from fpcore.errors import Error, InputError
from fpcore.inference.model import SHIPPED, Model
from fpcore.inference.networks import Networks

if TYPE_CHECKING:
    from fpcore.training.labels.corpus import Corpus
    from fpcore.training.render.hands import Shape

# Steps and learning rate, for a network afresh and for one that needs only a gentle push.
_AFRESH, _FINE_TUNING = (60_000, None), (2_000, 3e-4)
_HEADS = {
    "whole-print": (2_000, 5e-4),
    "vector": (500, 3e-4),
    "slaps": (2_000, 5e-4),
    "regions": (2_000, 0),
}
_MEDIA = ("live", "card", "latent", "cluttered", "enhanced", "photograph", "decoy")
_LARGEST_SEED = 2**32


def _seed(text: str) -> int:
    if not 0 <= int(text) < _LARGEST_SEED:
        raise argparse.ArgumentTypeError(f"must be from 0 to {_LARGEST_SEED - 1}")
    return int(text)


def register(commands: common.Commands) -> None:
    def add(run: Callable[[Options], None], out: str | None) -> argparse.ArgumentParser:
        parser = common.command(commands, run.__name__, _needs_extra(run))
        parser.add_argument("--seed", type=_seed, default=0)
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
        "--prune", action="store_true", help="with --init, first narrow it, and further by --width"
    )
    fit.add_argument(
        "--steps",
        type=at_least(0),
        help=f"default: {_AFRESH[0]}, or {_FINE_TUNING[0]} with --init; varies by method",
    )
    fit.add_argument(
        "--print-steps",
        type=at_least(0),
        default=0,
        help="then train the whole-print head this long",
    )
    fit.add_argument(
        "--learning-rate",
        type=float,
        help=f"default: the preset's, or {_FINE_TUNING[1]} with --init",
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
    fit.add_argument(
        "--method", choices=("network", "cascade", *_HEADS), default="network", help="what to train"
    )

    teach, steady, generate, render = (
        add(run, "the new labelled folder") for run in (label, refine, synthesise, compose)
    )
    for parser in (teach, steady):
        parser.add_argument("folder", type=Path, metavar="FOLDER")
    steady.add_argument("--model", type=Path, metavar="DIR", help="default: the shipped one")
    source = generate.add_mutually_exclusive_group()
    source.add_argument("--regular", action="store_true", help="round whorls and straight ridges")
    source.add_argument(
        "--like", type=Path, metavar="FOLDER", help="take the flows from what `label` wrote"
    )
    generate.add_argument(
        "--teacher", action="store_true", help="let pyfing place the points, as on real prints"
    )
    for parser in (teach, generate):
        parser.add_argument("--workers", type=at_least(1), default=1, help="processes (default: 1)")
    render.add_argument("--medium", choices=(*_MEDIA, "slap"), help="default: a mix, without slaps")
    render.add_argument(
        "--validation",
        action="store_true",
        help="write the validation set, a folder for each medium",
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
        parser.add_argument(
            "--hands", type=Path, metavar="DIR", help="NIST's fingertip boxes, for slaps"
        )
        parser.add_argument(
            "--hold-out",
            type=float,
            default=holdout.SHARE,
            metavar="SHARE",
            help=f"of the real fingers, left out of training (default: {holdout.SHARE})",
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


def _corpus(options: Options) -> tuple[Corpus, list[Shape]]:
    from fpcore.training.labels import corpus
    from fpcore.training.render.hands import read_shapes

    if not 0 <= options.hold_out < 1:
        raise InputError(f"--hold-out is {options.hold_out}; pass a share from 0 to under 1")
    if not options.hands and {"slap", "slaps"} & {
        vars(options).get(k) for k in ("medium", "method")
    }:
        raise InputError("slaps are composed from the shapes of real hands; add --hands")
    shapes = read_shapes(options.hands) if options.hands else []
    return corpus.read(options.folders, options.textures, options.seed, options.hold_out), shapes


def _check(options: Options) -> None:
    reshaped = options.preset or (options.width and not options.prune)
    if (options.init or options.method != "network") and reshaped:
        raise InputError("--init brings its own network; leave out --preset and --width")
    if options.prune and not (options.init and options.method == "network"):
        raise InputError("--prune narrows a trained network; add --init, and leave out --method")
    if options.freeze and not options.init:
        raise InputError("--freeze needs a trained network; add --init")
    for name, most in (("width", 8), ("learning_rate", 1)):
        if (value := getattr(options, name)) is not None and not 0 < value <= most:
            raise InputError(
                f"--{name.replace('_', '-')} is {value}; pass a number above 0 and up to {most}"
            )


def train(options: Options) -> None:
    """Train the two steps, one of the small networks, or the cascade, on labelled folders."""
    import torch

    from fpcore.training import report, runs
    from fpcore.training.fit import campaign, loop
    from fpcore.training.heads.learning import Course
    from fpcore.training.network.presets import PRESETS, PRUNED

    _check(options)
    runs.require_no_model(out := options.out)
    torch.set_num_threads(options.threads)
    method, seed = options.method, options.seed
    afresh = method == "network" and not options.init
    parent = Model.open(SHIPPED if options.init in (None, "shipped") else Path(options.init))
    steps, rate = _HEADS.get(method) or (_AFRESH if afresh else _FINE_TUNING)
    steps, rate = steps if options.steps is None else options.steps, options.learning_rate or rate
    data, shapes = _corpus(options)
    if method == "cascade":
        runs.train_cascade(data.images, out, parent, options.selected, seed)
    elif method in _HEADS:
        runs.train_head(method, data, out, Course(parent, steps, rate or 0, seed), shapes)
    else:
        shape = PRUNED if options.prune else PRESETS[options.preset or "compact"]
        preset = shape.scaled(options.width or 1)
        start = campaign.Start(
            preset if afresh or options.prune else None, None if afresh else parent
        )
        plan = loop.Plan(steps, seed, rate, options.batch, options.repeats, options.freeze)
        machine = loop.Machine(options.device, options.threads, options.workers)
        runs.train_network(data, out, start, plan, machine)
        if options.print_steps and options.preset != "paper":
            course = Course(Model.open(out), options.print_steps, _HEADS["whole-print"][1], seed)
            runs.train_head("whole-print", data, out, course)
    by: Method = "cascade" if method == "cascade" else "network"
    print(common.table(report.rows(data, None if afresh else parent.folder, out, by, shapes)))


def refine(options: Options) -> None:
    """Steady the points that `label` or `synthesise` wrote, by a model and across impressions."""
    from fpcore.training.labels import corpus

    networks = Networks(Model.open(options.model or SHIPPED), "cpu", 1)
    corpus.write_refined(options.folder, options.out, networks)


def label(options: Options) -> None:
    """Label clean, upright prints with pyfing as the teacher."""
    from fpcore.training.labels import corpus

    corpus.write_labelled(options.folder, options.out, options.workers)


def synthesise(options: Options) -> None:
    """Make clean, labelled synthetic prints."""
    from fpcore.training.labels import corpus

    corpus.write_synthetic(
        options.out,
        options.count,
        options.seed,
        options.like,
        options.teacher,
        options.workers,
        options.regular,
    )


def compose(options: Options) -> None:
    """Render labelled prints as each medium shows them, as slaps, and as images with no print."""
    from fpcore.training import validation
    from fpcore.training.labels import composing, corpus
    from fpcore.training.render.hands import Composer
    from fpcore.training.render.renderer import Renderer

    corpus.require_empty(options.out)
    (data, shapes), out, count, seed = _corpus(options), options.out, options.count, options.seed
    if options.validation:
        validation.write(data, out, count, shapes)
    elif options.medium == "slap":
        composing.write_slaps(Composer(data.masters, shapes, data.textures, seed), out, count)
    else:
        renderer = Renderer(corpus.labelled(data), data.textures, seed)
        composing.write_pictures(renderer, out, count, options.medium, seed)


def compare(options: Options) -> None:
    """Cross-validate the segmentation paper's classifiers on a folder with masks."""
    from fpcore.training.cascade import comparison

    rows = list(
        comparison.compare(read_folder(options.folder), not options.paper_features, options.seed)
    )
    print(common.as_json(rows) if options.json else common.table(rows))
