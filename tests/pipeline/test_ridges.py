import pickle

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import fpcore
from fpcore.training.synthesis.fingers import synthesise
from helpers import position


def exact_count(master, core, delta):
    """Runs of ridge in the signal that the print was inked from, less any at the two ends."""
    line = np.linspace(position(core), position(delta), 1000)
    ridge = (
        ndimage.map_coordinates(master.ridges.astype(float), [line.imag, line.real], order=1) > 128
    )
    runs, count = ndimage.label(ridge)
    return count - len({runs[0], runs[-1]} - {0})


@pytest.mark.parametrize("pattern", ["left_loop", "whorl", "arch"])
def test_the_maps_are_a_synthetic_prints_own_fields(pattern):
    master = synthesise(pattern, True, np.random.default_rng(1001))
    ridges, inner = fpcore.detect(master.grey, ridges=True).ridges, master.area[2::4, 2::4] > 0
    inner = ndimage.binary_erosion(inner, iterations=4)
    turn = np.exp(2j * np.radians(ridges.orientation[2::4, 2::4][inner])) * master.flow[inner]
    assert np.median(np.abs(np.angle(turn, deg=True))) / 2 < 3
    assert np.median(np.abs(ridges.period[2::4, 2::4] - master.period)[inner]) < 0.5
    assert ridges.quality[2::4, 2::4][inner].mean() > 0.7


@pytest.mark.parametrize(("across", "down"), [(1, 1), (2, 2), (1.2, 2.4)])
def test_orientation_and_period_are_in_the_callers_pixels(across, down):
    y, x = np.indices((round(256 * down), round(256 * across)))
    wave = complex(0.5 / across, 0.866 / down) / 9
    stripes = np.sin(2 * np.pi * (x * wave.real + y * wave.imag))
    ridges = fpcore.detect(stripes, (500 * across, 500 * down), ridges=True).ridges
    assert np.nanmedian(ridges.period) == pytest.approx(1 / abs(wave), rel=0.05)
    assert np.nanmedian(ridges.orientation) == pytest.approx(90 - np.angle(wave, deg=True), abs=2)


def test_the_maps_are_blank_off_the_mask_read_only_and_pickle(loop, loop_result):
    result = fpcore.detect(Image.fromarray(loop), ridges=True)
    ridges = pickle.loads(pickle.dumps(result)).ridges
    np.testing.assert_array_equal(ridges.mask, fpcore.segment(loop).mask)
    for values in (ridges.orientation, ridges.period):
        np.testing.assert_array_equal(np.isnan(values), ~ridges.mask)
    assert 0 <= np.nanmin(ridges.orientation) <= np.nanmax(ridges.orientation) < 180
    assert not ridges.quality[~ridges.mask].any() and not ridges.period.flags.writeable
    assert (loop_result.ridges, loop_result.prints[0].ridge_counts) == (None, None)
    assert "ridges" not in result.to_dict()
    assert not fpcore.detect(loop * 0, ridges=True).ridges.mask.any()


def test_ridge_counts_are_exact_on_nine_clean_prints_in_ten():
    exact = []
    for seed in range(2001, 2031):
        master = synthesise(
            ("left_loop", "right_loop", "whorl")[seed % 3], True, np.random.default_rng(seed)
        )
        (one,) = fpcore.detect(master.grey, ridges=True).prints
        assert len(one.ridge_counts) == len(one.cores) * len(one.deltas)
        exact += [
            ridges == exact_count(master, core, delta) for core, delta, ridges in one.ridge_counts
        ]
    assert len(exact) > 50
    assert np.mean(exact) >= 0.9
