import numpy as np
import pytest
from PIL import Image, ImageDraw

import fpcore
from fpcore.pipeline import resolution
from helpers import assert_same_points, at_dpi, encoded


def assert_scaled(result, original, dpi, px, corner=0):
    across, down = np.broadcast_to(dpi, 2) / 500

    def move(at):
        return corner + complex((at.real + 0.5) * across - 0.5, (at.imag + 0.5) * down - 0.5)

    assert_same_points(result.points, original.points, px * max(across, down), move)


def written(size, font_px):
    page = Image.new("L", size, 244)
    line = "Name, date and place of birth (in full): ______________  No. 110011\n"
    ImageDraw.Draw(page).multiline_text((20, 20), line * 12, 25, font_size=font_px)
    return page


def stretched(pixels, dpi):
    size = np.round(np.multiply(pixels.shape[::-1], dpi) / 500).astype(int)
    return Image.fromarray(pixels).resize(tuple(size), Image.Resampling.LANCZOS)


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
        (200, 200, "file"),
        (180, 96, "ridges"),
        (300, None, "ridges"),
        (1000, None, "ridges"),
        (1000, 500, "ridges"),
        (1200, 96, "ridges"),
        (2000, None, "ridges"),
    ],
)
def test_a_tag_counts_only_where_the_ridges_bear_it_out(loop, loop_result, dpi, tag, source):
    result = fpcore.detect(
        encoded(at_dpi(loop, dpi), "PNG", **({"dpi": (tag, tag)} if tag else {}))
    )
    assert result.dpi_source == source
    assert result.dpi == pytest.approx(dpi, rel=0.2 if source == "ridges" else 0)
    assert_scaled(result, loop_result, dpi, px=8)


@pytest.mark.parametrize(
    ("dpi", "tagged", "size", "font_px"),
    [
        (200, True, (1650, 2340), 28),
        (300, True, (2480, 2000), 43),
        (200, False, (1920, 1080), 15),
        (500, False, (1920, 1080), 11),
        (1000, False, (3000, 2400), 60),
    ],
)
def test_a_print_sets_the_resolution_of_a_page(loop, loop_result, dpi, tagged, size, font_px):
    page, corner = written(size, font_px), (size[0] * 2 // 3, size[1] // 2)
    page.paste(stretched(loop, dpi), corner)
    result = fpcore.detect(fpcore.Scan(np.asarray(page), dpi if tagged else None))
    assert result.dpi == pytest.approx(dpi, rel=0 if tagged or dpi == 500 else 0.2)
    assert_scaled(result, loop_result, dpi, 8, complex(*corner))


@pytest.mark.parametrize("font_px", [8, 12, 20, 40, 80])
def test_text_sets_no_resolution(font_px):
    result = fpcore.detect(written((900, 700), font_px))
    assert (result.dpi, result.dpi_source, result.prints) == (500, "default", ())


@pytest.mark.parametrize("period", [3.1, 4.5, 22])
def test_ruled_paper_does_not_outvote_a_faint_piece_of_a_print(loop, period):
    y, x = np.mgrid[:700, :700]
    page = 200 + 40 * np.sin((y + x / 5 + 12 * np.sin(x / 40)) * 2 * np.pi / period)
    page[300:400, 300:400] += loop[200:300, 100:200] / 4 - 60
    assert fpcore.detect(page.astype(np.uint8)).dpi_source == "default"


@pytest.mark.parametrize("dpi", [(600, 1200), (1000, 500), (500, 250), (200, 300)])
def test_each_axis_has_its_own_resolution(loop, loop_result, dpi):
    image = stretched(loop, dpi)
    told, tagged = fpcore.detect(image, dpi), fpcore.detect(encoded(image, "TIFF", dpi=dpi))
    assert (told.dpi, told.dpi_y, told.dpi_source) == (*dpi, "argument")
    assert (tagged.dpi, tagged.dpi_y, tagged.dpi_source) == (*dpi, "file")
    assert tagged.points == told.points
    assert_scaled(told, loop_result, dpi, px=4)


@pytest.mark.parametrize("tag", [(204, 98), (2400, 4800), (500, 20000), (100, 200), (600, 1200)])
def test_an_unequal_tag_that_the_ridges_deny_leaves_pixels_square(loop, loop_result, tag):
    result = fpcore.detect(encoded(loop, "TIFF", dpi=tag))
    assert (result.dpi, result.dpi_y, result.points) == (500, 500, loop_result.points)


@pytest.mark.parametrize(
    ("period", "tag", "expected"),
    [
        (6.4, None, (500, "default")),
        (14.9, None, (500, "default")),
        (6.4, 300, (300, "file")),
        (7.5, 300, (500, "default")),
        (9.2, 600, (600, "file")),
        (18.4, 500, (1000, "ridges")),
        (1.0, None, (100, "ridges")),
    ],
)
def test_the_documented_choice_for_a_period(period, tag, expected):
    assert resolution.choose(period, tag) == expected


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


def test_a_large_page_may_have_a_coarse_tag(loop):
    page = Image.new("L", (3000, 4500), 244)
    page.paste(stretched(loop, 200), (2000, 4000))
    result = fpcore.detect(fpcore.Scan(np.asarray(page), 200))
    assert (result.dpi, len(result.prints)) == (200, 1)
