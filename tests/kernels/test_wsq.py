"""Sound WSQ files: against the pixels that were encoded, and against NIST's decoder."""

import sys
import threading

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore._core import wsq
from wsq_encoder import NINE_SEVEN, encode, joined, segment, segments, spline_filters

# Named by their taps.
FILTERS = {
    "9 7": NINE_SEVEN,
    "2 2": spline_filters(1, 1),
    "5 3": spline_filters(2, 2),
    "6 2": spline_filters(1, 3),
    "12 4": spline_filters(3, 5),
    "31 5": spline_filters(4, 14),
    "32 4": spline_filters(3, 15),
}
FINE = {"step": 0.1, "coded": range(64)}


def noise(height, width):
    return np.random.default_rng([height, width]).integers(0, 256, (height, width), np.uint8)


def decoded(content):
    return wsq.decode(content)[0]


def assert_alike(ours, theirs):
    apart = abs(ours.astype(int) - theirs)
    assert apart.max() <= 1
    assert apart.mean() <= 0.001


@pytest.fixture
def nbis(capfd):  # it writes to stderr about some sound files
    return pytest.importorskip("_wsq", reason="the wsq package is not installed")


def assert_as_nbis(nbis, content):
    pixels, width, height, ppi = nbis.decompress(content)
    assert wsq.size(content) == (width, height)
    assert wsq.decode(content)[1] == max(ppi, 0)
    assert_alike(decoded(content), np.frombuffer(pixels, np.uint8).reshape(height, width))


@pytest.mark.parametrize("filters", FILTERS.values(), ids=FILTERS)
def test_fine_bins_give_back_every_pixel_at_any_size(filters):
    sizes = [(1, 1), (1, 40), (37, 1), (2, 3), *np.random.default_rng(0).integers(2, 100, (6, 2))]
    for size in sizes:
        pixels = noise(*size)
        np.testing.assert_array_equal(decoded(encode(pixels, filters=filters, **FINE)), pixels)


def test_files_from_nbis_decode_as_in_nbis_at_every_remainder_of_32(nbis, whorl):
    for extra in range(32):
        pixels = whorl[: 256 + extra, : 256 + 13 * extra % 32]
        assert_as_nbis(nbis, nbis.compress(pixels.tobytes(), *pixels.shape, 12))


@pytest.mark.parametrize("name", ["9 7", "5 3", "6 2", "12 4"])
@pytest.mark.parametrize("size", [(256, 288), (271, 257)])
def test_other_filters_decode_as_in_nbis(nbis, whorl, name, size):
    assert_as_nbis(nbis, encode(whorl[: size[0], : size[1]], step=20, filters=FILTERS[name]))


def test_nists_reference_files_match_its_reconstructions(data):
    files = sorted((data / "formats/wsq-reference").glob("*.wsq"))
    assert files
    for file in files:
        assert_alike(decoded(file.read_bytes()), np.asarray(Image.open(file.with_suffix(".png"))))


def test_sample_files_decode_as_in_nbis(nbis, data):
    files = sorted(data.glob("formats/wsq*/*.wsq"))
    assert files
    for file in files:
        assert_as_nbis(nbis, file.read_bytes())


@pytest.mark.parametrize(
    "options",
    [
        {"restart": 0},
        {"restart": 1},
        {"restart": 200},
        {"all_ones": True},
        {"blocks": ()},
        {"blocks": range(1, 64)},
        {"comments": [b"", b"\xff\xa1\xff\xa2"]},
    ],
    ids=str,
)
def test_how_the_data_are_packed_changes_no_pixel(options):
    pixels = noise(50, 70)
    np.testing.assert_array_equal(decoded(encode(pixels, **FINE, **options)), pixels)


def test_padding_is_not_taken_for_a_short_code_of_ones():
    for width in range(64, 80):
        pixels = noise(128, width)
        np.testing.assert_array_equal(
            decoded(encode(pixels, step=150, all_ones=True)), decoded(encode(pixels, step=150))
        )


def test_segments_may_come_in_any_order_and_with_filling():
    pixels = noise(40, 40)
    parts = segments(pixels, **FINE)
    tables = segment(0xA6, b"".join(parts[f"table {i}"][4:] for i in range(3)))
    blocks, note = [parts[f"block {i}"] for i in range(3)], segment(0xA8, b"note")
    for content in [
        joined([tables, parts["frame"], parts["quantisers"], *blocks, parts["filters"]]),
        joined(part + note for part in parts.values()),
        joined(part + b"\xff\xff" for part in parts.values()),
        joined(parts.values()) + bytes(100),
    ]:
        np.testing.assert_array_equal(decoded(content), pixels)


@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_image_with_runs_of_every_length(grey):
    pixels = np.full((600, 700), grey, np.uint8)
    np.testing.assert_array_equal(decoded(encode(pixels)), pixels)


@pytest.mark.parametrize(
    ("comments", "dpi"),
    [
        ([], None),
        ([b"NIST_COM 2\nPPI 1000"], 1000),
        ([b"made by a vendor", b"NIST_COM 4\r\nPPI_X 3\r\nPPI\t500\r\nLOSSY 1\0"], 500),
        ([b"NIST_COM 2\nPIX_WIDTH 20"], None),
        ([b"NIST_COM 2\nPPI -1"], None),
        ([b"NIST_COM 2\nPPI"], None),
        ([b"NIST_COM 2\nPPI 99999999999999999999"], None),
        ([b"a note\nPPI 300"], None),
    ],
)
def test_the_resolution_comes_from_nists_comment(comments, dpi):
    assert fpcore.read(encode(noise(20, 20), comments=comments))[0].dpi == dpi


def test_other_threads_run_during_decoding():
    """With no switch interval, the other thread gets the GIL only if the decoder lets it go."""
    content, go, ran = encode(noise(200, 200)), threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(wsq.decode(content) and ran for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
