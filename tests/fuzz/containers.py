"""The target for the readers and writers of whole files. Run as a script, Atheris drives it."""

import contextlib
import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import fpcore
import records
from helpers import as_wsq, encoded, tagged_record, transaction

SIZE = (24, 16)


@cache
def result():
    return fpcore.detect(Path(fpcore.__file__).parent / "samples/loop.png")


def seeds():
    """Small sound files by name, of every container and of every coding inside one."""
    pixels = np.random.default_rng(0).integers(0, 256, SIZE[::-1], np.uint8)
    raw, wsq = pixels.tobytes(), as_wsq(pixels)
    pages = {"save_all": True, "append_images": [Image.fromarray(255 - pixels)]}
    files = {kind: encoded(pixels, kind) for kind in ("PNG", "JPEG", "JPEG2000", "BMP", "PPM")}
    files |= {f"{kind} pages": encoded(pixels, kind, **pages) for kind in ("TIFF", "GIF", "PNG")}
    files["WebP"] = encoded(pixels, "WEBP")
    files["BigTIFF"] = encoded(pixels, "TIFF", big_tiff=True, dpi=(500, 500))

    codings = [(0, 8, raw), (0, 16, raw * 2), (1, 4, raw[::2]), (2, 8, wsq), (3, 8, files["JPEG"])]
    for form in records.IMAGE_RECORDS:
        for code, bits, data in codings:
            record = records.image_record(form, [(2, data), (7, data)], SIZE, bits, code)
            files[f"FIR {form} {code} {bits}"] = record
    for form in records.TEMPLATES:
        areas = bytes.fromhex("0001 0008 00 01 02 05  0002 0006 00 00")
        files[f"FMR {form}"] = records.template(
            form, [areas, b""], (result().width, result().height)
        )

    contents = {
        "binary": [records.binary_image(raw, SIZE, kind, idc=kind) for kind in (3, 4, 7)],
        "bilevel": [records.binary_image(raw[::8], SIZE, kind, idc=kind) for kind in (5, 6)],
        "WSQ": [records.binary_image(wsq, SIZE, compression=1)],
        "tagged": [records.tagged_image(raw, SIZE, kind, idc=kind) for kind in (13, 14, 15)],
        "PNG": [records.tagged_image(files["PNG"], SIZE, position=13, f11="PNG")],
    }
    for name, images in contents.items():
        text = (2, tagged_record(2, [(2, "00"), (18, "NAME")]))
        files[f"ANSI-NIST {name}"] = transaction([text, *images], [(11, "19.69"), (12, "19.69")])
    return files


def exercise(content):
    """Raises unless each call that could take `content` succeeds or gives InputError."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        with contextlib.suppress(fpcore.InputError):
            for scan in fpcore.read(content):
                assert scan.error or (scan.pixels.dtype == np.uint8 and scan.pixels.size)
        for write in (_add_to_template, _add_to_transaction):
            try:
                written = write(content)
            except fpcore.InputError:
                continue
            assert write(written) == written


def _add_to_template(content):
    return fpcore.standards.add_to_template(content, result())


def _add_to_transaction(content):
    return fpcore.standards.add_to_transaction(content, on_error=lambda error: None)


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["fpcore.reading", "fpcore.standards"]):
        import fpcore.reading.scan
        import fpcore.standards

    fpcore.reading.scan.MAX_PIXELS = 1 << 18  # keeps each try quick
    for name, seed in seeds().items():
        Path(sys.argv[1], name).write_bytes(seed)
    atheris.Setup(sys.argv, atheris.instrument_func(exercise))
    atheris.Fuzz()
