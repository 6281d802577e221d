import numpy as np
import pytest
import references
from scipy import ndimage

from fpcore import kernels


def picture(rng, shape):
    smooth = ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0.3, 3), axes=(0, 1))
    smooth[: shape[0] // 5, : shape[1] // 5] *= 5
    return np.clip(128 + 40 * smooth / smooth.std(), 0, 255).astype(np.uint8)


@pytest.mark.parametrize("seed", range(16))
def test_every_feature_matches_numpy_or_scikit_image(seed):
    rng = np.random.default_rng(seed)
    block, step = int(rng.choice([4, 7, 16, 28, 32])), int(rng.integers(9, 40))
    image = picture(rng, (*rng.integers(block, 150, 2), *[3][: seed % 2]))
    assert_matches(image, block, step)


@pytest.mark.parametrize(("shape", "block", "step"), [((9, 7), 4, 3), ((45, 420), 32, 11)])
def test_an_image_narrower_than_a_spectrum_or_wider_than_a_strip(shape, block, step):
    assert_matches(picture(np.random.default_rng(0), shape), block, step)


def assert_matches(image, block, step):
    got, expected = (
        kernels.block_features(image, block, step),
        references.block_features(image, block, step),
    )
    assert got.keys() == expected.keys()
    turn = got.pop("orientation") - expected["orientation"]
    np.testing.assert_allclose((turn + 90) % 180, 90, atol=0.01)
    for name, values in got.items():
        # A pixel that lies on the colour threshold may round either way.
        slack = 1.1 / block**2 if name == "colour_map" else 1e-4
        np.testing.assert_allclose(values, expected[name], rtol=1e-3, atol=slack, err_msg=name)


@pytest.mark.parametrize("degrees", [0, 30, 90, 150])
def test_stripes_give_their_own_direction_and_period(degrees):
    y, x = np.indices((96, 96))
    across = x * np.sin(np.radians(degrees)) + y * np.cos(np.radians(degrees))
    found = kernels.block_features((128 + 90 * np.sin(2 * np.pi * across / 9)).astype(np.uint8))
    assert (found["orientation"][1, 1] - degrees + 90) % 180 == pytest.approx(90, abs=1)
    assert found["coherence"][1, 1] > 0.99
    assert found["band_period"][1, 1] == pytest.approx(9, abs=0.3)
    assert found["wave_period"][1, 1] == pytest.approx(9, abs=1)


def test_rings_bend_where_stripes_do_not_and_a_line_spreads_along_its_ray():
    y, x = np.indices((160, 160))
    stripes, rings, line = (
        kernels.block_features((128 + 90 * wave).astype(np.uint8), 32, 16)
        for wave in (np.sin(0.7 * x), np.sin(0.7 * np.hypot(x, y)), abs(x - 80) < 2)
    )
    assert stripes["flow_bend"][4, 4] < 0.05 < 1 < rings["flow_bend"][4, 4]
    assert (
        max(stripes["wave_ray"][4, 4], rings["wave_ray"][4, 4]) < -3 < -1 < line["wave_ray"][4, 4]
    )


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_image_in_the_largest_block_gives_finite_features(level):
    found = kernels.block_features(np.full((256, 256, 3), level, np.uint8), 256)
    assert all(np.isfinite(values).all() for values in found.values())
    assert found["glcm_energy"] == pytest.approx(1)
    assert found["glcm_idm"] == pytest.approx(1)


def test_names_choose_features_and_a_small_image_has_no_blocks():
    found = kernels.block_features(np.zeros((10, 70), np.uint8), names=["glcm_idm", "mean"])
    assert {name: values.shape for name, values in found.items()} == {
        "mean": (0, 2),
        "glcm_idm": (0, 2),
    }
