import numpy as np
import pytest
import torch

from fpcore._core import glance
from fpcore.training.glance import scenes
from fpcore.training.glance.__main__ import main
from fpcore.training.glance.network import Network


def test_the_kernel_runs_the_network_that_was_fitted(loop):
    torch.manual_seed(0)
    network = Network(torch.randn(glance.TEXTURE_CHANNELS, glance.TEXTURE_CHANNELS))
    textures = torch.from_numpy(glance.textures(loop)).permute(1, 2, 0)[None]
    network(textures)  # moves the running statistics
    expected = network.eval()(textures)[0].permute(2, 0, 1).detach()
    np.testing.assert_allclose(glance.ridge_map(loop, network.weights()), expected, atol=1e-3)


@pytest.mark.parametrize(("scale", "ridge"), [(0.15, 0), (0.5, 1), (1, np.nan), (2, 0)])
def test_ridges_are_taught_only_at_their_own_level(scale, ridge):
    rng, cells = np.random.default_rng(0), np.ones((96, 96), np.float32)
    picture = scenes.Scene(np.zeros((384, 384), np.uint8), cells, 9 * cells)
    lesson = scenes._lesson(scenes._scaled(picture, scale, rng), rng)
    np.testing.assert_array_equal(lesson.ridge, ridge)
    period = np.log2(9 * scale) if ridge else np.nan
    np.testing.assert_allclose(lesson.log_period, period, rtol=1e-5)


def test_the_command_learns_to_tell_a_print_from_noise(synthetic_folder, tmp_path, loop):
    out = tmp_path / "glance.npy"
    main([str(synthetic_folder), "--pictures", "40", "--steps", "150", "--out", str(out)])
    noise = np.random.default_rng(0).normal(200, 6, (200, 200)).astype(np.uint8)
    on_print, on_noise = (
        np.median(glance.ridge_map(glance.halve(grey), np.load(out))[0])
        for grey in (loop[150:350, 60:260], noise)
    )
    assert on_noise < 0 < on_print
