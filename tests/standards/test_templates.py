"""Each template is compared with one that was built with the area in it from the start."""

import contextlib
import struct
from dataclasses import replace

import pytest

import fpcore
from fpcore import Box, Point, Print, Reference, Result
from fpcore.standards import add_to_template
from mutations import mutations
from records import TEMPLATES, template

POINTS = (
    Point("core", 328, 319, 0.9, "upper", angle=242),
    Point("delta", 432, 445, 0.9, "right", arms=(95, 221, 335)),
)
ONE = Print(POINTS, None, Reference(0, 0, 270), 1, Box(0, 0, 800, 768), (), (0.2,) * 5)
RESULT = Result(POINTS, (ONE, replace(ONE, points=())), 800, 768, 500, "argument", "test")
ISO = bytes.fromhex("0002 0012 01 4148 013f ac 01 41b0 01bd 44 9d ee")
INCITS = bytes.fromhex("0002 0012 41 0148 013f 79 41 01b0 01bd 30 6f a8")
EMPTY = bytes.fromhex("0002 0006 00 00")
RIDGE_COUNTS, VENDORS = bytes.fromhex("0001 0008 00 01 02 05"), bytes.fromhex("0221 0005 ff")
every_form = pytest.mark.parametrize("form", TEMPLATES)


def area(form):
    return ISO if "ISO" in form else INCITS


@every_form
@pytest.mark.parametrize(
    ("present", "before", "after"),
    [
        (b"", b"", b""),
        (RIDGE_COUNTS + VENDORS, RIDGE_COUNTS + VENDORS, b""),
        (RIDGE_COUNTS + EMPTY + VENDORS + EMPTY, RIDGE_COUNTS, VENDORS),
    ],
    ids=["bare", "added", "replaced"],
)
def test_only_the_area_and_the_lengths_change(form, present, before, after):
    found = add_to_template(template(form, [EMPTY, present, VENDORS]), RESULT, view=1)
    assert found == template(form, [EMPTY, before + area(form) + after, VENDORS])
    assert add_to_template(found, RESULT, view=1) == found


@every_form
def test_another_print_may_shorten_the_template_and_padding_stays(form):
    padded = bytearray(template(form, [area(form)]) + bytes(9))
    assert add_to_template(padded, RESULT, RESULT.prints[1]) == template(form, [EMPTY]) + bytes(9)


def test_minutiae_of_five_bytes():
    found = add_to_template(template("ISO 2011", [b""], minutia=5), RESULT)
    assert found == template("ISO 2011", [ISO], minutia=5)


def test_an_iso_2005_template_keeps_its_own_way_of_counting():
    vendors, exclusive = bytes.fromhex("0221 0001 ff"), ISO[:3] + b"\x0e" + ISO[4:]
    found = add_to_template(template("ISO 2005", [b"", vendors]), RESULT)
    assert found == template("ISO 2005", [exclusive, vendors])
    found = add_to_template(template("ISO 2005", [b""]), RESULT, inclusive_length=False)
    assert found == template("ISO 2005", [exclusive])


def test_an_incits_2004_template_grows_into_the_long_form():
    large = struct.pack(">HH", 0x0221, 65480) + bytes(65476)
    found = add_to_template(template("INCITS 2004", [large]), RESULT)
    assert found == template("INCITS 2004 long", [large + INCITS])


@pytest.mark.parametrize(
    ("content", "view", "message"),
    [
        *((template(form, [b""], (768, 800)), 0, "768 x 800") for form in TEMPLATES),
        *((template(form, [VENDORS])[:-1], 0, "truncated") for form in TEMPLATES),
        (template("ISO 2005", [b""]), 1, "view is 1; pass 0 to 0"),
        (template("ISO 2005", [b""]), -1, "view is -1"),
        (template("ISO 2005", [b"\0\1\0\x09junk"]), 0, "extended data of view 0"),
        (template("ISO 2005", [b"\2\1\xff\xff" + bytes(65531)]), 0, "no room"),
        (b"FIR\x00010\0", 0, "not a template"),
        ("template.dat", 0, "pass its bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_done_is_refused(content, view, message):
    with pytest.raises(fpcore.InputError, match=message):
        add_to_template(content, RESULT, view=view)


@every_form
def test_a_mutated_template_is_refused_or_comes_back_sound(form):
    written = 0
    for content in mutations(template(form, [RIDGE_COUNTS + EMPTY, VENDORS]), 1000):
        found = None
        with contextlib.suppress(fpcore.InputError):
            found = add_to_template(content, RESULT)
        if found:
            written += 1
            assert add_to_template(found, RESULT) == found
            assert ISO[4:] in found or INCITS[4:] in found
    assert 100 < written < 900


@pytest.mark.parametrize("pattern", ["*-sample.dat", "*.raw"])
def test_other_implementations_samples(data, pattern):
    paths = list(data.glob(f"formats/templates/{pattern}"))
    assert paths
    for path in paths:
        content, result = path.read_bytes(), replace(RESULT, width=512, height=512)
        found = add_to_template(content, result, view=1)
        assert len(found) == len(content) + len(ISO)
        assert found.endswith((INCITS if "ansi" in path.name else ISO)[4:])
        assert add_to_template(found, result, view=1) == found
