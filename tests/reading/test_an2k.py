import contextlib
import struct

import numpy as np
import pytest

import fpcore
from helpers import as_wsq, encoded, tagged_record, transaction

PIXELS = np.arange(12 * 20, dtype=np.uint8).reshape(12, 20)


def type_4(data=None, size=(20, 12), position=7, native=0, compression=0):
    data = PIXELS.tobytes() if data is None else data
    positions = bytes([position, *[255] * 5])
    return 4, struct.pack(
        ">IBB6sBHHB", 18 + len(data), 1, 0, positions, native, *size, compression
    ) + data


def tagged(kind=14, data=None, unit=1, scale=500, compression="NONE", bits=8):
    fields = [
        (2, 1),
        (6, 20),
        (7, 12),
        (8, unit),
        (9, scale),
        (10, scale),
        (11, compression),
        (12, bits),
        (13, 3),
    ]
    return kind, tagged_record(kind, fields, PIXELS.tobytes() if data is None else data)


@pytest.mark.parametrize(
    ("record", "header", "dpi", "position"),
    [
        (type_4(), [], 500, 7),
        (type_4(position=255), [(11, "39.37"), (12, "19.69")], 500, None),
        (type_4(native=1), [(11, "39.37"), (12, "00.00")], 1000, 7),
        (tagged(13, scale=1000), [], 1000, 3),
        (tagged(unit=2, scale=197), [], 500, 3),
        (tagged(unit=0, scale=1), [], None, 3),
        (tagged(data=encoded(PIXELS, "PNG"), compression="PNG"), [], 500, 3),
        (tagged(data=(PIXELS.astype(int) * 257).astype(">u2").tobytes(), bits=16), [], 500, 3),
    ],
)
def test_an_image_comes_with_its_resolution_and_finger(record, header, dpi, position):
    (scan,) = fpcore.read(transaction([record], header))
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    assert (scan.dpi, scan.position) == (dpi, position)


def test_other_records_are_stepped_over_even_when_faulty(loop):
    repeated_tag = (2, tagged_record(2, [(2, 0), (34, "a"), (34, "b")]))
    photograph = (10, tagged_record(10, [(2, 1)], b"\x1c\x1d14.999:"))
    compressed = type_4(as_wsq(loop), loop.shape[::-1], compression=1)
    scans = fpcore.read(transaction([repeated_tag, compressed, photograph, tagged()]))
    assert [scan.pixels.shape for scan in scans] == [loop.shape, PIXELS.shape]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (transaction([]), "no image"),
        (transaction([tagged()])[:-1], "claims"),
        (transaction([(4, bytes(30))]), "claims 0 bytes"),
        (transaction([(4, b"\0\0\0\x06ab")]), "inside its header"),
        (transaction([(13, tagged(14)[1])]), "no record of type 13"),
        (transaction([("x", b"")]), "record type"),
        (transaction([tagged(data=b"abc")]), "3 bytes cannot be 20 x 12"),
        (transaction([type_4(size=(60000, 60000))]), "80 megapixels"),
        (transaction([tagged(data=transaction([tagged()]), compression="PNG")]), "not PNG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_transaction_names_its_fault(content, message):
    with pytest.raises(fpcore.InputError, match=message):
        fpcore.read(content)


def test_mutated_transactions_raise_nothing_but_input_error():
    sound, rng, read = (
        transaction([type_4(), tagged(13), tagged()], [(12, "19.69")]),
        np.random.default_rng(0),
        0,
    )
    for _ in range(2000):
        content = bytearray(sound)
        for at in rng.integers(0, len(content), rng.integers(1, 4)):
            content[at : at + rng.integers(3)] = bytes(
                rng.choice(list(b"\x1c\x1d\x1e\x1f09.:-\xff"), rng.integers(3)).tolist()
            )
        with contextlib.suppress(fpcore.InputError):
            read += bool(fpcore.read(content))
    assert 0 < read < 2000
