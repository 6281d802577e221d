from dataclasses import replace
from types import SimpleNamespace

import nistitl
import numpy as np
import pytest

import fpcore
from fpcore import Box, Point, Print, Reference, Result, standards
from helpers import degrees_apart, tagged_record, transaction

CORE = Point("core", 328, 319, 0.9, "upper", angle=242)
DELTA = Point("delta", 432, 445, 0.9, "right", arms=(95, 221, 335))
WHOLE = Box(0, 0, 800, 768)


def result_of(*points, box=WHOLE, outline=(), dpi=500, dpi_y=0, chances=(0, 0, 1, 0, 0), **changes):
    one = Print(points, "left_loop", Reference(0, 0, 270), 1, box, outline, chances)
    return Result(points, (replace(one, **changes),), 800, 768, dpi, "argument", "test", dpi_y)


def items(result, tag):
    return standards.to_efs(result)[tag].split("\x1f")


def test_golden_vectors():
    result = result_of(CORE, DELTA)
    assert standards.to_iso(result) == bytes.fromhex(
        "0012 0002 0012 01 4148 013f ac 01 41b0 01bd 44 9d ee"
    )
    assert standards.to_incits(result) == bytes.fromhex(
        "0012 0002 0012 41 0148 013f 79 41 01b0 01bd 30 6f a8"
    )
    assert standards.to_iso(result, inclusive_length=False)[:6] == bytes.fromhex("0012 0002 000e")
    assert standards.to_efs(result) == {
        "9.300": "4064\x1f3901\x1f0\x1f0",
        "9.301": "0\x1f180",
        "9.307": "LS",
        "9.320": "1666\x1f1621\x1f242",
        "9.321": "2195\x1f2261\x1f95\x1f221\x1f335\x1fR",
    }


def test_none_found():
    empty = fpcore.detect(np.zeros((768, 800)))
    assert (
        standards.to_iso(empty)
        == standards.to_incits(empty)
        == bytes.fromhex("0006 0002 0006 00 00")
    )
    assert standards.to_efs(empty) == {
        "9.300": "4064\x1f3901\x1f0\x1f0",
        "9.301": "0\x1f180",
        "9.307": "UC",
        "9.325": "Y",
        "9.326": "Y",
    }


def test_angles_are_rounded_and_then_wrapped():
    result = result_of(replace(CORE, angle=359.6))
    assert standards.to_iso(result)[-2] == standards.to_incits(result)[-2] == 0
    assert standards.to_efs(result)["9.320"].endswith("\x1f0")


def test_a_point_without_angles():
    result = result_of(DELTA, replace(DELTA, arms=None))
    assert standards.to_iso(result)[7:] == bytes.fromhex("02 41b0 01bd 44 9d ee 01b0 01bd")
    assert standards.to_incits(result)[7:] == bytes.fromhex("02 01b0 01bd 01b0 01bd")
    assert standards.to_efs(result)["9.321"].endswith("2261\x1f\x1f\x1f\x1fR")


def test_a_coordinate_that_does_not_fit_is_refused():
    with pytest.raises(fpcore.InputError, match="16384"):
        standards.to_iso(result_of(replace(CORE, x=16384)))


def test_efs_lengths_are_physical_and_relative_to_the_region():
    fields = standards.to_efs(
        result_of(CORE, box=Box(100, 200, 700, 700), dpi=1000, chances=(0, 0.3, 0.7, 0, 0))
    )
    assert fields["9.300"] == "1524\x1f1270\x1f254\x1f508"
    assert fields["9.320"] == "579\x1f302\x1f242"
    assert fields["9.307"] == "LS\x1eAU\x1fTA"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"rotation": -36.2, "rotation_margin": 11.2}, ["-36", "12"]),
        ({"rotation": -179.8, "rotation_margin": 400}, ["180", "180"]),
        ({"reference": Reference(0, 0, 10)}, ["100", "180"]),
    ],
)
def test_orientation_is_counter_clockwise_with_its_margin(changes, expected):
    assert items(result_of(CORE, **changes), "9.301") == expected


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_print_is_said_to_be_turned(loop, quarters):
    turn = int(items(fpcore.detect(np.rot90(loop, quarters)), "9.301")[0])
    assert degrees_apart(turn, 90 * quarters) <= 40


