"""A plain WSQ encoder, to make files of every kind that the format allows."""

import heapq
import itertools
import math
import struct

import numpy as np

# The analysis filters, low-pass and high-pass, each from its centre outwards; and whether their
# lengths are even.
NINE_SEVEN = (
    [0.852698679, 0.377402856, -0.110624404, -0.023849465, 0.037828456],
    [0.788485616, -0.418092273, -0.040689418, 0.064538883],
    False,
)
_FOUR = [None] * 4
_SIXTEEN = [_FOUR] * 4
_TREE = [[[[_FOUR, None, None, None], *[_FOUR] * 3], _SIXTEEN, _SIXTEEN, None], *[_FOUR] * 3]
_SHIFT, _CENTRE = 128, 0.44
_LONGEST_CODE = 16


def spline_filters(order, dual_order):
    """Cohen, Daubechies and Feauveau's pair, of order + 2 * dual_order - 1 and order + 1 taps."""

    def power(taps, exponent):
        return np.polynomial.polynomial.polypow(taps, exponent, maxpower=None)

    terms = (order + dual_order) // 2
    rest = sum(
        np.pad(math.comb(terms - 1 + k, k) * power([-0.25, 0.5, -0.25], k), terms - 1 - k)
        for k in range(terms)
    )
    low, smooth = np.convolve(power([0.5, 0.5], dual_order), rest), power([0.5, 0.5], order)
    low, smooth = (math.sqrt(2) * taps[len(taps) // 2 :] for taps in (low, smooth))
    return low, smooth * (-1) ** np.arange(len(smooth)), order % 2 == 1


def _halves(image, filters, reversed_spectrum):
    """Split down the columns, in order of rising frequency."""
    *pair, even = filters
    halves = []
    for high, half in enumerate(map(np.asarray, pair)):
        taps = np.r_[half[::-1], (-half if high else half)] if even else np.r_[half[:0:-1], half]
        count, first = (len(image) + 1 - high) // 2, 1 if even else high
        if image.size == 0:
            halves.append(np.zeros((count, image.shape[1])))
            continue
        padded = np.pad(image, [(len(taps) // 2,) * 2, (0, 0)], "symmetric" if even else "reflect")
        halves.append(sum(tap * padded[first + i :: 2][:count] for i, tap in enumerate(taps)))
    return halves[::-1] if reversed_spectrum else halves


def _subbands(image, filters, tree=_TREE, place=(0, 0)):
    if tree is None:
        return [image]
    return [
        subband
        for row, half in enumerate(_halves(image, filters, place[0]))
        for column, part in enumerate(_halves(half.T, filters, place[1]))
        for subband in _subbands(part.T, filters, tree[2 * row + column], (row, column))
    ]


def _symbols(values):
    """Pairs of a symbol and the bits that follow its code."""

    def escape(number, for_8_bits, for_16_bits):
        return (for_8_bits, f"{number:08b}") if number < 256 else (for_16_bits, f"{number:016b}")

    symbols, places = [], np.flatnonzero(values)
    runs = np.diff(places, prepend=-1, append=len(values)) - 1
    for run, value in zip(runs.tolist(), [*values[places].tolist(), 0], strict=True):
        while run:
            part = min(run, 0xFFFF)
            symbols.append((part, "") if part <= 100 else escape(part, 105, 106))
            run -= part
        if not -73 <= value <= 74:
            symbols.append(escape(abs(value), 101 + (value < 0), 103 + (value < 0)))
        elif value:
            symbols.append((180 + value, ""))
    return symbols


def _huffman(symbols, all_ones):
    """A table's bytes, and each symbol's code. Symbol 256 stands for the unused code of ones."""
    found, counts = np.unique([1, 2, *symbols], return_counts=True)
    least = counts.sum() >> 10  # so that no code is too long
    heap = [(max(n, least), [s]) for n, s in zip(counts.tolist(), found.tolist(), strict=True)]
    heap = sorted(heap if all_ones else [*heap, (0, [256])])
    lengths = np.zeros(257, int)
    while len(heap) > 1:
        (a, first), (b, second) = heapq.heappop(heap), heapq.heappop(heap)
        lengths[first + second] += 1
        heapq.heappush(heap, (a + b, first + second))
    order, codes, code = sorted(found.tolist(), key=lengths.__getitem__), {}, 0
    for symbol in order:
        codes[symbol] = f"{code:0{_LONGEST_CODE}b}"[: lengths[symbol]]
        code += 1 << _LONGEST_CODE - int(lengths[symbol])
    by_length = np.bincount(lengths[order], minlength=_LONGEST_CODE + 1)[1:]
    return bytes([*by_length.tolist(), *order]), codes


def _coded(symbols, codes):
    bits = "".join([codes[symbol] + extra for symbol, extra in symbols])
    bits += "1" * (-len(bits) % 8)
    return int("0" + bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\x00")


def _decimal(value, size=2):
    places = max(p for p in range(20) if value * 10**p < 256**size - 1) if value else 0
    return bytes([places]) + round(value * 10**places).to_bytes(size)


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def frame(width, height):
    size = struct.pack(">BBHH", 0, 255, height, width)
    return segment(0xA2, size + _decimal(_SHIFT) + _decimal(1) + bytes(3))


def segments(
    pixels,
    step=1.0,
    filters=NINE_SEVEN,
    coded=range(60),
    blocks=(19, 52),
    comments=(),
    restart=None,
    all_ones=False,
):
    """Everything between the start and end markers, by name and in order.

    `step` is the width of a bin, `coded` the subbands to keep, and `blocks` those that open a new
    block. `restart` is the count of coefficients between restart markers.
    """
    low, high, even = filters
    taps = b"".join(bytes([int(tap < 0)]) + _decimal(abs(tap), 4) for tap in (*low, *high))
    bands, bins = [], b""
    for number, band in enumerate(_subbands(pixels - float(_SHIFT), filters)):
        width = step
        while abs(band).max(initial=0) > 0xFFFF * width:
            width *= 2
        values = (np.sign(band) * np.floor(abs(band) / width + 0.4)).astype(int).ravel()
        bands.append(values if number in coded else values[:0])
        bins += _decimal(width * (number in coded)) + _decimal(1.2 * width)

    parts = {f"comment {i}": segment(0xA8, text) for i, text in enumerate(comments)}
    parts["filters"] = segment(0xA4, bytes(2 * len(h) - (not even) for h in (low, high)) + taps)
    parts["quantisers"] = segment(0xA5, _decimal(_CENTRE) + bins)
    parts["frame"] = frame(*pixels.shape[::-1])
    if restart is not None:
        parts["restart"] = segment(0xA7, restart.to_bytes(2))

    for number, (first, last) in enumerate(itertools.pairwise([0, *blocks, 64])):
        values = np.concatenate(bands[first:last])
        cuts = range(restart, len(values), restart) if restart else []
        intervals = [_symbols(interval) for interval in np.split(values, cuts)]
        table, codes = _huffman([symbol for i in intervals for symbol, _ in i], all_ones)
        parts[f"table {number}"] = segment(0xA6, bytes([number % 8]) + table)
        parts[f"block {number}"] = segment(0xA3, bytes([number % 8])) + b"".join(
            bytes([0xFF, 0xB0 + (i - 1) % 8] if i else []) + _coded(interval, codes)
            for i, interval in enumerate(intervals)
        )
    return parts


def joined(parts):
    return b"".join([b"\xff\xa0", *parts, b"\xff\xa1"])


def encode(pixels, **options):
    return joined(segments(pixels, **options).values())
