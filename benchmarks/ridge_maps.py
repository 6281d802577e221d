"""Ridge maps beside pyfing's networks, and how well ridge counts repeat.

    python benchmarks/ridge_maps.py CLEAN CLUTTERED PAIRS

All three are labelled folders at 500 dpi. CLUTTERED holds prints of CLEAN under clutter, each named
CLEAN's name, an underscore and the print's own name. PAIRS has two images of each `finger`.
It needs the `teacher` extra.
"""

import os
import sys
from collections import defaultdict
from pathlib import Path

os.environ.setdefault("KERAS_BACKEND", "torch")

import numpy as np
import pyfing
import torch

import fpcore
from fpcore.datasets.labels import read_folder
from fpcore.pipeline.parts import grey

PRINTS = 12


def apart(a, b):
    return np.abs((a - b + 90) % 180 - 90)


@torch.no_grad()
def maps(clean, cluttered):
    flow, spacing, medians = pyfing.Snfoe(), pyfing.Snffe(), defaultdict(list)
    masker = pyfing.Sufs()
    pairs = [
        (one.path, cluttered / "images" / f"{clean.name}_{one.name}") for one in read_folder(clean)
    ]
    pairs = [pair for pair in pairs if pair[1].exists()]
    for paths in pairs[:: max(len(pairs) // PRINTS, 1)]:
        images = [np.array(grey(fpcore.read(path)[0].pixels)) for path in paths]
        ours, under = (fpcore.detect(image, 500, ridges=True).ridges for image in images)
        # Both are compared where fpcore answers. pyfing's flow needs a mask, its own or ours.
        mask, both = ours.mask * np.uint8(255), ours.mask & under.mask
        theirs, theirs_under = (flow.run(image, mask)[0] for image in images)
        alone, alone_under = (np.degrees(flow.run(one, masker.run(one))[0]) for one in images)
        for name, values in {
            "degrees that pyfing moves, by its own masks": apart(alone, alone_under)[both],
            "degrees from pyfing": apart(ours.orientation, np.degrees(theirs))[ours.mask],
            "px of period from pyfing": abs(ours.period - spacing.run(images[0], mask, theirs))[
                ours.mask
            ],
            "degrees moved by clutter": apart(ours.orientation, under.orientation)[both],
            "degrees that pyfing moves, given the clean mask": apart(
                np.degrees(theirs), np.degrees(theirs_under)
            )[both],
        }.items():
            medians[name].append(values)
    for name, values in medians.items():
        pooled = np.concatenate(values)
        print(f"{name}: median {np.median(pooled):.2f}, mean {pooled.mean():.2f}")


def counts(folder):
    fingers = defaultdict(list)
    for image in read_folder(folder):
        prints = fpcore.detect(image.path, 500, ridges=True).prints
        found = prints[0].ridge_counts if prints else ()
        fingers[image.finger].append({(core.role, delta.role): n for core, delta, n in found})
    gaps = [
        abs(a[roles] - b[roles]) for a, b, *_ in fingers.values() for roles in a.keys() & b.keys()
    ]
    print(f"{len(gaps)} pairs of counts: {100 * np.mean(np.array(gaps) <= 2):.1f}% agree within 2")


if __name__ == "__main__":
    clean, cluttered, pairs = map(Path, sys.argv[1:])
    maps(clean, cluttered)
    counts(pairs)
