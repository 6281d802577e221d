"""Writes small sound WSQ files of many kinds into a folder, for the fuzzer to start from."""

import random
import sys
from pathlib import Path

import numpy as np

from wsq_encoder import NINE_SEVEN, encode, spline_filters

FILTERS = [NINE_SEVEN, *(spline_filters(*pair) for pair in [(1, 1), (2, 2), (3, 15), (4, 14)])]

if __name__ == "__main__":
    rng = random.Random(0)
    for number in range(200):
        size = [rng.randint(1, rng.choice([4, 40, 140])) for _ in range(2)]
        content = encode(
            np.random.default_rng(number).integers(0, 256, size, np.uint8),
            step=rng.choice([0.2, 20, 150, 1000]),
            filters=rng.choice(FILTERS),
            # With few subbands coded, a change of size can leave the file sound.
            coded=rng.choice([range(60), range(64), rng.sample(range(64), 8), [0], []]),
            blocks=rng.choice([(19, 52), (), (4, 19, 35, 52)]),
            comments=rng.choice([[], [b"NIST_COM 2\nPPI 500"]]),
            restart=rng.choice([None, None, 0, 64]),
            all_ones=rng.random() < 0.3,
        )
        Path(sys.argv[1], f"seed-{number}").write_bytes(content)
