from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils.data import default_collate

from fpcore import kernels
from fpcore.training.fit import batches, replay, sampling
from fpcore.training.labels import corpus
from fpcore.training.render.renderer import Picture
from fpcore.training.render.truth import Truth

SIDE = 512


def batch_of(grey, marks, flow):
    truth = replace(Truth.empty(SIDE, SIDE), marks=marks, flow=flow)
    return default_collate(
        [batches.example(Picture(grey.astype(np.uint8), grey / 255, truth), SIDE)]
    )


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_batch_is_the_batch_of_the_turned_print(quarters, mirrored):
    made = corpus.synthetic(0, seed=1)
    assert made.grey.shape == (SIDE, SIDE)
    middle, swapped = (SIDE - 1) / 2 * (1 + 1j), {"left": "right", "right": "left"}

    def image(values):
        return np.rot90(values[::-1] if mirrored else values, -quarters)

    def vector(z, power=1):
        return (np.conj(z) if mirrored else z) * 1j ** (quarters * power)

    marks = [
        replace(
            mark,
            at=middle + vector(mark.at - middle),
            directions=tuple(map(vector, mark.directions)),
            role=swapped.get(mark.role, mark.role) if mirrored else mark.role,
        )
        for mark in made.marks
    ]
    wanted = batch_of(image(made.grey), marks, vector(image(made.flow), 2))
    got = replay.turned(batch_of(made.grey, list(made.marks), made.flow), quarters, mirrored)
    # Tone is read half a pixel off the middle of each cell, so it turns only roughly.
    assert (got.pop("tone") - wanted.pop("tone")).abs().mean() < 0.1
    for batch in (got, wanted):  # the rest is filler, and earns no loss
        batch["offset"] *= batch["offset_weight"] > 0
        batch["mark_at"] = batch["mark_at"][:, : len(marks)]
    torch.testing.assert_close(got, wanted, atol=1e-3, rtol=0)


def test_replay_yields_each_batch_over_and_draws_on_earlier_ones():
    empty = batch_of(np.zeros((SIDE, SIDE)), [], np.zeros((128, 128), complex))
    empty = {name: torch.cat([values] * 2) for name, values in empty.items()}
    fresh = (empty | {"image": empty["image"] + n} for n in range(5))
    torch.manual_seed(0)
    shown = [int(batch["image"].max()) for batch in replay.replayed(fresh, 4, torch.device("cpu"))]
    assert len(shown) == 20
    assert all(number <= step // 4 for step, number in enumerate(shown))
    assert len(set(shown[12:])) > 2


def test_training_takes_the_same_proposals_as_the_kernels():
    grid = np.random.default_rng(0).normal(0, 4, (3, 20, 30)).astype(np.float32)
    grid[0] = np.random.default_rng(1).random((20, 30))
    found = kernels.decode_grid(grid, 0.01)
    at, score = sampling.strongest(torch.from_numpy(grid)[None], 40)
    np.testing.assert_allclose(
        np.column_stack([at[0], score[0]]), found[kernels.nms(found, 6, 40)], atol=1e-4
    )
