import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import fpcore
from fpcore import InputError
from fpcore.cli import main
from fpcore.datasets.labels import read_folder
from fpcore.evaluation import masks
from fpcore.inference.model import SHIPPED, Model
from fpcore.pipeline import cascade
from fpcore.pipeline.cascade import Settings
from fpcore.training import validation
from fpcore.training.cascade import blocks, classifiers, comparison, export, sampling, selection
from fpcore.training.labels import composing


def labelled(ridge, **features):
    maps = {name: np.resize(v, (1, len(ridge))).astype(np.float32) for name, v in features.items()}
    return blocks.Blocks(maps, ridge, ~ridge)


def test_each_stage_sees_the_features_and_all_earlier_predictions():
    stages, features = [lambda table: table.sum(axis=1)] * 3, {"a": [[1]], "b": [[2]]}
    features = {name: np.array(values, np.float32) for name, values in features.items()}
    assert cascade.chain(stages, features, Settings(["a", "b"])).tolist() == [[12]]


@pytest.mark.parametrize("shape", [(1, 1), (3, 20), (25, 11)])
def test_means_are_over_the_blocks_within_reach(shape):
    maps = np.random.default_rng(0).random((*shape, 2), np.float32)
    for reach, means in enumerate(cascade.means_around(maps, range(9))):
        for y, x in np.ndindex(shape):
            near = maps[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
            assert means[y, x] == pytest.approx(near.mean(axis=(0, 1)), abs=1e-5)


@pytest.mark.parametrize("mark", [60, 200])
def test_a_block_is_likened_to_the_ridges_whose_tone_it_shares(mark):
    """The mark covers blocks 0 to 9, and the stage sees ridges on only some of them."""
    at = np.arange(20, dtype=np.float32)[None]
    features = {"seen": np.float32(at < 7), "light": np.where(at < 10, mark, 130 + 0 * at)}
    settings = Settings(["seen"], guides={"light": 8}, guide_reaches=[6])
    likeness = cascade.table_after([lambda table: table[:, 0]], features, settings)[:, -1]
    assert likeness[9] > 0.1 > -0.1 > likeness[10]


def test_a_sample_is_balanced_in_every_fold_and_leaves_out_blocks_in_doubt():
    at = np.arange(100)
    features = {"at": at[None].astype(np.float32)}
    empty, mixed = (blocks.Blocks(features, at < count, at >= 20) for count in (0, 10))
    sample = sampling.Sample([mixed, empty, empty] * 3, 1000, 0)
    seen = sample.table(Settings(["at"]))[:, 0]
    assert np.bincount(2 * sample.fold + sample.ridge).tolist() == [10] * 6
    assert seen[sample.ridge].max() < 10 < 20 <= seen[~sample.ridge].min()


def test_stages_learn_from_predictions_on_unseen_images():
    """The one feature names the image, and the label is arbitrary: only a leak could predict it."""
    rng = np.random.default_rng(0)
    images = [labelled(np.full(100, rng.random() < 0.5), name=number) for number in range(60)]
    sample = sampling.Sample(images, 6000, 0)
    fitted, table = classifiers.fit_chain(sample, Settings(["name"]), 0)
    assert np.mean((classifiers.chance(fitted[1], table[:, :2]) > 0.5) == sample.ridge) > 0.8
    assert np.mean((table[:, 2] > 0.5) == sample.ridge) < 0.7


def test_correlated_sets_are_maximal_and_may_overlap():
    a, b, c = np.random.default_rng(0).normal(size=(3, 2000))
    table = np.column_stack([a, -a, a + b, b, c, np.ones(2000)])
    assert sorted(selection.correlated_sets(table)) == [[0, 1, 2], [2, 3], [4], [5]]


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    """Latents that share no finger and no backdrop with the composed folder."""
    renderer, folder = (
        validation.renderer(validation.masters(12), []),
        tmp_path_factory.mktemp("new"),
    )
    return composing.write_pictures(renderer, folder, 36, "latent", validation.SEED)


def iou(images, find):
    greys = [np.asarray(Image.open(image.path)) for image in images]
    tallies = [
        masks.tally(image.mask(grey.shape), find(grey))
        for image, grey in zip(images, greys, strict=True)
    ]
    return 100 * np.mean([tally["IoU"] for tally in tallies])


def cascade_iou(images, folder):
    detector = fpcore.Detector(folder, "cpu")
    return iou(images, lambda grey: detector.segment(grey, 500, "cascade").mask)


@pytest.fixture(scope="module")
def refitted(composed_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("refitted")
    assert main(["train", str(composed_folder), "--method", "cascade", "--out", str(out)]) == 0
    return out


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_refitted_cascade_beats_nothing_and_everything_on_unseen_images(
    refitted, unseen, everywhere
):
    baseline = iou(unseen, lambda grey: np.full(grey.shape[:2], everywhere))
    assert cascade_iou(unseen, refitted) > baseline + 20


def test_a_refitted_cascade_overlaps_unseen_latents_by_half(refitted, unseen):
    assert cascade_iou(unseen, refitted) > 50


def test_the_shipped_cascade_overlaps_unseen_latents_by_half(unseen):
    assert cascade_iou(unseen, None) > 50


@pytest.mark.parametrize("sigma", [0, 1, 2, 3])
@pytest.mark.parametrize("levels", [0, 5, 40])
def test_the_shipped_cascade_finds_no_region_in_fine_or_smooth_noise(sigma, levels):
    waves = ndimage.gaussian_filter(np.random.default_rng(7).normal(size=(400, 500)), sigma)
    grey = np.uint8(np.clip(128 + levels * waves / waves.std(), 0, 255))
    assert fpcore.segment(grey, 500, "cascade").regions == ()


def test_a_cascade_of_selected_features_still_finds_a_print(
    composed_folder, synthetic_folder, loop, monkeypatch
):
    monkeypatch.setattr(export, "_MOST_ROWS", 3000)
    monkeypatch.setattr(selection, "_SETS_TRIED", 2)
    # Latents alone would not show it what a clean scan looks like.
    files = export.files(read_folder(composed_folder) + read_folder(synthetic_folder)[:4], True, 0)
    assert set(json.loads(files["cascade.json"])["features"]) < set(blocks.DEPLOYED.features)
    source = SimpleNamespace(checksums=files, read=files.get)
    probability, _ = cascade.Cascade(source).maps(loop)
    assert probability[loop[::4, ::4] < 100].mean() > 0.5 > 0.25 > probability[:5].mean()


def test_quality_falls_as_noise_hides_the_ridges(loop):
    shipped, noise = (
        cascade.Cascade(Model.open(SHIPPED)),
        np.random.default_rng(0).normal(size=loop.shape),
    )
    clear, noisy, lost = (
        shipped.maps(np.uint8(np.clip(128 + (loop - 128.0) * share + 30 * noise, 0, 255)))[1][
            loop[::4, ::4] < 100
        ].mean()
        for share in (0.6, 0.12, 0)
    )
    assert clear > noisy + 0.2 > lost + 0.3
    assert clear > 0.7 > 0.1 > lost


@pytest.mark.parametrize("options", [[], ["--paper-features"]])
def test_the_comparison_covers_every_setting_and_beats_the_baselines(
    cli, composed_folder, monkeypatch, options
):
    monkeypatch.setattr(comparison, "_MOST_ROWS", 1500)
    monkeypatch.setattr(selection, "_SETS_TRIED", 1)
    rows = json.loads(cli("compare", composed_folder, "--json", *options)[1])
    overall = {
        (r["block"], r["features"], r["classifier"]): r for r in rows if r["quality"] == "all"
    }
    assert len(overall) == 2 * (2 * 4 + 2)
    graded = {image.quality for image in read_folder(composed_folder)}
    assert {row["quality"] for row in rows} == {"all", *graded}
    everything, nothing = (overall[32, "none", name] for name in ("all ridge", "no ridge"))
    assert (everything["MDR"], everything["AUC"]) == (0, 50)
    assert (nothing["MDR"], nothing["AUC"], nothing["IoU"]) == (100, 50, 0)
    if not options:
        chained = overall[32, "all", "cascade"]
        assert chained["accuracy"] > everything["accuracy"] + 30
        assert chained["IoU"] > everything["IoU"] + 10


def test_too_few_masks_are_refused(composed_folder):
    with pytest.raises(InputError, match="six or more"):
        blocks.gather(read_folder(composed_folder)[:3], blocks.as_deployed)
