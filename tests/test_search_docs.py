"""Runs docs/search.md as it is written. Each engine must put the probe's mate first."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fpcore.inference.selfcheck import SAMPLES
from helpers import in_new_process

PAGE = (Path(__file__).parents[1] / "docs/search.md").read_text(encoding="utf-8")


def code(heading, language="python"):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]


@pytest.fixture
def shortlist(cli, tmp_path, monkeypatch, loop, whorl):
    """Enrols a gallery, and gives what a section's code finds in it."""
    monkeypatch.chdir(tmp_path)
    Path("gallery").mkdir()
    others = {str(i): np.roll(whorl, i, axis=1) for i in range(38)}
    for name, pixels in {**others, "mirrored": loop[:, ::-1], "mate": loop, "z": loop * 0}.items():
        Image.fromarray(pixels).save(f"gallery/{name}.bmp")
    with Image.open(SAMPLES["loop"]) as image:
        paper = int(np.median(loop[0]))
        image.rotate(50, Image.Resampling.BICUBIC, True, fillcolor=paper).save("probe.png")
    assert cli(*shlex.split(code("Enrol a folder", "sh"))[1:])[0] == 0

    def search(heading):
        printed = in_new_process(code("Enrol a folder") + code(heading))
        return re.findall(r"(\w+)\.bmp", printed)

    return search


@pytest.fixture
def postgres(monkeypatch):
    """A server of the test's own, from the `pg_config` on the path, on a private Unix socket."""
    if os.name != "posix" or not shutil.which("pg_config"):
        pytest.skip("PostgreSQL is not installed")
    asked = subprocess.check_output(["pg_config", "--bindir", "--sharedir"], text=True)
    programs, shared = map(Path, asked.splitlines())
    if not (shared / "extension/vector.control").exists():
        pytest.skip("pgvector is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root

    def run(program, *arguments):
        command = [programs / program, "-D", f"{home}/data", *arguments]
        subprocess.run(command, user=user, cwd=home, check=True, timeout=120)

    with tempfile.TemporaryDirectory(dir="/tmp") as home:  # a socket's path must be short
        if user:
            shutil.chown(home, user)
        for name in [name for name in os.environ if name.startswith("PG")]:
            monkeypatch.delenv(name)
        for name, value in {"HOST": home, "USER": "test", "DATABASE": "postgres"}.items():
            monkeypatch.setenv(f"PG{name}", value)
        run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8")
        run("pg_ctl", "start", "-l", f"{home}/log", "-o", f"-k {home} -c listen_addresses=")
        try:
            yield
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def test_numpy(shortlist):
    first, *rest = shortlist("With NumPy")
    assert (first, len(set(rest))) == ("mate", 2)


def test_faiss(shortlist):
    pytest.importorskip("faiss")
    assert shortlist("With FAISS")[0] == "mate"


def test_postgresql(postgres, shortlist):
    psycopg = pytest.importorskip("psycopg")
    assert shortlist("With PostgreSQL and pgvector")[0] == "mate"
    with psycopg.connect() as db:
        db.execute(code("With PostgreSQL and pgvector", "sql"))
        assert db.execute("SHOW ivfflat.probes").fetchone() == ("64",)
