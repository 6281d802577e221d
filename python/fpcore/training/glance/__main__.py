"""Fits the glance's network, and writes the file that a model folder keeps it in."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from fpcore.datasets import holdout
from fpcore.datasets.labels import read_folder
from fpcore.pipeline.glance import FILE
from fpcore.training.glance.network import fit
from fpcore.training.glance.scenes import lessons
from fpcore.training.labels import corpus, master
from fpcore.training.render.renderer import Renderer

_PRINTS_PER_FOLDER = 600


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m fpcore.training.glance", description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="from `fpcore label` or `synthesise`")
    parser.add_argument("--textures", type=Path, help="a folder of photographs of surfaces")
    parser.add_argument("--pictures", type=int, default=7000, help="how many to render")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(FILE))
    options = parser.parse_args(arguments)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    masters = [
        master.load(image)
        for folder in options.folders
        for image in holdout.split(read_folder(folder))[0][:_PRINTS_PER_FOLDER]
    ]
    renderer = Renderer(masters, corpus.textures(options.textures), options.seed)
    taught = lessons(renderer, range(options.pictures), options.seed)
    np.save(options.out, fit(taught, options.steps, options.seed).weights())


if __name__ == "__main__":
    main()
