import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.training.labels import corpus
from fpcore.training.render.renderer import Renderer
from helpers import at_dpi


def vector(image, dpi=None):
    return fpcore.detect(image, dpi, vectors=True).prints[0].vector


def test_a_vector_is_a_read_only_unit_vector_that_comes_only_when_asked_for(loop, loop_result):
    result = fpcore.detect(loop, vectors=True)
    own = result.prints[0].vector
    assert (own.dtype, own.shape, own.flags.writeable) == (np.float32, (128,), False)
    assert np.linalg.norm(own) == pytest.approx(1, abs=1e-5)
    assert result.vector_version == fpcore.Detector().vector_version
    assert (loop_result.prints[0].vector, loop_result.vector_version) == (None, None)
    assert result.points == loop_result.points
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).prints[0].vector, own)
    np.testing.assert_allclose(json.loads(result.to_json())["prints"][0]["vector"], own, atol=1e-6)


def test_it_holds_at_any_rotation_and_resolution_and_on_part_of_the_print(loop, whorl):
    turned = Image.fromarray(loop).rotate(130, Image.Resampling.BICUBIC, True, fillcolor=244)
    views = [
        vector(turned),
        vector(at_dpi(loop, 1000), 1000),
        vector(loop[100:340]),
        vector(255 - loop),
    ]
    assert min(np.array(views) @ vector(loop)) > 0.75
    assert max(vector(other) @ vector(loop) for other in (whorl, loop[:, ::-1])) < 0.5


def test_an_inked_print_finds_its_live_mate_among_fingers_of_every_pattern():
    masters = [corpus.synthetic(number, 77) for number in range(12)]
    renderer = Renderer(masters, [], 77)
    pairs = [
        [renderer.whole(2 * i + n, m, medium) for n, medium in enumerate(("card", "live"))]
        for i, m in enumerate(masters)
    ]
    # The renderer sometimes leaves no ridge to be seen.
    shown = [pair for pair in pairs if all(np.mean(one.truth.area == 1) > 0.1 for one in pair)]
    inked, live = np.array([[vector(one.image, 500) for one in pair] for pair in shown]).swapaxes(
        0, 1
    )
    assert len(shown) >= 10
    assert np.mean((inked @ live.T).argmax(axis=1) == np.arange(len(shown))) > 0.9


@pytest.mark.parametrize("option", ["vectors", "ridges"])
def test_a_model_with_no_period_says_how_to_get_one(loop, option):
    old = fpcore.Detector(Path(__file__).parents[1] / "promises/0.1.0/model")
    with pytest.raises(fpcore.ModelError, match="--init"):
        old.detect(loop, **{option: True})