def test_a_radius_has_its_own_item_and_is_never_zero():
    result = result_of(replace(CORE, angle=None, radius=0.0), replace(DELTA, radius=10))
    assert items(result, "9.320") == ["1666", "1621", "", "1"]
    assert items(result, "9.321")[5:] == ["R", "51"]


def test_only_an_arch_has_a_centre_point_and_only_inside_the_image():
    arch = {"reference_source": "arch", "reference_radius": 20, "box": Box(100, 200, 700, 700)}
    assert items(result_of(**arch, centre=(300, 150)), "9.323") == ["0", "1016", "-254", "102"]
    for other in ({"centre": (300, -5)}, {"reference_source": "core"}, {"part": "other"}):
        assert "9.323" not in standards.to_efs(result_of(**arch | other))


def test_pixels_that_are_not_square_give_the_same_record():
    def taller(angle):
        return np.degrees(np.arctan2(2 * np.sin(np.radians(angle)), np.cos(np.radians(angle))))

    core = replace(CORE, y=638, angle=taller(242), radius=20)
    delta = replace(DELTA, y=890, arms=tuple(map(taller, DELTA.arms)))
    tall = result_of(core, delta, box=Box(0, 0, 800, 1536), dpi_y=1000, rotation=taller(120) - 90)
    square = result_of(replace(CORE, radius=10), DELTA, rotation=30)
    assert standards.to_efs(tall) == standards.to_efs(square)
    assert standards.to_iso(tall)[-3:] == standards.to_iso(square)[-3:]


def test_the_quality_map_covers_the_region_and_shows_only_its_print():
    quality = np.full((768, 800), 0.9, np.float32)
    quality[300:] = 0.1
    mask = np.indices(quality.shape)[1] >= 200
    triangle = ((100, 100), (699, 100), (100, 499))
    result = result_of(box=Box(100, 100, 700, 500), outline=triangle, dpi_y=1000)
    fields = standards.to_efs(replace(result, ridges=SimpleNamespace(mask=mask, quality=quality)))
    assert fields["9.300"].startswith("3048\x1f1016\x1f508\x1f254")
    assert fields["9.309"] == "41\x1fUNC"
    rows = fields["9.308"].split("\x1e")
    assert (len(rows), {len(row) for row in rows}) == (25, {75})
    assert rows[0] == "0" * 12 + "2" * 63
    assert "".join(row[12] for row in rows[:20]) == "2" * 12 + "1" * 8
    assert set(rows[15][35:]) == {"0"}


def test_efs_fields_of_each_print_read_back_with_nistitl(loop, whorl):
    result = fpcore.detect(np.hstack([loop, whorl]))
    assert standards.to_efs(result) == standards.to_efs(result, result.prints[0])
    for one in result.prints:
        fields = [(int(tag[2:]), text) for tag, text in standards.to_efs(result, one).items()]
        message = nistitl.Message()
        message.parse(transaction([(9, tagged_record(9, [(2, 0), (3, 1), (4, "U"), *fields]))]))
        *rectangle, polygon = message[1][300].value[0]
        width, height, left, top = map(int, rectangle)
        vertices = np.array([vertex.split(",") for vertex in polygon.split("-")], int)
        assert 3 <= len(vertices) <= 99
        assert (*vertices.min(axis=0), *vertices.max(axis=0)) == pytest.approx(
            (0, 0, width, height), abs=6
        )
        for point, (x, y, angle, *_) in zip(one.cores, message[1][320].value, strict=True):
            read = ((int(x) + left) / 5.08, (int(y) + top) / 5.08, int(angle))
            assert read == pytest.approx((point.x, point.y, point.angle), abs=0.51)
        assert len(message[1][321].value) == len(one.deltas)
