import itertools
import math

import numpy as np
import pytest

from fpcore import Point
from fpcore.datasets.labels import Label
from fpcore.evaluation import points


@pytest.mark.parametrize("seed", range(30))
def test_pairing_is_the_best_of_all_pairings(seed):
    spots = np.random.default_rng(seed).uniform(0, 25, (2, 4, 2)).tolist()
    options = (
        [d for a, b in zip(spots[0], order, strict=True) if (d := math.dist(a, b)) <= 10]
        for order in itertools.permutations(spots[1])
    )
    best = min(options, key=lambda distances: (-len(distances), sum(distances)))
    found = [Point("core", *at, 1, "upper") for at in spots[1]]
    got = points.pairs([Label("core", *at) for at in spots[0]], found, 10)
    assert (len(got), sum(got.values())) == pytest.approx((len(best), sum(best)))


def test_hits_misses_false_points_and_excused_ones():
    labels = [
        Label("core", 0, 0, 350),
        Label("core", 200, 0, 90),
        Label("delta", 0, 200, scored=False),
    ]
    found = [
        Point("core", 18, 0, 1, "upper", 5),
        Point("core", 200, 0, 1, "lower", 115),
        Point("delta", 30, 200, 1, "left"),
    ]
    figures = points.summary(points.tally(labels, found, dpi=1000))
    assert [figures[name] for name in ("core found", "core false", "mean px", "errors")] == [
        50,
        50,
        9,
        100,
    ]
