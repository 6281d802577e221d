import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fpcore.cli import inputs
from helpers import encoded

CSV = ("detect", "a", "--format", "csv")
NARROW = Path(__file__).parents[1] / "promises/0.1.0/model"
ODD_NAMES = ["=a.png", "b,.png"] if sys.platform == "win32" else ["=a\r.png", 'b"\n.png']


@pytest.fixture
def folders(gallery, loop):
    """a/ and b/ hold other images under the same names, of the same size and time."""
    root = gallery("a/0.png", "a/1.png")
    gallery("b/0.png", "b/1.png", "c/2.png", pixels=np.ascontiguousarray(loop[::-1]))
    for path in root.rglob("*.png"):
        os.utime(path, (0, 0))
    return root


@pytest.fixture
def read(monkeypatch):
    """The names of the files that commands read."""
    names, scans = [], inputs.scans
    monkeypatch.setattr(inputs, "scans", lambda f, raw: names.append(f.name) or scans(f, raw))
    return names


def assert_refused(cli, command, reason):
    before = {path: path.read_bytes() for path in Path().glob("out*")}
    status, _, err = cli(*command, "--resume", "out")
    assert (status, reason in err) == (2, True), err
    assert {path: path.read_bytes() for path in Path().glob("out*")} == before


@pytest.mark.parametrize("journal", [True, False])
@pytest.mark.parametrize("style", ["json", "csv"])
def test_a_run_cut_anywhere_resumes_to_the_same_file(cli, gallery, loop, style, journal):
    gallery(*(f"a/{name}" for name in ODD_NAMES))
    pages = encoded(loop, "TIFF", save_all=True, append_images=[Image.fromarray(loop)])
    Path("a/c.tif").write_bytes(pages)
    command, output = ("detect", "a", "--format", style), Path("out")
    whole = cli(*command)[1].encode()
    ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    cli(*command, "--resume", output)
    for cut in (*ends, ends[-2] - 1, ends[-2] - 2, ends[1] + 3, len(whole) // 2, 5, 0):
        output.write_bytes(whole[:cut])
        if not journal:
            Path("out.journal").unlink()
        assert cli(*command, "--resume", output) == (0, "", "")
        assert output.read_bytes() == whole


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (("detect", "b"), "another image"),
        (("detect", "c"), "is for images in"),
        (("detect", "a", "b"), "is for images in"),
        (("detect", "a", "--threshold", 0.123), "threshold"),
        (("detect", "a", "--dpi", 500), "dpi"),
        (("detect", "a", "--draw", "pictures"), "draw"),
        (("detect", "a", "--model", NARROW), "model"),
    ],
)
@pytest.mark.parametrize("style", ["json", "csv"])
def test_other_inputs_options_and_models_are_refused(cli, folders, style, command, reason):
    cli("detect", "a", "--format", style, "--resume", "out")
    assert_refused(cli, (*command, "--format", style), reason)


@pytest.mark.parametrize("style", ["json", "csv", "iso", "incits", "efs"])
def test_a_file_without_a_journal_is_known_by_its_results(cli, folders, style):
    whole = cli("detect", "a", "--format", style)[1].encode()
    Path("out").write_bytes(whole)
    assert_refused(cli, ("detect", "b", "--format", style), "not those of these images")
    assert_refused(cli, ("detect", "c", "--format", style), "none of its images")
    assert_refused(cli, ("segment", "a"), "not this command's output")
    other = "iso" if style == "incits" else "incits"
    assert_refused(cli, ("detect", "a", "--format", other), "not this command's output")
    assert cli("detect", "a", "--format", style, "--resume", "out")[0] == 0
    assert Path("out").read_bytes() == whole
    assert_refused(cli, ("detect", "a", "--format", style, "--threshold", 0.123), "threshold")


def test_lines_without_a_journal_tell_their_options(cli, gallery, folders, loop):
    Path("out").write_text(cli("segment", "a")[1])
    assert_refused(cli, ("segment", "b"), "another image")
    gallery("d/0.png", "d/1.png", pixels=np.full_like(loop, 200))
    assert_refused(cli, ("segment", "d", "--out", "other"), "not those of these images")
    assert_refused(cli, ("segment", "a", "--method", "cascade"), "another method")
    assert_refused(cli, ("segment", "a", "--dpi", 600), "another dpi")
    assert_refused(cli, ("segment", "a", "--model", NARROW), "another model")


