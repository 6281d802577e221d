"""Damaged WSQ files give InputError. CI also runs these under the sanitizers."""

import numpy as np
import pytest

import fpcore
from fpcore._core import wsq
from mutations import mutations
from wsq_encoder import NINE_SEVEN, encode, frame, joined, segment, segments, spline_filters

PIXELS = np.random.default_rng(0).integers(0, 256, (45, 38), np.uint8)
PARTS = segments(PIXELS, step=30)
SOUND = joined(PARTS.values())


def table(*counts, symbols):
    return segment(0xA6, bytes([0, *counts, *[0] * (16 - len(counts)), *symbols]))


@pytest.mark.parametrize(
    ("name", "instead", "message"),
    [
        ("frame", b"", "no frame header"),
        ("frame", frame(38, 45) * 2, "two frame headers"),
        ("frame", frame(0, 45), "width or height is 0"),
        ("frame", frame(38, 40), "more data"),
        ("frame", frame(38, 50), "less data"),
        ("frame", frame(65535, 65535), "over the limit"),
        ("filters", b"", "filters is missing"),
        ("filters", segment(0xA4, bytes([9, 8])), "lengths that WSQ does not allow"),
        ("filters", segment(0xA4, bytes([33, 7])), "lengths that WSQ does not allow"),
        ("filters", segment(0xA4, bytes([0, 2])), "lengths that WSQ does not allow"),
        ("filters", b"\xff\xd8", "unknown marker"),
        ("filters", b"text", "marker is missing"),
        ("filters", b"\xff\xa8\0\0", "comment has no length"),
        ("quantisers", b"", "quantisation table is missing"),
        ("table 0", b"", "Huffman table is missing"),
        ("table 0", segment(0xA6, bytes([8, *[0] * 16])), "number is over 7"),
        ("table 0", table(3, symbols=[1, 2, 3]), "too many codes"),
        ("table 0", table(1, symbols=[181]), "Huffman table lacks"),
        ("table 0", table(2, symbols=[0, 255]), "Huffman table lacks"),
        ("block 1", b"", "less data"),
        ("block 1", PARTS["block 1"] * 2, "more data"),
        ("block 1", segment(0xA3, b"\0") * 64, "more blocks than subbands"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(name, instead, message):
    with pytest.raises(fpcore.InputError, match=message):
        fpcore.read(joined((PARTS | {name: instead}).values()))


def test_a_file_cut_anywhere_is_called_truncated():
    for length in range(len(SOUND)):
        with pytest.raises(fpcore.InputError, match="truncated"):
            wsq.decode(SOUND[:length])


def test_a_false_size_is_found_out_before_its_memory_is_taken():
    with pytest.raises(fpcore.InputError, match="less data"):
        wsq.decode(joined((PARTS | {"frame": frame(65535, 65535)}).values()))


@pytest.mark.parametrize("function", [wsq.size, wsq.decode])
@pytest.mark.parametrize("content", [bytearray(SOUND), "text", None], ids=type)
def test_only_bytes_are_taken(function, content):
    with pytest.raises(fpcore.InputError, match="must be bytes"):
        function(content)


@pytest.mark.parametrize("filters", [NINE_SEVEN, spline_filters(3, 15)], ids=["odd", "even"])
@pytest.mark.parametrize("options", [{"step": 0.1}, {"step": 99, "restart": 50}], ids=str)
def test_mutations_are_refused_or_decoded_in_silence(filters, options, capfd):
    sound = encode(PIXELS, filters=filters, comments=[b"NIST_COM 2\nPPI 500"], **options)
    refused = 0
    for content in mutations(sound, 1500):
        try:
            assert wsq.decode(content)[0].shape[::-1] == wsq.size(content)
        except fpcore.InputError:
            refused += 1
    assert 300 < refused < 1450
    assert capfd.readouterr() == ("", "")
