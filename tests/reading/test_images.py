"""The same print gives the same points in every ordinary form, and bad input names its cause."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile

import fpcore
from helpers import as_wsq, assert_same_points, encoded


def with_alpha(colour, alpha):
    return np.dstack([np.broadcast_to(colour, alpha.shape).astype(np.uint8)] * 3 + [alpha])


def shuffled_palette(grey):
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    image = Image.fromarray(np.argsort(order).astype(np.uint8)[grey]).convert("P")
    image.putpalette(np.repeat(order, 3).tolist())
    return image


def stored_sideways(grey, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(np.rot90(grey), kind, exif=exif, **({"quality": 98} if kind == "JPEG" else {}))


FORMS = {
    "int64": lambda g: g.astype(np.int64),
    "int8": lambda g: (g.astype(int) - 128).astype(np.int8),
    "12 bit": lambda g: g.astype(np.uint16) << 4,
    "16 bit": lambda g: g.astype(np.uint16) * 257,
    "narrow 16 bit": lambda g: g.astype(np.uint16) + 30000,
    "big-endian": lambda g: (g.astype(np.uint16) * 257).astype(">u2"),
    "32 bit": lambda g: g.astype(np.uint32) << 24,
    "0 to 1": lambda g: g / 255,
    "just over 1": lambda g: g / g.max() * 1.01,
    "-1 to 1": lambda g: g / 127.5 - 1,
    "huge floats": lambda g: (g / 127.5 - 1) * 1.7e308,
    "float16": lambda g: g.astype(np.float16),
    "bool": lambda g: g > 128,
    "Fortran order": np.asfortranarray,
    "strided": lambda g: g.repeat(2, axis=1)[::-1].copy()[::-1, ::2],
    "one channel": lambda g: g[..., None],
    "RGB": lambda g: np.dstack([g] * 3),
    "float RGBA": lambda g: with_alpha(g, np.full_like(g, 255)) / 255,
    "unused alpha": lambda g: with_alpha(g, np.zeros_like(g)),
    "black ink in alpha": lambda g: encoded(with_alpha(0, 255 - g), "PNG"),
    "white ink in alpha": lambda g: with_alpha(255, 255 - g),
    "PIL": Image.fromarray,
    "PIL CMYK": lambda g: Image.fromarray(g).convert("CMYK"),
    "palette PNG": lambda g: encoded(shuffled_palette(g), "PNG"),
    "16 bit PNG": lambda g: encoded(g.astype(np.uint16) * 257, "PNG"),
    "16 bit PGM": lambda g: encoded(g.astype(np.uint16) * 16, "PPM"),
    "float TIFF": lambda g: encoded(g.astype(np.float32) / 255, "TIFF"),
    "LZW TIFF": lambda g: encoded(g, "TIFF", compression="tiff_lzw"),
    "BMP bytearray": lambda g: bytearray(encoded(g, "BMP")),
    "PGM memoryview": lambda g: memoryview(encoded(g, "PPM")),
    "JPEG 2000": lambda g: encoded(g, "JPEG2000"),
    "turned JPEG": lambda g: stored_sideways(g, "JPEG"),
    "turned TIFF": lambda g: stored_sideways(g, "TIFF"),
    "turned PIL": lambda g: Image.open(io.BytesIO(stored_sideways(g, "JPEG"))),
    "WSQ": as_wsq,
    "GIF": lambda g: encoded(g, "GIF"),
    "WebP": lambda g: encoded(g, "WEBP", lossless=True, method=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_points(loop, loop_result, form, capfd):
    image = FORMS[form](loop)
    before = image.copy() if isinstance(image, np.ndarray) else None
    result = fpcore.detect(image)
    assert_same_points(result.points, loop_result.points, px=1.5)
    assert result.dpi == 500
    assert before is None or np.array_equal(image, before)
    assert capfd.readouterr() == ("", "")


def test_a_path_is_read_by_its_contents(loop, loop_result, tmp_path):
    path = tmp_path / "really a png ü.jpg"
    path.write_bytes(encoded(loop, "PNG"))
    assert fpcore.detect(path) == fpcore.detect(str(path)) == loop_result


def test_a_file_of_several_images_points_to_read(loop, whorl, loop_result):
    pages = encoded(
        loop, "TIFF", save_all=True, append_images=[Image.fromarray(whorl)], dpi=(500, 500)
    )
    with pytest.raises(fpcore.InputError, match=r"2 images.*fpcore\.read"):
        fpcore.detect(pages)
    scans = fpcore.read(pages)
    assert [(scan.pixels.shape, scan.dpi) for scan in scans] == [
        (loop.shape, 500),
        (whorl.shape, 500),
    ]
    assert fpcore.detect(scans[0]).points == loop_result.points


def png_header(width, height):
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), b"IDAT")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


BAD = [
    (None, "NoneType"),
    ([[1, 2]], "list"),
    (b"", "empty"),
    (bytes(100 * 100), "headerless"),
    (b"\1\2\3", "not PNG"),
    ("no such file.png", "no such file.png: .*check the path"),
    ("nul\0.png", "null"),
    (".", "not a regular file"),
    (np.zeros((0, 5)), "empty"),
    (np.zeros(100), r"\(100,\)"),
    (np.zeros((3, 50, 50)), r"\(3, 50, 50\)"),
    (np.zeros((5, 5), complex), "complex"),
    (np.array([["a"]]), "type"),
    (np.array([[0, np.nan]]), "NaN"),
    (np.array([[0, np.inf]]), "infinity"),
    (np.broadcast_to(np.uint8(0), (9000, 9000)), "80 megapixels"),
    (np.broadcast_to(np.uint8(0), (1, 10**7)), "80 megapixels"),
    (png_header(10_000, 10_000), "10000 x 10000"),
    (png_header(10**6, 10**6), "80 megapixels"),
    (b"\xff\xa0\xff\xa2\x00\x11\x00\xff\xff\xff\xff\xff" + bytes(20), "80 megapixels"),
]


@pytest.mark.parametrize(("image", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_input_names_its_cause(image, message):
    with pytest.raises(fpcore.InputError, match=message):
        fpcore.detect(image)


@pytest.mark.parametrize(
    "kind", ["PNG", "BMP", "TIFF", "JPEG", "JPEG2000", "PPM", "WSQ", "GIF", "WEBP"]
)
@pytest.mark.parametrize("share", [0.002, 0.5])
@pytest.mark.parametrize("lenient_host", [False, True])
def test_a_truncated_file_is_refused_in_silence(
    loop, kind, share, lenient_host, capfd, monkeypatch
):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient_host)
    content = as_wsq(loop) if kind == "WSQ" else encoded(loop, kind)
    with pytest.raises(fpcore.InputError, match="truncated"):
        fpcore.detect(content[: int(len(content) * share)])
    assert capfd.readouterr() == ("", "")
    assert ImageFile.LOAD_TRUNCATED_IMAGES is lenient_host
