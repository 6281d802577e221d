import numpy as np
import onnx.parser
import onnxruntime
import pytest
import references

from fpcore import kernels

seeds = pytest.mark.parametrize("seed", range(20))


@seeds
def test_normalise_matches_numpy(seed):
    rng = np.random.default_rng(seed)
    grey = rng.integers(0, rng.integers(1, 257), rng.integers(1, 90, 2), np.uint8)
    multiple = int(rng.integers(1, 33))
    expected = np.pad(references.normalise(grey), [(0, -n % multiple) for n in grey.shape])
    np.testing.assert_allclose(kernels.normalise(grey, multiple), expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (64, 64)])
def test_normalise_survives_the_harshest_contrast(shape):
    grey = (np.indices(shape).sum(axis=0) % 2 * 255).astype(np.uint8)
    np.testing.assert_allclose(kernels.normalise(grey), references.normalise(grey), atol=1e-5)


@seeds
def test_decode_grid_matches_numpy(seed):
    rng = np.random.default_rng(seed)
    grid = rng.random((3, *rng.integers(0, 20, 2)), np.float32)
    threshold, stride = rng.random(), int(rng.integers(1, 9))
    expected = references.decode_grid(grid, threshold, stride)
    np.testing.assert_allclose(kernels.decode_grid(grid, threshold, stride), expected, atol=1e-4)


@seeds
def test_nms_matches_numpy_with_ties(seed):
    rng = np.random.default_rng(seed)
    proposals = rng.integers(0, 40, (seed * 15, 3)).astype(np.float32)
    radius, limit = int(rng.integers(0, 9)), int(rng.integers(0, 120))
    assert kernels.nms(proposals, radius, limit).tolist() == references.nms(
        proposals, radius, limit
    )


@seeds
def test_ridge_periods_finds_the_period_of_noisy_stripes(seed):
    rng = np.random.default_rng(seed)
    period, along = 4 * 8 ** rng.random(), rng.uniform(-np.pi, np.pi)
    y, x = np.indices((200, 200))
    wave = np.sin(2 * np.pi * (y * np.cos(along) - x * np.sin(along)) / period)
    grey = (128 + 40 * wave + rng.uniform(-60, 60, wave.shape)).astype(np.uint8)
    probes = np.array([[100, 100, along], [-3e38, 3e38, along]], np.float32)
    on_stripes, far_away = kernels.ridge_periods(grey, probes)
    assert on_stripes[0] == pytest.approx(period, rel=0.07)
    assert on_stripes[1] > 0.05 > far_away[1]


def random_regions(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=rng.integers(1, 24, 3)).astype(np.float32)
    corners = rng.uniform(-40, 90, (6, 2))
    boxes = np.hstack([corners, corners + rng.uniform(5, 60, (6, 2))]).astype(np.float32)
    return (
        features,
        boxes,
        int(rng.integers(1, 13)),
        float(rng.choice([0.25, 0.5])),
        int(rng.integers(1, 4)),
    )


@seeds
def test_roi_align_matches_numpy(seed):
    features, boxes, *settings = random_regions(seed)
    expected = [references.roi_align(features, box, *settings) for box in boxes.astype(float)]
    np.testing.assert_allclose(kernels.roi_align(features, boxes, *settings), expected, atol=1e-4)


@seeds
def test_roi_align_matches_onnx_runtime(seed):
    features, boxes, bins, scale, samples = random_regions(seed)
    graph = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 16]>
        g (float[1, c, h, w] x, float[n, 4] boxes, int64[n] batch) => (float[n, c, b, b] y) {{
          y = RoiAlign<output_height = {bins}, output_width = {bins}, sampling_ratio = {samples},
                       spatial_scale = {scale}>(x, boxes, batch)
        }}""")
    inputs = {"x": features[None], "boxes": boxes, "batch": np.zeros(len(boxes), np.int64)}
    (expected,) = onnxruntime.InferenceSession(graph.SerializeToString()).run(["y"], inputs)
    np.testing.assert_allclose(
        kernels.roi_align(features, boxes, bins, scale, samples), expected, atol=1e-4
    )


def test_roi_align_reads_zero_far_off_the_map():
    boxes = np.array([[-3e38, -3e38, 3e38, 3e38], [1e9, 1e9, 2e9, 2e9]], np.float32)
    assert not kernels.roi_align(np.ones((2, 5, 5), np.float32), boxes, scale=100).any()
