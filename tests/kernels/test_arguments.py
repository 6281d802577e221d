import sys
import threading

import numpy as np
import pytest

from fpcore import InputError, kernels

GREY, PLANES = np.zeros((8, 8), np.uint8), np.zeros((3, 8, 8), np.float32)
ROWS, BOXES = np.zeros((2, 3), np.float32), np.zeros((2, 4), np.float32)


@pytest.mark.parametrize(
    ("kernel", "arguments", "message"),
    [
        (kernels.normalise, [GREY.astype(float)], "uint8, not float64"),
        (kernels.normalise, [[[1]]], "not list"),
        (kernels.normalise, [GREY[:0]], r"not \(0, 8\)"),
        (kernels.normalise, [GREY, 0], "multiple"),
        (kernels.decode_grid, [PLANES[:2], 0.5], r"\(3, rows, columns\)"),
        (kernels.decode_grid, [PLANES, float("nan")], "threshold"),
        (kernels.nms, [BOXES, 1], r"\(n, 3\)"),
        (kernels.nms, [ROWS + np.nan, 1], "NaN"),
        (kernels.nms, [ROWS, -1], "radius"),
        (kernels.roi_align, [PLANES[0], BOXES], "features"),
        (kernels.roi_align, [PLANES, BOXES + np.inf], "infinity"),
        (kernels.roi_align, [PLANES, BOXES, 0], "bins"),
        (kernels.label_regions, [GREY], "bool"),
        (kernels.outlines, [GREY.astype(np.int32), -1], "count"),
        (kernels.region_sums, [GREY.astype(np.int32), PLANES[0, 1:], 1], "shape of labels"),
        (kernels.marked_extent, [GREY, 0], "least"),
        (kernels.sharpest_bend, [PLANES + np.nan], "NaN"),
        (kernels.block_features, [np.zeros((8, 8, 4), np.uint8)], "height, width, 3"),
        (kernels.block_features, [GREY, 3], "block"),
        (kernels.block_features, [GREY, 4, 0], "step"),
        (kernels.block_features, [GREY, 4, 4, ["beauty"]], "no feature 'beauty'"),
    ],
)
def test_bad_arguments_are_named(kernel, arguments, message):
    with pytest.raises(InputError, match=message):
        kernel(*arguments)


def test_memory_layout_does_not_matter():
    view = np.random.default_rng(0).integers(0, 256, (60, 50), np.uint8).T[::-1, ::2]
    np.testing.assert_array_equal(kernels.normalise(view), kernels.normalise(view.copy()))
    unaligned = np.frombuffer(b"\0" + ROWS.tobytes(), np.float32, offset=1).reshape(ROWS.shape)
    assert kernels.nms(unaligned, 1).tolist() == [0]


@pytest.mark.parametrize(
    ("kernel", "arguments"),
    [
        (kernels.normalise, [np.zeros((400, 400), np.uint8)]),
        (kernels.decode_grid, [np.ones((3, 200, 200), np.float32), 0.5]),
        (kernels.nms, [np.zeros((20_000, 3), np.float32), 1]),
        (kernels.roi_align, [PLANES, np.zeros((500, 4), np.float32)]),
        (kernels.label_regions, [np.ones((400, 400), bool)]),
        (kernels.block_features, [np.zeros((200, 200), np.uint8)]),
    ],
)
def test_other_threads_run_while_a_kernel_works(kernel, arguments):
    """With no switching by the clock, the other thread can only run if the kernel lets it."""
    go, ran, interval = threading.Event(), [], sys.getswitchinterval()
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    other.start()
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(5000):
            kernel(*arguments)
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()
