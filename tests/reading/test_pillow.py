"""Pillow's traps, in files and in the PIL images that callers open themselves."""

import io
import struct
import threading
import zlib
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageFile, ImageSequence, PngImagePlugin, TiffImagePlugin
from PIL.ExifTags import Base as Tag

import fpcore
from fpcore import reading
from fpcore.reading import pillow, scan, tiff
from helpers import encoded

FRAMES = np.random.default_rng(0).integers(0, 256, (3, 24, 40), np.uint8)
PIXELS = FRAMES[0]


def as_file(content):
    return fpcore.read(content)


def as_pil(content):
    return [reading.load(one) for one in ImageSequence.Iterator(Image.open(io.BytesIO(content)))]


both_ways = pytest.mark.parametrize("read", [as_file, as_pil])


def exif(**tags):
    block = Image.Exif()
    block.update({Tag[name]: value for name, value in tags.items()})
    return block


def pages(*pixels_and_options):
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for pixels, options in pixels_and_options:
            Image.fromarray(pixels).save(writer, "TIFF", **options)
            writer.newFrame()
    return file.getvalue()


def animation(kind, frames=FRAMES, **options):
    rest = [Image.fromarray(frame) for frame in frames[1:]]
    return encoded(frames[0], kind, save_all=True, append_images=rest, lossless=True, **options)


@both_ways
def test_each_page_has_its_own_resolution(read):
    options = [
        {"dpi": (1000, 500)},
        {"resolution_unit": 1, "resolution": 300},
        {"resolution_unit": 3, "resolution": 197, "compression": "tiff_lzw"},
        {"resolution": 0},
        {},
    ]
    found = [(one.dpi, one.dpi_y) for one in read(pages(*((PIXELS, o) for o in options)))]
    assert found == [(1000, 500), (None, None), (500, 500), (None, None), (None, None)]


@both_ways
@pytest.mark.parametrize(
    ("kind", "options", "dpi"),
    [
        ("BMP", {}, (None, None)),
        ("BMP", {"dpi": (500, 500)}, (500, 500)),
        ("PNG", {"dpi": (600, 1200)}, (600, 1200)),
        ("JPEG", {"exif": exif(Make="x")}, (None, None)),
        ("JPEG", {"exif": exif(XResolution=600, YResolution=1200)}, (600, 1200)),
        ("JPEG", {"exif": exif(XResolution=600, ResolutionUnit=1)}, (None, None)),
        ("JPEG", {"exif": exif(XResolution=72), "dpi": (500, 500)}, (500, 500)),
        ("WEBP", {"exif": exif(XResolution=197, ResolutionUnit=3)}, (500, 500)),
    ],
)
def test_a_resolution_is_the_files_and_never_a_placeholder(read, kind, options, dpi):
    (found,) = read(encoded(PIXELS, kind, **options))
    assert (found.dpi, found.dpi_y) == dpi


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
def test_resolutions_turn_with_the_image(kind):
    content = encoded(PIXELS, kind, dpi=(600, 1200), exif=exif(Orientation=6))
    image = Image.open(io.BytesIO(content))
    for found in map(reading.load, (content, image, image)):
        assert (found.pixels.shape, found.dpi, found.dpi_y) == ((40, 24), 1200, 600)


@both_ways
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_deep_tiff_in_which_zero_is_white(read, compression):
    content = encoded((255 - PIXELS) * np.uint16(257), "TIFF", compression=compression)
    black_is_zero = bytes.fromhex("0601 0300 01000000 01")
    (found,) = read(content.replace(black_is_zero, black_is_zero[:-1] + b"\0"))
    np.testing.assert_array_equal(found.pixels, PIXELS)


def test_zero_is_white_in_a_big_endian_tiff_too():
    content = encoded(((255 - PIXELS) * np.uint16(257)).astype(">u2"), "TIFF")
    black_is_zero = bytes.fromhex("0106 0003 00000001 0001")
    found = reading.load(content.replace(black_is_zero, black_is_zero[:-1] + b"\0"))
    np.testing.assert_array_equal(found.pixels, PIXELS)


