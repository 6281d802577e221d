import numpy as np
import pytest

import fpcore
from helpers import assert_same_points, at_dpi, encoded


def assert_scaled(result, original, dpi, px):
    scale, half = dpi / 500, 0.5 + 0.5j
    assert_same_points(
        result.points, original.points, px * scale, lambda at: (at + half) * scale - half
    )


@pytest.mark.parametrize("dpi", [300, 569, 1000, 1200])
def test_an_explicit_dpi_wins_and_results_are_in_the_callers_pixels(loop, loop_result, dpi):
    result = fpcore.detect(encoded(at_dpi(loop, dpi), "PNG", dpi=(600, 600)), dpi=dpi)
    assert (result.dpi, result.dpi_source) == (dpi, "argument")
    assert_scaled(result, loop_result, dpi, px=2)


@pytest.mark.parametrize(
    ("dpi", "tag", "source"),
    [
        (500, None, "default"),
        (500, 500, "file"),
        (500, 72, "default"),
        (500, 96, "default"),
        (500, 300, "default"),
        (500, 1000, "default"),
        (500, 4800, "default"),
        (300, 300, "file"),
        (569, 569, "file"),
        (1000, 1000, "file"),
        (300, None, "ridges"),
        (1000, None, "ridges"),
        (1000, 500, "ridges"),
        (1200, 96, "ridges"),
    ],
)
def test_a_tag_counts_only_where_the_ridges_bear_it_out(loop, loop_result, dpi, tag, source):
    result = fpcore.detect(
        encoded(at_dpi(loop, dpi), "PNG", **({"dpi": (tag, tag)} if tag else {}))
    )
    assert result.dpi_source == source
    assert result.dpi == pytest.approx(dpi, rel=0.2 if source == "ridges" else 0)
    assert_scaled(result, loop_result, dpi, px=8)


@pytest.mark.parametrize("kind", ["BMP", "TIFF", "JPEG"])
def test_a_formats_own_default_is_not_a_resolution(loop, kind):
    assert fpcore.detect(encoded(loop, kind)).dpi_source == "default"


@pytest.mark.parametrize("dpi", [0, -500, 72, 1e6, float("nan"), "500", True, (500, 72), (500,)])
def test_an_absurd_dpi_is_refused(loop, dpi):
    with pytest.raises(fpcore.InputError, match=r"dpi is .*from 100 to 10000"):
        fpcore.detect(loop, dpi=dpi)


def test_the_size_limit_also_holds_after_resampling():
    with pytest.raises(fpcore.InputError, match="resampled from 100 to 500 dpi"):
        fpcore.detect(np.zeros((2000, 2000), np.uint8), dpi=100)
