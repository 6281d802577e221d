"""Synthetic finger image records, minutiae templates and ANSI/NIST image records."""

import struct

from helpers import tagged_record

TEMPLATES = ("ISO 2005", "ISO 2011", "INCITS 2004", "INCITS 2004 long", "INCITS 2009")
IMAGE_RECORDS = ("ISO 2005", "ISO 2011", "INCITS 2004")


def binary_image(data, size, kind=4, idc=1, positions=(7,), native=0, compression=0):
    fingers = bytes(positions).ljust(6, b"\xff")
    header = struct.pack(">IBB6sBHHB", 18 + len(data), idc, 3, fingers, native, *size, compression)
    return kind, header + data


def tagged_image(data, size, kind=14, idc=1, position=3, **changes):
    """`f8=2` sets field 8, and `f8=None` leaves it out."""
    fields = {2: idc, 3: 1, 6: size[0], 7: size[1], 8: 1, 9: 500, 10: 500, 11: "NONE", 12: 8}
    fields |= {13: position} | {int(name[1:]): value for name, value in changes.items()}
    present = sorted(item for item in fields.items() if item[1] is not None)
    return kind, tagged_record(kind, present, data)


def image_record(form, images, size, bits=8, compression=0, unit=1, scale=(500, 500)):
    """Each of `images` is (position, data). The scanner's resolution is not the image's."""
    coding = struct.pack(">B4HBB", unit, 1000, 1000, *scale, bits, compression)
    blocks = b""
    for position, data in images:
        if form == "ISO 2011":
            qualities, certificates = b"\2" + bytes(10), b"\1abc"
            block = bytes(14) + qualities + certificates + bytes([position, 0]) + coding
            block += struct.pack(">BHHI", 1, *size, len(data)) + data + b"\0\3\0\x08note"
        else:
            block = struct.pack(">5BHHx", position, 1, 1, 80, 1, *size) + data
        blocks += struct.pack(">I", len(block) + 4) + block
    if form == "ISO 2011":
        return b"FIR\x00020\0" + struct.pack(">IHBB", 16 + len(blocks), len(images), 1, 1) + blocks
    rest = bytes(8 if "INCITS" in form else 4) + bytes([len(images)]) + coding + bytes(2) + blocks
    return b"FIR\x00010\0" + (14 + len(rest)).to_bytes(6) + rest


def template(form, extended, size=(800, 768), minutia=6):
    """A finger view of three minutiae for each item of `extended`, which is its areas."""
    image, views = struct.pack(">4H", *size, 197, 197), b""
    for areas in extended:
        view = b"\3" + b"\x41" * 3 * minutia + len(areas).to_bytes(2) + areas
        if form == "ISO 2011":
            middle = b"\1abcde\2abcdef\7\0" + image[4:] + b"\0" + image[:4] + bytes([minutia << 4])
            view = bytes(14) + middle + view
            views += (len(view) + 4).to_bytes(4) + view
        else:
            views += (b"\7\0\0\x5a\0\6\0\7" + image if "2009" in form else b"\7\0\x5a") + view
    count = len(extended)
    header, digits = {
        "ISO 2005": (b"\0\xb5" + image + bytes([count, 0]), 4),
        "ISO 2011": (bytes([0, count, 1]), 4),
        "INCITS 2004": (b"\0B\0\x11\0\xb5" + image + bytes([count, 0]), 2),
        "INCITS 2004 long": (b"\0B\0\x11\0\xb5" + image + bytes([count, 0]), 6),
        "INCITS 2009": (b"\0B\0\x11\0\0\xb5" + bytes([count, 0]), 4),
    }[form]
    signature = b"FMR\x00030\0" if form.endswith(("2009", "2011")) else b"FMR\0 20\0"
    return signature + (8 + digits + len(header + views)).to_bytes(digits) + header + views
