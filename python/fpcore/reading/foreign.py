"""Says what a file is, where it is nothing that can be read."""

from __future__ import annotations

import re

# How much of a file's start `describe` wants.
SAMPLE_BYTES = 1 << 16
_CONVERT = "convert it to PNG or TIFF"
_FROM_IMAGE = "pass the image that it was made from"
_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_KNOWN = (
    (rb"FMR\0", "a minutiae template (ISO/IEC 19794-2 or INCITS 378)", _FROM_IMAGE),
    (rb"FS[KP]\0", "a finger pattern template (ISO/IEC 19794-3 or -8)", _FROM_IMAGE),
    (rb"FAC\0", "a face image record (ISO/IEC 19794-5)", "pass a finger image"),
    (rb"IIR\0", "an iris image record (ISO/IEC 19794-6)", "pass a finger image"),
    (
        _TEXT_START + rb"<.*NISTBiometricInformationExchangePackage",
        "ANSI/NIST in the XML encoding",
        "export it in the traditional encoding",
    ),
    (_TEXT_START + rb"<[?!]?[A-Za-z-][ -~\s]{4}", "XML or HTML", "pass the image itself"),
    (_TEXT_START + rb'(?:\[\s*)?\{\s*"', "JSON", "pass the image itself"),
    (rb"%PDF-", "a PDF", "extract its images"),
    (rb"PK\x03\x04", "a ZIP archive or an office document", "unpack it"),
    (rb"\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|.{257}ustar", "an archive", "unpack it"),
    (rb"....ftyp(?:hei[cxms]|m[is]f1|avi[fs])", "a HEIF or AVIF image", _CONVERT),
    (rb"....ftyp|RIFF....AVI ", "a video", "extract its frames"),
    (rb"\0\0\0\x0cJXL ", "a JPEG XL image", _CONVERT),
    (rb"8BPS\0", "a Photoshop document", _CONVERT),
    (rb".{128}DICM", "a DICOM image", _CONVERT),
    (rb"288\0", "a NIST IHead image", _CONVERT),
    (rb"\x93NUMPY", "a NumPy file", "pass the array that numpy.load returns"),
    (rb"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
    (rb".{1,512}?FIR\x000[123]0\0", "a finger image record inside a wrapper", "unwrap it"),
    (
        rb"data:[\w/+.-]*;base64,|(?!(.)\1{63})[\w+/\r\n-]{64,}+[=\s]*\Z",
        "base64 text",
        "decode it, and pass the bytes",
    ),
    # Dim pixels may all be printable characters, but then none is a line break.
    (
        rb"(?=[^\n]*\n)[\t\n\r -~]+\Z|\xef\xbb\xbf[ -~]|\xff\xfe(?:[ -~]\0){8}",
        "text",
        "pass an image",
    ),
)
_SMALLEST_RAW = 32 * 32


def kind(content: bytes) -> str | None:
    known = _known(content)
    return known[0] if known else None


def _known(content: bytes) -> tuple[str, str] | None:
    sample = content[:SAMPLE_BYTES]
    return next((row[1:] for row in _KNOWN if re.match(row[0], sample, re.DOTALL)), None)


def describe(sample: bytes) -> str:
    if known := _known(sample):
        return f"the data is {known[0]}, which is not read as an image; {known[1]}"
    advice = "pass an image file"
    if len(sample) >= _SMALLEST_RAW:
        advice = "pass headerless pixels as a NumPy array, or with --raw"
    return (
        f"the data, which starts with {sample[:8]!r}, is not PNG, BMP, TIFF, JPEG, JPEG 2000, PGM, "
        f"GIF, WebP, WSQ, ANSI/NIST or a finger image record; {advice}"
    )
