import pickle
import struct
from functools import partial

import numpy as np
import pytest
from PIL import Image

import fpcore
from helpers import as_wsq, encoded, in_new_process, tagged_record, transaction
from records import binary_image, tagged_image

PIXELS = np.arange(12 * 20, dtype=np.uint8).reshape(12, 20)
binary = partial(binary_image, data=PIXELS.tobytes(), size=(20, 12))
tagged = partial(tagged_image, data=PIXELS.tobytes(), size=(20, 12))


def nist_lossless_jpeg(pixels):
    """Each pixel less the one before, with four-bit codes in a table of class 1."""
    values = pixels.astype(int)
    before = np.hstack([np.r_[128, values[:-1, 0]][:, None], values[:, :-1]])
    bits = ""
    for step in (values - before).ravel().tolist():
        size = abs(step).bit_length()
        bits += f"{size:04b}" + (f"{(step - (step < 0)) % (1 << size):0{size}b}" if size else "")
    bits += "1" * (-len(bits) % 8)
    data = int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")
    frame = b"\xff\xc3\0\x0b\x08" + struct.pack(">HH", *pixels.shape) + b"\1\0\x11\0"
    table = b"\xff\xc4\0\x1c\x10" + bytes([0, 0, 0, 9, *[0] * 12, *range(9)])
    return b"\xff\xd8" + frame + table + b"\xff\xda\0\x08\1\0\0\1\0\0" + data + b"\xff\xd9"


def turned_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(PIXELS, "PNG", exif=exif)


@pytest.mark.parametrize(
    ("record", "header", "dpi", "position"),
    [
        (binary(), [], 500, 7),
        (binary(positions=()), [(11, "39.37"), (12, "19.69")], 500, None),
        (binary(native=1), [(11, "39.37"), (12, "00.00")], 1000, 7),
        (binary(kind=3), [(12, "09.84")], 250, 7),
        (binary(kind=3), [(12, "19.69")], 250, 7),
        (binary(kind=7), [(12, "39.37")], 1000, 7),
        (tagged(kind=13, f9=1000, f10=1000), [], 1000, 3),
        (tagged(kind=15, position=21), [], 500, 21),
        (tagged(kind=19, position=71), [], 500, 71),
        (tagged(f8=2, f9=197, f10=197), [], 500, 3),
        (tagged(f8=0, f9=1, f10=1), [], None, 3),
        (tagged(data=encoded(PIXELS, "PNG", dpi=(600, 600)), f8=0, f11="PNG"), [], 600, 3),
        (tagged(data=encoded(PIXELS, "PNG")), [], 500, 3),
        (tagged(data=turned_by_exif(), f11="PNG"), [], 500, 3),
        (tagged(data=nist_lossless_jpeg(PIXELS), f11="JPEGL"), [], 500, 3),
        (tagged(data=(PIXELS.astype(int) * 257).astype(">u2").tobytes(), f12=16), [], 500, 3),
    ],
)
def test_an_image_comes_with_its_resolution_and_finger(record, header, dpi, position):
    (scan,) = fpcore.read(transaction([record], header))
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    assert (scan.dpi, scan.dpi_y, scan.position, scan.error) == (dpi, dpi, position, None)
    assert (scan.record_type, scan.idc, scan.impression) == (
        record[0],
        1,
        3 if record[0] < 9 else 1,
    )


def test_resolutions_across_and_down_are_both_kept():
    (scan,) = fpcore.read(transaction([tagged(f10=1000)]))
    assert (scan.dpi, scan.dpi_y) == (500, 1000)


@pytest.mark.parametrize(("kind", "dpi"), [(5, 250), (6, 500)])
def test_a_set_bit_is_black(kind, dpi):
    ink = PIXELS % 3 == 0
    (scan,) = fpcore.read(transaction([binary(kind=kind, data=np.packbits(ink, axis=1).tobytes())]))
    np.testing.assert_array_equal(scan.pixels, 255 * ~ink)
    assert scan.dpi == dpi


def test_a_compressed_image_is_found_behind_a_senders_own_type_7_header():
    body = b"\0" + b"CASE-1234".ljust(28) + encoded(PIXELS, "PNG")
    (scan,) = fpcore.read(transaction([(7, (len(body) + 4).to_bytes(4) + body)]))
    np.testing.assert_array_equal(scan.pixels, PIXELS)


def test_other_records_are_stepped_over_even_when_faulty(loop):
    repeated_tag = (2, tagged_record(2, [(2, 0), (34, "a"), (34, "b")]))
    photograph = (10, tagged_record(10, [(2, 1)], b"\x1c\x1d14.999:"))
    compressed = binary(data=as_wsq(loop), size=loop.shape[::-1], compression=1)
    amputated = tagged(data=None, f18="3\x1fXX")
    scans = fpcore.read(transaction([repeated_tag, compressed, photograph, amputated, tagged()]))
    assert [scan.pixels.shape for scan in scans] == [loop.shape, PIXELS.shape]


