"""Baselines. Each skips where its package is missing."""

import numpy as np
import pytest


def test_scikit_image_glcm(benchmark, rolled):
    feature = pytest.importorskip("skimage.feature")

    def texture(top, left):
        block = rolled[top : top + 32, left : left + 32] // 16
        matrix = feature.graycomatrix(block, [1], [0, np.pi / 2], 16, symmetric=True, normed=True)
        return [feature.graycoprops(matrix, name).mean() for name in ("homogeneity", "energy")]

    assert benchmark(lambda: [texture(32 * y, 32 * x) for y, x in np.ndindex(16, 16)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("mask", "flow"), [("Gmfs", "Gbfoe"), ("Sufs", "Snfoe"), ("Sufs", None)])
def test_pyfing(benchmark, image, mask, flow):
    if not 100_000 < image.size < 1_000_000:
        pytest.skip("timed on single prints only")
    pyfing, torch, cv2 = map(pytest.importorskip, ("pyfing", "torch", "cv2"))
    cv2.setNumThreads(1)
    segmenter, estimator = getattr(pyfing, mask)(), flow and getattr(pyfing, flow)()

    def run():
        area = segmenter.run(image)
        return estimator.run(image, area) if estimator else area

    with torch.no_grad():
        assert len(benchmark(run))
