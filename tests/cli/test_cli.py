import csv
import io
import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.datasets.labels import read_folder
from helpers import encoded, in_new_process


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_sample_gives_json_and_a_picture(cli, tmp_path, whorl):
    status, out, err = cli("detect", "--sample", "--draw", tmp_path)
    assert (status, err) == (0, "")
    assert lines(out)[0]["points"] == fpcore.detect(whorl).to_dict()["points"]
    with Image.open(tmp_path / "whorl.png.points.png") as picture:
        assert picture.size == (512, 512)


def test_a_bad_file_is_reported_and_the_rest_go_on(cli, gallery):
    root = gallery("a.png", "c.PNG", "notes.txt", "._a.png")
    (root / "b.png").write_text("junk")
    status, out, err = cli("detect", root, root / "missing.png", "--jobs", 2)
    assert (status, [row["image"] for row in lines(out)]) == (1, ["a.png", "c.PNG"])
    assert [err.count("b.png"), err.count("missing.png"), err.count("2 of 4 files")] == [1, 1, 1]


def test_same_names_do_not_collide(cli, gallery):
    root = gallery("x/a.png", "x/a.bmp", "y/a.png")
    for _ in range(2):  # the second time, the first run's pictures lie among the inputs
        _, out, _ = cli("detect", root / "x", root / "y/a.png", "--draw", root / "x/out")
        assert [row["image"] for row in lines(out)] == ["x/a.bmp", "x/a.png", "y/a.png"]
    assert len(list((root / "x/out").rglob("*.png"))) == 3


def test_every_page_of_a_file_is_done(cli, tmp_path, loop, whorl):
    (tmp_path / "a.tif").write_bytes(
        encoded(loop, "TIFF", save_all=True, append_images=[Image.fromarray(whorl)])
    )
    _, out, _ = cli("detect", tmp_path / "a.tif", "--draw", tmp_path, "--jobs", 2)
    assert [(row["page"], row["pattern"]) for row in lines(out)] == [(1, "left_loop"), (2, "whorl")]
    assert (tmp_path / "a.tif.2.points.png").exists()


@pytest.mark.parametrize("dtype", ["u1", "<u2"])
def test_headerless_dumps(cli, tmp_path, loop, loop_result, dtype):
    loop.astype(dtype).tofile(tmp_path / "a.raw")
    _, out, _ = cli("detect", tmp_path, "--raw", "320x512")
    assert lines(out)[0]["points"] == loop_result.to_dict()["points"]
    status, _, err = cli("detect", tmp_path, "--raw", "321x512")
    assert (status, "321 x 512" in err) == (1, True)


def test_a_resolution_may_differ_across_and_down(cli, gallery, loop):
    tall = loop.repeat(2, axis=0)
    (row,) = lines(cli("detect", gallery("a.png", pixels=tall), "--dpi", "500x1000")[1])
    assert (row["dpi"], row["dpi_y"], len(row["points"])) == (500, 1000, 2)
    assert row["points"] == fpcore.detect(tall, (500, 1000)).to_dict()["points"]


def test_standard_records(cli, gallery, loop_result):
    root = gallery("a.png")
    assert lines(cli("detect", root, "--format", "iso")[1])[0]["iso"] == [
        fpcore.standards.to_iso(loop_result).hex()
    ]
    assert lines(cli("detect", root, "--format", "efs")[1])[0]["efs"] == [
        fpcore.standards.to_efs(loop_result)
    ]


def test_csv_keeps_names_as_text_and_serves_as_labels(cli, gallery):
    odd = "a, b.png" if sys.platform == "win32" else 'a, "b"\r\n.png'
    names = ["=1+1.png", odd, "sub/é.png"]
    root = gallery(*(f"images/{name}" for name in names))
    _, out, _ = cli("detect", root / "images", "--format", "csv")
    assert next(csv.DictReader(io.StringIO(out)))["image"] == "'=1+1.png"
    (root / "points.csv").write_bytes(out.encode())
    assert [(image.name, len(image.points)) for image in read_folder(root)] == [
        (name, 2) for name in names
    ]
    figures = json.loads(cli("evaluate", root, "--json")[1])["points"][str(root)]
    assert (figures["points"], figures["errors"]) == (6, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_an_interrupted_run_leaves_whole_lines(gallery):
    root = gallery(*(f"{i}.png" for i in range(200)))
    with subprocess.Popen(
        [sys.executable, "-m", "fpcore", "detect", root],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        first = child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert 0 < len(lines(first + child.stdout.read())) < 200
        assert (child.wait(), child.stderr.read()) == (130, b"fpcore: interrupted\n")


def test_a_terminal_gets_a_progress_bar(cli, gallery, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "1/2" in cli("detect", gallery("a.png", "b.png"))[2]


def test_segment_writes_a_mask_an_overlay_and_a_blanked_copy(cli, gallery, loop):
    root, area = gallery("in/a.png"), fpcore.segment(loop, method="cascade")
    _, out, _ = cli("segment", root / "in", "--out", root / "out", "--method", "cascade")
    assert lines(out)[0]["regions"] == area.to_dict()["regions"]
    mask, overlay, blanked = (
        np.asarray(Image.open(root / f"out/a.png.{k}.png")) for k in ("mask", "overlay", "blanked")
    )
    np.testing.assert_array_equal(mask, area.mask * 255)
    np.testing.assert_array_equal(blanked, np.where(area.mask, loop, 255))
    assert overlay.shape == (*loop.shape, 3)


@pytest.mark.parametrize(
    "arguments", [["detect"], ["detect", "--sample", "--dpi", 3], ["evaluate", "nowhere"]]
)
def test_a_command_that_cannot_run_says_why_in_one_line(cli, arguments):
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_training_without_its_extra_names_the_fix():
    code = """
        import sys
        sys.modules["torch"], sys.stderr = None, sys.stdout
        from fpcore.cli import main
        main(["train", "prints", "--out", "model"])
    """
    assert "pip install '.[train]'" in in_new_process(code)


def test_bench_checks_the_samples_and_its_status_tells(cli, monkeypatch):
    monkeypatch.setattr("fpcore.cli.benchmark.BUDGET_MS", 0)
    status, out, _ = cli("bench", "--runs", 2, "--json")
    report = json.loads(out)
    assert (status, report["samples_match"], report["within_budget"]) == (1, True, False)
    assert all(0 < row["median_ms"] <= row["p99_ms"] for row in report["latency"])
