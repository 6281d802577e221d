"""`fpcore evaluate` against the independent scorer, on a few real images for each measure."""

import json
import runpy

import pytest


@pytest.fixture
def scorer(acceptance, monkeypatch):
    monkeypatch.syspath_prepend(acceptance)
    return runpy.run_path(str(acceptance / "accuracy.py")) | runpy.run_path(
        str(acceptance / "uses.py")
    )


@pytest.fixture
def subset(data, tmp_path):
    """A set's labelled folder, with only the images that `chosen` slices from its list."""

    def make(name, chosen):
        whole = data / "eval" / name
        header, *listed = (whole / "images.csv").read_text().splitlines()
        kept = {line.split(",")[0] for line in (header, *listed[chosen])}
        for part in whole.iterdir():
            if part.suffix == ".csv":
                lines = [row for row in part.read_text().splitlines() if row.split(",")[0] in kept]
                (tmp_path / part.name).write_text("\n".join(lines) + "\n")
            else:
                (tmp_path / part.name).symlink_to(part)
        return tmp_path

    return make


def evaluated(cli, folder, *options):
    status, out, err = cli("evaluate", folder, "--json", *options)
    assert status == 0, err
    return {measure: rows[str(folder)] for measure, rows in json.loads(out).items()}


def test_impressions(cli, scorer, subset):
    folder = subset("fvc2000-db3", slice(40))
    ours = evaluated(cli, folder, "--fragments")
    assert ours["repeatability"] == pytest.approx(scorer["repeat"]([folder]))
    assert ours["tips"] == pytest.approx(scorer["tips"]([folder]))
    assert ours["bounds"] == pytest.approx(scorer["bounds"]([folder]))
    for job in ("points", "alignment"):
        assert ours[job] == pytest.approx(scorer["measure"](job, [folder])["all"])


def test_classes(cli, scorer, subset):
    folder = subset("sd4", slice(40))
    ours = evaluated(cli, folder, "--fragments")
    counted = scorer["measure"]("patterns", [folder])[folder.name]["core count"]
    assert ours["patterns"] == pytest.approx(scorer["classes"]([folder]) | {"core count": counted})
    assert ours["pieces"] == pytest.approx(scorer["parts"]([folder]))


def test_search(cli, scorer, subset):
    folder = subset("lindex101", slice(60))
    assert evaluated(cli, folder)["search"] == pytest.approx(scorer["search"]([folder]))


def test_slaps(cli, scorer, subset):
    folder = subset("slaps", slice(2))
    assert evaluated(cli, folder)["slaps"] == pytest.approx(scorer["slaps"]([folder]))


def test_latents(cli, scorer, subset):
    folder = subset("latents-several", slice(None))
    ours = evaluated(cli, folder)
    assert ours["masks"] == pytest.approx(scorer["measure"]("masks", [folder])[folder.name])
    assert ours["patches"] == pytest.approx(scorer["latents"]([folder]))