def test_a_journal_does_not_vouch_for_a_file_that_was_replaced(cli, folders):
    cli(*CSV, "--resume", "out")
    Path("out").write_text(cli("detect", "b", "--format", "csv")[1])
    assert_refused(cli, CSV, "not those of these images")
    assert cli("detect", "b", "--format", "csv", "--resume", "out")[0] == 0
    Path("out").unlink()
    assert cli("segment", "c", "--resume", "out")[0] == 0


@pytest.mark.parametrize(
    "text",
    [
        '{"image": "0.png", "note": "mine"}\n',
        '{"image": "0.png", "note": "mine"}',
        '{"image": "0.png", "note": "mi',
        '{"image": "0.png", "page": null, "note": "mine"}',
        '{"image": "0.png", "page": null, "note": "5" card"}',
        "[1, 2]\n",
    ],
)
@pytest.mark.parametrize("after_ours", [False, True])
def test_a_users_own_lines_are_never_touched(cli, folders, text, after_ours):
    Path("out").write_text(cli("detect", "a/0.png")[1] * after_ours + text)
    assert_refused(cli, ("detect", "a"), f"line {1 + after_ours} is not")


def test_a_users_own_journal_is_never_touched(cli, folders):
    Path("out.journal").write_text("Monday")
    assert_refused(cli, CSV, "move it away")


@pytest.mark.parametrize("journal", [True, False])
@pytest.mark.parametrize(
    "edit",
    [
        lambda rows: [*rows[:2], rows[2] + '5" card', *rows[3:]],
        lambda rows: [*rows[:2], rows[2] + ',"smudged', *rows[3:]],
        lambda rows: [*rows[:-1], rows[-1] + ',5" card'],
        lambda rows: [*rows[:-2], rows[-1]],
        lambda rows: ["\ufeff" + rows[0] + "\r", *(row + "\r" for row in rows[1:])],
    ],
)
def test_edited_rows_stay_as_they_are(cli, gallery, folders, edit, journal):
    cli(*CSV, "--resume", "out")
    edited = "\n".join(edit(Path("out").read_text().splitlines())).encode()
    Path("out").write_bytes(edited)
    if not journal:
        Path("out.journal").unlink()
    gallery("a/2.png")
    assert cli(*CSV, "--resume", "out")[0] == 0
    added = cli("detect", "a/2.png", "--format", "csv")[1].partition("\n")[2]
    assert Path("out").read_bytes() == edited + b"\n" + added.encode()


def test_a_quote_before_a_name_is_named(cli, folders):
    cli(*CSV, "--resume", "out")
    Path("out").write_text(Path("out").read_text().replace("\n0.png", '\n"0.png', 1))
    assert_refused(cli, CSV, "line 2 is not")


def test_only_new_files_are_read_even_after_a_move(cli, gallery, folders, read):
    gallery("a/blank.png", pixels=np.full((99, 99), 200, np.uint8))
    cli(*CSV, "--resume", "out")
    read.clear()
    assert (
        cli("detect", gallery("a/2.png") / "a/2.png", "--format", "csv", "--resume", "out")[0] == 0
    )
    shutil.copytree("a", "moved", copy_function=shutil.copy)
    gallery("moved/3.png")
    assert cli("detect", "moved", "--format", "csv", "--resume", "out", "--jobs", 1)[0] == 0
    assert read == ["2.png", "3.png"]


def test_a_changed_image_is_done_again_once_its_rows_are_deleted(cli, folders):
    cli("detect", "a", "--resume", "out")
    shutil.copy("b/0.png", "a")
    assert_refused(cli, ("detect", "a"), "delete that image's rows")
    Path("out").write_text(Path("out").read_text().partition("\n")[2])
    assert cli("detect", "a", "--resume", "out")[0] == 0
    assert sorted(Path("out").read_text().splitlines()) == cli("detect", "a")[1].splitlines()


def test_a_failed_page_is_tried_again_alone(cli, gallery, loop):
    root = gallery("a/z.png")
    pages = encoded(loop, "TIFF", save_all=True, append_images=[Image.fromarray(loop)])
    (root / "a/p.tif").write_bytes(pages)
    gallery("pictures/p.tif.1.points.png")
    command = ("detect", "a", "--draw", "pictures", "--resume", "out")
    for _ in range(2):
        status, _, err = cli(*command)
        assert (status, "p.tif: page 1: " in err) == (1, True)
    assert cli(*command, "--overwrite")[0] == 0
    rows = map(json.loads, Path("out").read_text().splitlines())
    assert [(r["image"], r["page"]) for r in rows] == [("p.tif", 2), ("z.png", None), ("p.tif", 1)]
