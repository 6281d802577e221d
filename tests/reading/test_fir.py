import numpy as np
import pytest

import fpcore
from helpers import encoded
from records import IMAGE_RECORDS, image_record

PIXELS = np.random.default_rng(0).integers(0, 256, (11, 21), np.uint8)
SIZE = PIXELS.shape[::-1]
every_form = pytest.mark.parametrize("form", IMAGE_RECORDS)


@every_form
@pytest.mark.parametrize("padding", [b"", bytes(100)], ids=["exact", "padded"])
def test_every_image_comes_with_its_position_and_resolution(form, padding):
    images = [(2, PIXELS.tobytes()), (7, PIXELS[::-1].tobytes())]
    scans = fpcore.read(image_record(form, images, SIZE, unit=2, scale=(197, 394)) + padding)
    np.testing.assert_array_equal([scan.pixels for scan in scans], [PIXELS, PIXELS[::-1]])
    assert [(s.position, s.impression, s.dpi, s.dpi_y) for s in scans] == [
        (2, 1, 500, 1000),
        (7, 1, 500, 1000),
    ]


@every_form
@pytest.mark.parametrize("kind", ["PNG", "JPEG2000"])
def test_compressed_data_is_told_by_its_content(form, kind):
    (scan,) = fpcore.read(image_record(form, [(1, encoded(PIXELS, kind))], SIZE, compression=5))
    np.testing.assert_array_equal(scan.pixels, PIXELS)


@pytest.mark.parametrize("bits", [1, 2, 4, 6, 7, 10, 12, 16])
@pytest.mark.parametrize("packing", ["bytes", "rows", "none"])
def test_pixels_of_any_depth_and_packing(bits, packing):
    values = np.random.default_rng(bits).integers(0, 1 << bits, PIXELS.shape)
    values[0, :2] = 0, (1 << bits) - 1
    planes = (values[..., None] >> np.arange(bits)[::-1] & 1).astype(bool)
    data = {
        "bytes": values.astype(">u2" if bits > 8 else "u1"),
        "rows": np.packbits(planes.reshape(len(values), -1), axis=1),
        "none": np.packbits(planes),
    }[packing].tobytes()
    (scan,) = fpcore.read(image_record("ISO 2005", [(1, data)], SIZE, bits, packing != "bytes"))
    np.testing.assert_allclose(scan.pixels, values * 255 / values.max(), atol=0.5)


def test_a_finger_may_have_several_views():
    record = bytearray(image_record("ISO 2005", [(1, PIXELS.tobytes())] * 3, SIZE))
    record[18] = 1
    assert [scan.error for scan in fpcore.read(record)] == [None] * 3


@every_form
def test_bad_and_missing_images_are_named_and_cost_no_other(form):
    images = list(enumerate([b"short", *[PIXELS.tobytes()] * 3], 1))
    first, second, *rest = fpcore.read(image_record(form, images, SIZE)[:-400])
    assert first.error.startswith("image 1: it is truncated or damaged: 5 bytes")
    assert first.position == 1
    np.testing.assert_array_equal(second.pixels, PIXELS)
    assert [scan.error[:8] for scan in rest] == ["image 3:", "image 4:"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"FIR\x00010\0", "inside its header"),
        (b"FIR\x00030\0" + bytes(50), "version is b'030"),
        (image_record("INCITS 2004", [], SIZE), "no image"),
    ],
    ids=["header", "version", "empty"],
)
def test_a_record_with_nothing_to_read_names_its_fault(content, message):
    with pytest.raises(fpcore.InputError, match=message):
        fpcore.read(content)
