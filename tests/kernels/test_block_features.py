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