BAD_RECORDS = [
    (tagged(data=b"abc"), "3 bytes cannot be 20 x 12"),
    (tagged(data=None), "no image data"),
    (tagged(data=encoded(PIXELS, "PNG")[:50], f11="PNG"), "PNG image is truncated"),
    (tagged(data=b"\xff\xa0junk", f11="WSQ20"), "WSQ"),
    (tagged(data=transaction([tagged()]), f11="PNG"), "not one WSQ"),
    (binary(size=(60000, 60000)), "80 megapixels"),
    (binary(kind=6, compression=1), "facsimile"),
    (binary(kind=7, size=(1, 1)), "sender's own"),
    ((4, b"\0\0\0\x06\1b"), "inside its header"),
    ((4, bytes(30)), "missing or cut short"),
    ((4, b"\0\0\0\x40" + binary()[1][4:]), "46 bytes cannot be"),
    ((14, tagged()[1].replace(b":000", b":009", 1)), "missing or cut short"),
    ((14, tagged()[1][:-9]), "missing or cut short"),
    ((13, tagged()[1]), "missing or cut short"),
]


@pytest.mark.parametrize("sound", [binary, tagged])
@pytest.mark.parametrize(("bad", "message"), BAD_RECORDS, ids=[row[1] for row in BAD_RECORDS])
def test_a_bad_record_is_named_and_costs_no_other(sound, bad, message):
    before, lost, after = fpcore.read(transaction([sound(idc=0), bad, sound(idc=2)]))
    np.testing.assert_array_equal([before.pixels, after.pixels], [PIXELS, PIXELS])
    assert (lost.record_type, lost.idc, after.idc) == (bad[0], 1, 2)
    assert lost.error.startswith(f"record 3 (Type-{bad[0]}, IDC 1): ")
    assert lost.error in repr(pickle.loads(pickle.dumps(lost))).replace("\\", "")
    for use in (lambda: lost.pixels, lambda: fpcore.detect(lost)):
        with pytest.raises(fpcore.InputError, match=message):
            use()


def test_a_text_record_of_the_wrong_length_costs_no_image():
    text = tagged_record(2, [(2, 0), (18, "Zoe")]).replace(b"Zoe", "Zoë".encode())
    scans = fpcore.read(transaction([(2, text), binary(), tagged(idc=2)]))
    np.testing.assert_array_equal([scan.pixels for scan in scans], [PIXELS, PIXELS])


def test_a_truncated_file_gives_what_it_has_and_names_the_rest(tmp_path):
    (tmp_path / "cut.eft").write_bytes(transaction([tagged(idc=n) for n in range(3)])[:-500])
    errors = [scan.error for scan in fpcore.read(tmp_path / "cut.eft")]
    assert errors[0] is None
    assert [f"cut.eft: record {n} " in error for n, error in enumerate(errors[1:], 3)] == [True] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (transaction([(2, tagged_record(2, [(2, 0)]))]), "no image of a print, only .* type 1, 2"),
        (transaction([tagged()])[:-1], "cut short"),
        (transaction([tagged()])[:20], "no list of records"),
        (transaction([("x", b"")]), "record type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_transaction_with_nothing_to_read_names_its_fault(content, message):
    with pytest.raises(fpcore.InputError, match=message):
        fpcore.read(content)


def test_no_other_package_is_needed():
    code = """
        import sys
        sys.modules["nistitl"] = None
        import fpcore
        print(fpcore.read(bytes.fromhex(sys.argv[1]))[0].position)
    """
    assert in_new_process(code, transaction([tagged()]).hex()) == "3"


def test_nists_samples_show_one_finger_in_types_3_5_and_6(data):
    scans = [fpcore.read(data / f"formats/an2k/type-{kind}.an2")[0] for kind in (3, 5, 6)]
    assert [(scan.dpi, scan.position) for scan in scans] == [(250, 2), (250, 2), (500, 2)]
    small = [np.ravel(Image.fromarray(scan.pixels).resize((50, 47))) for scan in scans]
    assert np.corrcoef(small).min() > 0.5


def test_every_sample_record_is_read(data):
    files = [*data.glob("formats/an2k/*.an2"), *data.glob("formats/iso19794-4/*")]
    scans = [scan for file in files for scan in fpcore.read(file)]
    assert len(scans) == 30
    assert all(scan.dpi and scan.position is not None and scan.pixels.std() > 10 for scan in scans)
