"""Whole ANSI/NIST-ITL transactions, with a Type-9 record added for each finger."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from fpcore import __version__
from fpcore.detector import Detector
from fpcore.errors import InputError, naming
from fpcore.reading import an2k, foreign, transaction
from fpcore.reading.scan import Scan, check_total
from fpcore.reading.transaction import END, FIELD, ITEM, REPEAT, Fields, Record
from fpcore.standards import efs, fingers
from fpcore.standards.values import content_of

_FEATURES, _CONTENT_LIST, _FINGER, _COMMENT = 9, 3, 302, 351
_UNKNOWN_IMPRESSION = 29
# Opens the comment of each record, by which a reader tells it from an examiner's.
_MARK = "Automatic markup by fpcore"


class Annotated(NamedTuple):
    """`added` counts the new records, and `errors` has one for each image that got none."""

    content: bytes
    added: int
    errors: list[InputError]


def add_to_transaction(
    transaction: bytes,
    detector: Detector | None = None,
    *,
    segments: bool = True,
    on_error: Callable[[InputError], object] | None = None,
) -> bytes:
    """The transaction with a Type-9 EFS record for each finger that has none of fpcore's yet.

    With `segments`, a Type-14 slap that does not say where its fingers are gains that field.
    An image that cannot be described raises its error, or hands it to `on_error` and is left out.
    """
    annotated = annotate(content_of(transaction, "transaction"), detector, segments)
    for error in annotated.errors:
        if on_error is None:
            raise error
        on_error(error)
    return annotated.content


def annotate(content: bytes, detector: Detector | None, segments: bool) -> Annotated:
    records = _whole_records(content)
    images = [image for image in an2k.images(records) if fingers.shows_fingers(image)]
    check_total([image.entry for image in images])
    done = {_idc(record) for record in records if _is_ours(record)}
    added: list[tuple[int, bytes]] = []
    errors: list[InputError] = []
    contents = {record.start: record.content for record in records[1:]}
    for image in images:
        idc = image.entry.claims["idc"]
        if idc in done:
            continue
        try:
            scan = image.entry()
            with naming(image.entry.name):
                found = fingers.find(image, scan, detector)
                added += [(idc, record) for record in _features(scan, found)]
        except InputError as error:
            errors.append(error)
            continue
        if segments and found.segments:
            contents[image.record.start] = _with_segments(image.record, found.segments)
    if not added:
        return Annotated(content, 0, errors)
    parts = [_listing(records[0], len(records) - 1, [idc for idc, _ in added])]
    parts += contents.values()
    parts += [record for _, record in added]
    return Annotated(b"".join([*parts, content[records[-1].end :]]), len(added), errors)


def _whole_records(content: bytes) -> list[Record]:
    """Reading puts up with wrong lengths, but nothing may be added to such a file."""
    if not transaction.SIGNATURE.match(content):
        kind = foreign.kind(content) or f"something that starts with {content[:8]!r}"
        raise InputError(
            f"the data is {kind}; pass an ANSI/NIST transaction in the traditional encoding"
        )
    records = transaction.records(content)
    if not transaction.LENGTH.match(content):
        raise InputError(transaction.damaged("its first record has no length"))
    for number, (before, record) in enumerate(pairwise(records), 2):
        closed = record.kind in transaction.BINARY_TYPES or record.content.endswith(END)
        if not (record.content and closed and record.start == before.end):
            raise InputError(transaction.damaged(f"record {number} is not where its length says"))
    return records


def _idc(record: Record) -> int | None:
    return Fields(record.content).code(2)


def _is_ours(record: Record) -> bool:
    return record.kind == _FEATURES and _MARK.encode() in Fields(record.content).text(_COMMENT)


def _features(scan: Scan, found: fingers.Fingers) -> Iterator[bytes]:
    impression = _UNKNOWN_IMPRESSION if scan.impression is None else scan.impression
    model = ascii(found.result.model)[1:-1][:60]
    common = {2: f"{scan.idc:02d}", 3: str(impression), 4: "U"}
    common[_COMMENT] = f"{_MARK} {__version__}, model {model}"
    for position, one in found.prints:
        fields = {int(tag[2:]): text for tag, text in efs.to_efs(found.result, one).items()}
        yield _record(common | fields | {_FINGER: str(position)})


def _with_segments(slap: Record, segments: Sequence[fingers.Segment]) -> bytes:
    """The new field goes in its place by number."""
    starts = Fields(slap.content).starts
    at = min(start for number, start in starts.items() if number > fingers.SEGMENTS)
    rows = REPEAT.join(ITEM.join(b"%d" % item for item in segment) for segment in segments)
    field = b"%b%d.%03d:%b" % (FIELD, slap.kind, fingers.SEGMENTS, rows)
    return _with_length(slap.content[:at] + field + slap.content[at:])


def _record(fields: Mapping[int, str]) -> bytes:
    parts = (f"{_FEATURES}.{number:03d}:{fields[number]}".encode() for number in sorted(fields))
    return _with_length(FIELD.join([b"%d.001:0" % _FEATURES, *parts]) + END)


def _listing(header: Record, present: int, idcs: Sequence[int]) -> bytes:
    """The Type-1 record, with the new records counted and listed."""
    span = Fields(header.content).spans[_CONTENT_LIST]
    first, *others = header.content[span].rstrip(REPEAT + b" \t\r\n").split(REPEAT)
    category, _, total = first.partition(ITEM)
    rows = [category + ITEM + b"%0*d" % (len(total), present + len(idcs)), *others]
    rows += [b"%d%b%02d" % (_FEATURES, ITEM, idc) for idc in idcs]
    return _with_length(
        header.content[: span.start] + REPEAT.join(rows) + header.content[span.stop :]
    )


def _with_length(record: bytes) -> bytes:
    """The length counts its own digits, of which it keeps at least as many as it had."""
    tag = transaction.LENGTH.match(record)
    assert tag is not None
    rest = len(record) - len(tag[2])
    digits = next(n for n in count(len(tag[2])) if len(str(rest + n)) <= n)
    return record[: tag.start(2)] + b"%0*d" % (digits, rest + digits) + record[tag.end(2) :]