def deep_colour_png(pixels):
    header = struct.pack(">IIBBBBB", *pixels.shape[1::-1], 16, 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    file = io.BytesIO()
    for name, data in ((b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")):
        PngImagePlugin.putchunk(file, name, data)
    return b"\x89PNG\r\n\x1a\n" + file.getvalue()


def deep_colour_tiff(pixels, order, deflate):
    data = pixels.astype(order + "u2").tobytes()
    data = zlib.compress(data) if deflate else data
    tags = {256: pixels.shape[1], 257: len(pixels), 258: 16, 259: 8 if deflate else 1, 262: 2}
    tags |= {273: 110, 277: 3, 279: len(data)}
    listed = b"".join(struct.pack(order + "HHIHxx", tag, 3, 1, v) for tag, v in tags.items())
    start = (b"II" if order == "<" else b"MM") + struct.pack(order + "HIH", 42, 8, len(tags))
    return start + listed + bytes(4) + data


@pytest.mark.parametrize(
    "write",
    [deep_colour_png]
    + [partial(deep_colour_tiff, order=o, deflate=d) for o in "<>" for d in (False, True)],
)
def test_deep_colour_keeps_its_low_bits(write):
    colour = np.dstack(FRAMES)
    np.testing.assert_allclose(reading.load(write(colour * np.uint16(4))).pixels, colour, atol=1)


@both_ways
@pytest.mark.parametrize(
    ("kind", "options"),
    [("PNG", {}), ("GIF", {}), ("WEBP", {}), ("TIFF", {}), ("TIFF", {"big_tiff": True})],
)
def test_every_frame_is_read(read, kind, options):
    found = [np.atleast_3d(one.pixels)[..., 0] for one in read(animation(kind, **options))]
    np.testing.assert_array_equal(found, FRAMES)


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP"])
def test_an_animation_is_not_taken_for_its_first_frame(kind):
    with pytest.raises(fpcore.InputError, match="holds 3 images"):
        fpcore.detect(animation(kind))


@pytest.mark.parametrize("kind", ["PNG", "GIF", "TIFF"])
def test_frames_before_a_cut_are_read_and_the_cut_is_named(kind):
    content = animation(kind)
    first, *rest = fpcore.read(content[: len(content) // 2])
    np.testing.assert_array_equal(np.atleast_3d(first.pixels)[..., 0], PIXELS)
    assert rest[0].error.startswith(("frame 2: ", "page 2: "))
    assert all(one.error for one in rest)


def test_a_thumbnail_is_no_page():
    content = pages((PIXELS[:4, :4], {"tiffinfo": {Tag.NewSubfileType: 1}}), (PIXELS, {}))
    np.testing.assert_array_equal(reading.load(content).pixels, PIXELS)


def test_each_page_is_parsed_once_as_a_file_of_its_own(monkeypatch):
    class Counted(TiffImagePlugin.TiffImageFile):
        def load(self):
            counts.append(self.n_frames)
            return super().load()

    content, counts = animation("TIFF", compression="tiff_lzw"), []
    monkeypatch.setattr(tiff.TiffImagePlugin, "TiffImageFile", Counted)
    assert len(fpcore.read(content)) == 3
    assert set(counts) == {1}


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "TIFF"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_FILE_PIXELS", 2000), ("MAX_IMAGES", 3)])
def test_a_file_over_a_limit_is_refused_before_any_decoding(kind, limit, value, monkeypatch):
    monkeypatch.setattr(scan, limit, value)
    monkeypatch.delattr(pillow, "snapshot")
    with pytest.raises(fpcore.InputError, match="over the limit"):
        fpcore.read(animation(kind))


def test_the_limit_on_a_file_is_500_megapixels():
    content = pages(*[(np.zeros((7, 7), np.uint8), {})] * 8)
    for tag in ("0001", "0101"):
        side = bytes.fromhex(f"{tag} 0400 01000000")
        content = content.replace(side + b"\7\0", side + (8000).to_bytes(2, "little"))
    with pytest.raises(fpcore.InputError, match=r"8 images come to 512 megapixels.*limit of 500"):
        fpcore.read(content)


def test_a_lenient_host_stays_lenient_on_its_other_threads(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    half, loaded = encoded(PIXELS, "PNG")[:500], []
    with pillow.decoding("PNG"):
        other = threading.Thread(target=lambda: loaded.append(Image.open(io.BytesIO(half)).load()))
        other.start()
        other.join()
    assert len(loaded) == 1
    with pytest.raises(fpcore.InputError, match="truncated"):
        fpcore.detect(Image.open(io.BytesIO(half)))
