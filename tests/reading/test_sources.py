"""What is not an image is named, and never echoed; what is held cannot change."""

import base64
import gzip
import io
import pickle

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore import reading
from fpcore.reading.scan import checked_resolution
from helpers import encoded
from records import image_record, template

FIRST, SECOND = np.random.default_rng(0).integers(0, 256, (2, 60, 60), np.uint8)
PNG = encoded(FIRST, "PNG")
TEXT = base64.b64encode(PNG).decode()
NOT_IMAGES = {
    "minutiae template": template("ISO 2005", [bytes(2000)]),
    "XML encoding": b'<?xml version="1.0"?>\n<itl:NISTBiometricInformationExchangePackage ...',
    "XML or HTML": b"<!DOCTYPE html><title>Not found</title>" * 50,
    "JSON": b'{"image": "' + TEXT.encode() + b'"}',
    "PDF": b"%PDF-1.7" + bytes(2000),
    "archive": gzip.compress(PNG),
    "HEIF": b"\0\0\0\x18ftypheic" + bytes(2000),
    "face": b"FAC\x00010\0" + bytes(2000),
    "wrapper": b"\x63\x82\x10\0" + image_record("ISO 2005", [(1, PNG)], (60, 60)),
    "base64": TEXT.encode(),
    "is base64": base64.encodebytes(PNG),
    "is text": b"image,x,y\n" + b"a.png,1,2\n" * 200,
    "not PNG": bytes(100),
}


@pytest.mark.parametrize("kind", NOT_IMAGES)
def test_what_is_not_read_is_named_and_not_called_raw(kind):
    with pytest.raises(fpcore.InputError, match=kind) as caught:
        fpcore.read(NOT_IMAGES[kind])
    assert "raw" not in str(caught.value)


@pytest.mark.parametrize("pixels", [FIRST, FIRST // 4 + 40, np.full((60, 60), 65, np.uint8)])
def test_what_could_be_raw_gets_that_advice(pixels):
    with pytest.raises(fpcore.InputError, match="--raw"):
        fpcore.read(pixels.tobytes())


@pytest.mark.parametrize(
    "call",
    [
        lambda: fpcore.detect(TEXT),
        lambda: fpcore.detect(TEXT[:900].replace("A", "/")),
        lambda: fpcore.detect(PNG.decode("latin-1")),
        lambda: fpcore.detect("\ud800" + TEXT),
        lambda: fpcore.read("data:image/png;base64," + TEXT),
        lambda: fpcore.read(b"P5 " + TEXT.encode()),
        lambda: fpcore.detect(FIRST, dpi=TEXT),
        lambda: fpcore.detect(np.zeros((2, 2), [(TEXT, "u1")])),
        lambda: fpcore.Scan(FIRST, TEXT),
        lambda: reading.held(TEXT),
    ],
)
def test_no_error_nor_its_causes_carry_more_than_an_excerpt(call):
    with pytest.raises(fpcore.InputError) as caught:
        call()
    error = caught.value
    while error:
        assert max(len(str(error)), len(str(error.args))) < 300
        error = error.__cause__ or error.__context__


def test_a_held_image_outlives_what_its_owner_does_next(tmp_path):
    array, buffer, path = FIRST.copy(), bytearray(PNG), tmp_path / "frame.png"
    path.write_bytes(PNG)
    pages = encoded(FIRST, "TIFF", save_all=True, append_images=[Image.fromarray(SECOND)])
    with Image.open(io.BytesIO(pages)) as frames:
        sources = [array, fpcore.Scan(array, 600), buffer, memoryview(buffer), path, frames]
        held = [reading.held(source) for source in sources]
        frames.seek(1)
    array[:], buffer[:] = SECOND, bytes(len(buffer))
    path.unlink()
    for image in held:
        np.testing.assert_array_equal(reading.load(image).pixels, FIRST)
    assert reading.load(held[1]).dpi == 600


def test_a_held_files_error_names_it(tmp_path):
    (tmp_path / "cut.png").write_bytes(PNG[:200])
    held = reading.held(tmp_path / "cut.png")
    with pytest.raises(fpcore.InputError, match=r"cut\.png: the PNG"):
        reading.load(held)


def test_a_scan_pickled_with_one_resolution_has_it_both_ways():
    old = fpcore.Scan.__new__(fpcore.Scan)
    vars(old).update(pixels=FIRST, dpi=600, position=2)
    scan = reading.load(pickle.loads(pickle.dumps(old)))
    assert (scan.dpi, scan.dpi_y, scan.position, scan.error) == (600, 600, 2, None)


def test_a_resolution_is_a_number_or_a_pair():
    assert checked_resolution(500) == (500, 500)
    assert (
        checked_resolution([600, 1200]) == checked_resolution(np.array([600, 1200])) == (600, 1200)
    )
    for bad in ((500,), (500, 500, 500), (500, 5), "50", (500, None), 10**400, float("nan")):
        with pytest.raises(fpcore.InputError, match="dpi is"):
            checked_resolution(bad)
