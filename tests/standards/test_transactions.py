"""Transactions are read back by nistitl, which shares no code with the writer."""

import contextlib
import re
from dataclasses import replace
from pathlib import Path

import nistitl
import numpy as np
import pytest

import fpcore
from fpcore.standards import add_to_transaction, to_efs
from helpers import at_dpi, tagged_record, transaction
from mutations import mutations
from records import binary_image, tagged_image

BLANK = np.full((40, 40), 255, np.uint8)
TEXT = (2, tagged_record(2, [(2, 0), (18, "Doe")]))


def image(pixels, make=tagged_image, **options):
    return make(pixels.tobytes(), pixels.shape[::-1], **options)


def features(content):
    """Each Type-9 record's text by field number."""
    message = nistitl.Message()
    message.parse(content)
    records = [record.NIST[:-1].decode() for record in message if record.type == 9]
    fields = ([field.split(":", 1) for field in record.split("\x1d")] for record in records)
    return [{int(tag[2:]): text for tag, text in record} for record in fields]


def fingers(*records):
    return [
        (int(one[2]), int(one[302])) for one in features(add_to_transaction(transaction(records)))
    ]


def test_each_finger_gets_a_whole_record_and_the_rest_stays(loop, whorl):
    records = [TEXT, image(loop, binary_image), image(whorl, idc=2)]
    header = [(4, "CAR"), (9, "control number")]
    original = transaction(records, header)
    annotated = add_to_transaction(original)
    first, second = features(annotated)
    assert [(r[2], r[3], r[4], r[302]) for r in (first, second)] == [
        ("1", "3", "U", "7"),
        ("2", "1", "U", "3"),
    ]
    for record, scan in zip((first, second), fpcore.read(annotated), strict=True):
        expected = {
            int(tag[2:]): text for tag, text in to_efs(fpcore.detect(scan, ridges=True)).items()
        }
        assert expected.items() <= record.items()
        assert {300, 301, 307, 308, 309, 320} <= record.keys()
        assert list(record) == sorted(record)
        assert record[351].startswith(f"Automatic markup by fpcore {fpcore.__version__}")
    listed = "1\x1f5\x1e2\x1f00\x1e4\x1f01\x1e14\x1f02\x1e9\x1f01\x1e9\x1f02"
    start = tagged_record(1, [(2, "0400"), (3, listed), *header])
    assert annotated.startswith(start + b"".join(content for _, content in records))


def test_an_examiners_record_stays_and_a_second_run_changes_nothing(loop):
    marked = (9, tagged_record(9, [(2, 1), (3, 1), (4, "U"), (300, "9\x1f9"), (302, 3)]))
    once = add_to_transaction(transaction([marked, image(loop)]))
    assert marked[1] in once
    assert [351 in record for record in features(once)] == [False, True]
    assert add_to_transaction(once) == once


@pytest.mark.parametrize(
    ("options", "position"),
    [
        ({"position": 12}, 6),
        ({"position": 0}, 0),
        ({"position": None}, 0),
        ({"position": "2\x1e3", "kind": 13}, 0),
        ({"position": 19, "kind": 13, "f14": "7\x1fTIP"}, 7),
    ],
)
def test_a_record_names_a_finger_only_where_the_image_does(options, position):
    assert fingers(image(BLANK, **options)) == [(1, position)]


def test_a_latent_of_unknown_fingers_gets_a_record_for_each(loop, whorl):
    both = np.hstack([loop, whorl])
    assert fingers(image(both, kind=13, position=0), image(both, idc=2)) == [(1, 0), (1, 0), (2, 3)]


def segments(content):
    rows = re.search(rb"\x1d14\.021:(.*?)\x1d", content)[1].split(b"\x1e")
    return [[int(item) for item in row.split(b"\x1f")] for row in rows]


def boxes_of(slap):
    return segments(add_to_transaction(transaction([image(slap, position=13)])))


def test_a_slap_gets_a_record_and_a_box_for_each_finger(slap):
    options = {"position": 13, "f20": "comment", "f22": "2\x1f1"}
    annotated = add_to_transaction(transaction([image(slap, **options)]))
    assert [record[302] for record in features(annotated)] == ["2", "3", "4", "5"]
    assert all(308 in record for record in features(annotated))
    boxes = segments(annotated)
    for box, finger in zip(boxes, fpcore.slap(slap, hand="right").fingers, strict=True):
        (position, left, right, top, bottom), (x, y, _) = box, finger.print.reference
        assert position == finger.position
        assert 0 <= left < x < right <= slap.shape[1]
        assert 0 <= top < y < bottom <= slap.shape[0]
    text = "\x1e".join("\x1f".join(map(str, box)) for box in boxes)
    assert image(slap, **options, f21=text)[1] in annotated
    assert add_to_transaction(annotated) == annotated


def test_a_slaps_record_stays_as_it_was_on_request_or_in_type_4(slap):
    for record, wanted in (
        (image(slap, position=13), False),
        (image(slap, binary_image, positions=[13]), True),
    ):
        annotated = add_to_transaction(transaction([record]), segments=wanted)
        assert record[1] in annotated
        assert len(features(annotated)) == 4


