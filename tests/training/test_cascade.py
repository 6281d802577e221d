import json

import numpy as np
import pytest

from fpcore import InputError
from fpcore.datasets.labels import read_folder
from fpcore.pipeline import cascade
from fpcore.training.cascade import blocks, classifiers, comparison, selection


def test_each_stage_sees_the_features_and_all_earlier_predictions():
    stages = [lambda table: table.sum(axis=1)] * 3
    assert cascade.chain(stages, np.array([[1, 2]], np.float32)).tolist() == [12]


def test_stages_learn_from_predictions_on_unseen_images():
    """The one feature names the image, and the label is arbitrary: only a leak could predict it."""
    rng, image = np.random.default_rng(0), np.repeat(np.arange(60), 50)
    data = blocks.Blocks(
        ["name"], image[:, None].astype(np.float32), (rng.random(60) < 0.5)[image], image
    )
    fitted, table = classifiers.fit_chain(data, 0)
    assert np.mean((classifiers.chance(fitted[1], table[:, :2]) > 0.5) == data.ridge) > 0.8
    assert np.mean((table[:, 2] > 0.5) == data.ridge) < 0.7


def test_correlated_sets_are_maximal_and_may_overlap():
    a, b, c = np.random.default_rng(0).normal(size=(3, 2000))
    table = np.column_stack([a, -a, a + b, b, c, np.ones(2000)])
    assert sorted(selection.correlated_sets(table)) == [[0, 1, 2], [2, 3], [4], [5]]


@pytest.mark.parametrize("options", [[], ["--selected"]])
def test_a_lab_refits_the_cascade_on_its_own_masks(cli, composed_folder, tmp_path, options):
    assert cli("train", composed_folder, "--method", "cascade", "--out", tmp_path, *options)[0] == 0
    out = cli("evaluate", composed_folder, "--model", tmp_path, "--method", "cascade", "--json")[1]
    assert json.loads(out)["masks"][str(composed_folder)]["IoU"] > 25  # all ridge gives about 10
    assert (len(json.loads((tmp_path / "cascade.json").read_text())["features"]) < 24) == bool(
        options
    )


def test_the_comparison_covers_every_setting_and_beats_the_baseline(
    cli, composed_folder, monkeypatch
):
    monkeypatch.setattr(comparison, "_MOST_ROWS", 600)
    monkeypatch.setattr(selection, "_SETS_TRIED", 2)
    rows = json.loads(cli("compare", composed_folder, "--json")[1])
    overall = {
        (r["block"], r["features"], r["classifier"]): r for r in rows if r["quality"] == "all"
    }
    assert len(overall) == 2 * (2 * 4 + 1)
    assert {row["quality"] for row in rows} == {"all", "good", "bad", "ugly"}
    baseline, chained = overall[32, "none", "all ridge"], overall[32, "all", "cascade"]
    assert (baseline["MDR"], baseline["AUC"]) == (0, 50)
    assert chained["accuracy"] > baseline["accuracy"] + 30


def test_too_few_masks_are_refused(composed_folder):
    with pytest.raises(InputError, match="six or more"):
        blocks.gather(read_folder(composed_folder)[:3], blocks.as_deployed)
