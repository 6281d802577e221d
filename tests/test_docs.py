"""Runs every Python example of the manual, each page in a folder that holds the files they name."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fpcore.inference.selfcheck import SAMPLES, SLAP
from helpers import as_wsq, tagged_record, transaction
from records import template

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    # The search page has tests of its own, with a server.
    "page",
    [page for page in PAGES if examples(page) and page.stem != "search"],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, loop):
    (tmp_path / "gallery").mkdir()
    for name, sample in {
        "print.png": "loop",
        "latent.png": "latent",
        "gallery/a.png": "whorl",
        "gallery/b.png": "loop",
    }.items():
        shutil.copy(SAMPLES[sample], tmp_path / name)
    (tmp_path / "gallery/broken.png").write_text("junk")
    record = tagged_record(
        14, [(8, 1), (9, 500), (10, 500), (11, "WSQ20"), (13, 2)], as_wsq(np.array(loop))
    )
    (tmp_path / "card.eft").write_bytes(transaction([(14, record)] * 2))
    (tmp_path / "print.fmr").write_bytes(template("ISO 2005", [b""], loop.shape[::-1]))
    shutil.copy(SLAP, tmp_path / "slap.png")
    (tmp_path / "examples.py").write_text("\n".join(examples(page)), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    if "dask" in (tmp_path / "examples.py").read_text(encoding="utf-8"):
        written = "".join(path.read_text() for path in (tmp_path / "results").iterdir())
        assert (written.count('"prints"'), written.count('"error"')) == (2, 1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