@pytest.mark.parametrize("field", ["f21", "f25"])
def test_a_slaps_own_boxes_stay_and_number_its_fingers(slap, field):
    _, left, right, top, bottom = boxes_of(slap)[1]
    box = [left, right, top, bottom] if field == "f21" else [3, left, top, right, top, left, bottom]
    record = image(slap, position=13, **{field: "\x1f".join(map(str, [4, *box]))})
    annotated = add_to_transaction(transaction([record]))
    assert record[1] in annotated
    assert [one[302] for one in features(annotated)] == ["0", "4", "0", "0"]


def test_an_amputated_finger_is_given_no_print(slap):
    _, left, right, top, _ = boxes_of(slap)[3]
    three = slap.copy()
    three[top:, left + (right - left) // 8 :] = slap[0, 0]
    assert fingers(image(three, position=13, f18="5\x1fXX")) == [(1, 2), (1, 3), (1, 4)]


def test_the_fingers_of_a_slap_of_another_hand_are_not_numbered(slap, monkeypatch):
    contradicted = replace(fpcore.slap(slap), hand_conflict=True)
    monkeypatch.setattr(fpcore.Detector, "slap", lambda *_, **__: contradicted)
    annotated = add_to_transaction(transaction([image(slap, position=14)]))
    assert {record[302] for record in features(annotated)} == {"0"}
    assert b"14.021:" not in annotated


def test_a_model_that_gives_no_maps_still_gives_records(loop):
    old = fpcore.Detector(Path(__file__).parents[1] / "promises/0.1.0/model")
    content = transaction([image(loop), image(loop, idc=2, position=13)])
    records = features(add_to_transaction(content, old))
    assert {record[2] for record in records} == {"1", "2"}
    assert all(300 in record and 308 not in record for record in records)


def test_palms_get_none():
    palms = transaction([image(BLANK, kind=15, position=21), image(BLANK, kind=13, position=25)])
    assert add_to_transaction(palms) == palms


@pytest.mark.parametrize("stated", [1000, 300], ids=["right", "wrong"])
def test_lengths_lead_back_to_the_pixels_by_the_records_resolution(loop, loop_result, stated):
    content = transaction([image(at_dpi(loop, 1000), f9=stated, f10=stated)])
    (record,) = features(add_to_transaction(content))
    corner, core = record[300].split("\x1f")[2:4], record[320].split("\x1f")[:2]
    at = (np.array(corner, int) + np.array(core, int)) * stated / 2540 / 2
    assert at == pytest.approx((loop_result.cores[0].x, loop_result.cores[0].y), abs=8)


@pytest.mark.parametrize(
    ("bad", "message"),
    [({"f6": 41}, "cannot be 41 x 40"), ({"f8": 0}, "no resolution")],
)
def test_a_bad_image_raises_or_is_reported_and_left_out(bad, message):
    content, errors = transaction([image(BLANK, **bad), image(BLANK, idc=2)]), []
    with pytest.raises(fpcore.InputError, match=f"record 2 .*{message}"):
        add_to_transaction(content)
    assert [r[2] for r in features(add_to_transaction(content, on_error=errors.append))] == ["2"]
    assert len(errors) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (transaction([image(BLANK)] * 2)[:-1], "record 3 is not where"),
        (transaction([(2, TEXT[1].replace(b"Doe", b"Does")), image(BLANK)]), "record 2 is not"),
        (b"<itl:NISTBiometricInformationExchangePackage>", "XML encoding"),
        (b"\x89PNG", "pass an ANSI/NIST transaction"),
        ("card.eft", "pass its bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nothing_is_added_to_what_is_not_a_whole_transaction(content, message):
    with pytest.raises(fpcore.InputError, match=message):
        add_to_transaction(content, on_error=print)


@pytest.mark.parametrize("filler", range(40, 60))
def test_a_length_counts_its_own_digits(filler):
    rest = b"\x1d1.002:0500\x1d1.003:1\x1f1\x1e14\x1f01\x1d1.009:" + b"x" * filler + b"\x1c"
    length = len(rest) + 8 + (len(rest) + 8 > 99)
    annotated = add_to_transaction(b"1.001:%d" % length + rest + image(BLANK)[1] + b"padding")
    assert annotated.startswith(b"1.001:%d\x1d" % (annotated.index(b"\x1c") + 1))
    assert len(features(annotated.removesuffix(b"padding"))) == 1


def test_a_mutated_transaction_is_refused_or_keeps_its_images():
    tiny, written = BLANK[:4, :4], 0
    for content in mutations(
        transaction([TEXT, image(tiny, binary_image), image(tiny, idc=2)]), 500
    ):
        annotated = content
        with contextlib.suppress(fpcore.InputError):
            annotated = add_to_transaction(content)
        if annotated != content:
            written += 1
            assert repr(fpcore.read(annotated)) == repr(fpcore.read(content))
            assert add_to_transaction(annotated) == annotated
    assert 25 < written < 475


def test_nists_marked_core_and_ours_are_in_the_same_place(data):
    content = (data / "formats/an2k/type-9-4-iafis.an2").read_bytes()
    theirs, ours = features(add_to_transaction(content))
    corner, core = ours[300].split("\x1f")[2:4], ours[320].split("\x1f")[:2]
    at = np.array(corner, int) + np.array(core, int)
    assert at == pytest.approx((int(theirs[21][:4]), int(theirs[21][4:8])), abs=100)
