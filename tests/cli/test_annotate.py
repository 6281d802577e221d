import json
from pathlib import Path

import numpy as np
import pytest

from fpcore.standards import add_to_transaction
from helpers import encoded, transaction
from records import tagged_image

BLANK = np.full((40, 40), 255, np.uint8)


def card(*positions):
    images = [tagged_image(BLANK.tobytes(), (40, 40), idc=n, position=n) for n in positions]
    return transaction(images)


def contents(folder="."):
    return {
        path.as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


@pytest.fixture(autouse=True)
def cards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in {"a/1.eft": card(1, 2), "b/1.eft": card(3), "b/1.png": b"x"}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content)


def test_a_folder_is_copied_with_its_records_and_a_second_run_is_harmless(cli):
    before = contents()
    status, out, err = cli("annotate", ".", "--jobs", 2)
    assert (status, err) == (0, "")
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(row["file"], row["added"]) for row in rows] == [("a/1.eft", 2), ("b/1.eft", 1)]
    copies = {f"annotated/{n}": add_to_transaction(before[n]) for n in ("a/1.eft", "b/1.eft")}
    assert contents() == before | copies
    assert cli("annotate", ".") == (0, out, "")
    assert cli("annotate", "annotated", "--out", "annotated")[0] == 0
    assert contents() == before | copies


@pytest.mark.parametrize("out", ["a", "b", "annotated"], ids=["itself", "an input", "a copy"])
def test_no_file_is_replaced(cli, out):
    cli("annotate", "b/1.eft")
    before = contents()
    status, printed, err = cli("annotate", "a/1.eft", "--out", out)
    assert (status, printed) == (1, "")
    assert "would replace" in err
    assert contents() == before


def test_bad_files_and_images_are_reported_and_cost_no_other(cli):
    Path("a/0.eft").write_bytes(encoded(BLANK, "PNG"))
    Path("a/2.eft").write_bytes(card(1, 2).replace(b"14.006:40", b"14.006:41", 1))
    status, out, err = cli("annotate", "a")
    assert status == 1
    assert [json.loads(line)["added"] for line in out.splitlines()] == [2, 1]
    assert "0.eft: the data is" in err
    assert "2.eft: record 2 (Type-14, IDC 1)" in err
    assert sorted(contents("annotated")) == ["annotated/1.eft", "annotated/2.eft"]
