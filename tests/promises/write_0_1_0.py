"""Writes `0.1.0/`: what a user of that release may have stored. Every image is synthetic.

It runs only with fpcore 0.1.0 and its `train` extra installed, and takes about a minute.
"""

import contextlib
import json
import pickle
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from fpcore.training.presets import PRESETS
from PIL import Image
from torch.utils.data import default_collate

import fpcore
from fpcore import labels, model
from fpcore.cli import main
from fpcore.training import batches, corpus, export, loop, master, runs
from fpcore.training.cascade import export as cascade_export
from fpcore.training.network import Network
from fpcore.training.render.renderer import Renderer

SIDE, STEPS = 256, 400
COMMANDS = {
    "points.csv": ["detect", "--format", "csv"],
    "results.jsonl": ["detect"],
    "iso.jsonl": ["detect", "--format", "iso"],
    "regions.jsonl": ["segment"],
}


def cropped(whole):
    middle = np.mean([mark.at for mark in whole.marks])
    left, top = (
        int(np.clip(at - SIDE / 2, 0, length - SIDE)) // 4 * 4
        for at, length in zip((middle.real, middle.imag), whole.grey.shape[::-1], strict=True)
    )
    pixels = np.s_[top : top + SIDE, left : left + SIDE]
    cells = np.s_[top // 4 : (top + SIDE) // 4, left // 4 : (left + SIDE) // 4]
    moved = (replace(mark, at=mark.at - complex(left, top)) for mark in whole.marks)
    return replace(
        whole,
        marks=tuple(m for m in moved if 0 <= m.at.real < SIDE and 0 <= m.at.imag < SIDE),
        **{name: getattr(whole, name)[pixels] for name in ("grey", "area", "ridges")},
        **{name: getattr(whole, name)[cells] for name in ("flow", "period")},
    )


def write_labelled(folder, masters):
    saved = [master.save(cropped(m), folder, f"{i}.png", f"f{i}") for i, m in enumerate(masters)]
    labels.write_tables(folder, saved)


def write_gallery(folder, renderer):
    """Returns the pictures of a.png and b.png, which show a core, a delta and some background."""
    drawn = (renderer(number, (SIDE, SIDE), "live", off_scale=False) for number in range(500))
    good = (
        one
        for one in drawn
        if {mark.kind for mark in one.truth.marks} == {"core", "delta"}
        and all(mark.sure for mark in one.truth.marks)
        and np.mean(one.truth.area == 1) > 0.6
        and np.mean(one.truth.area == 0) > 0.1
    )
    pictures = [next(good), next(good)]
    first, second = (Image.fromarray(one.image) for one in pictures)
    (folder / "sub").mkdir(parents=True)
    first.save(folder / "sub/pages.tif", save_all=True, append_images=[second], compression="jpeg")
    first.save(folder / "a.png")
    second.save(folder / "b.png")
    Image.new("L", (SIDE, SIDE), 255).save(folder / "blank.png")
    return pictures


def write_model(folder, pictures, renderer, scratch):
    """A narrow network that knows two pictures by heart, and a cascade fitted to a few blocks."""
    torch.manual_seed(0)
    network, plan = Network(PRESETS["compact"].scaled(0.25)), loop.Plan(STEPS)
    batch = default_collate([batches.example(one, SIDE) for one in pictures])
    loop.fit(network, [batch] * STEPS, plan, loop.Machine(workers=0), scratch / "checkpoint.pt")
    network.print_head = export.read(model.Model.open(model.SHIPPED)).print_head
    corpus.write_composed(renderer, scratch / "composed", 8, "live", 0)
    cascade_export._MOST_ROWS = 600
    files = export.graphs(network) | {model.WEIGHTS: export.weights(network)}
    files |= cascade_export.files(labels.read_folder(scratch / "composed"), False, 0)
    run = {"method": "network", "images": len(pictures), "print_steps": 0, **asdict(plan)}
    training = {"preset": asdict(network.preset), "runs": [run]}
    runs.write_model(folder, files, model.Thresholds(), training)


def write_answers():
    """What the narrow model gives."""
    detector, answers = fpcore.Detector("model", "cpu"), Path("answers")
    answers.mkdir()
    for name in ("a", "b"):
        image = f"gallery/{name}.png"
        (answers / f"{name}.json").write_text(detector.detect(image, 500).to_json() + "\n")
        for method in ("network", "cascade"):
            mask = detector.segment(image, 500, method).mask
            Image.fromarray(mask).save(answers / f"{name}.{method}.png")


def write_pickles():
    edge = np.asarray(Image.open("gallery/a.png"))[96:192, 48:176]
    stored = {"result": fpcore.detect("gallery/a.png"), "area": fpcore.segment(edge, 500)}
    Path("pickles").mkdir()
    for name, value in stored.items():
        Path(f"pickles/{name}.pickle").write_bytes(pickle.dumps(value))
        Path(f"pickles/{name}.json").write_text(json.dumps(value.to_dict()) + "\n")


def write_batches(scratch):
    """Each file whole, and as a kill in its second line of results would have left it."""
    Path("batches").mkdir()
    for name, command in COMMANDS.items():
        out = ["--out", str(scratch / "segmented")] * (command[0] == "segment")
        assert main([*command, "gallery", *out, "--resume", f"batches/{name}"]) == 0
        whole = Path("batches", name).read_bytes()
        Path("batches", f"cut-{name}").write_bytes(whole[: whole.index(b"b.png") + 12])


if __name__ == "__main__":
    assert fpcore.__version__ == "0.1.0"
    out = Path(__file__).with_name("0.1.0")
    out.mkdir()
    with contextlib.chdir(out), tempfile.TemporaryDirectory() as temporary:
        masters = [corpus.synthetic(number, 7) for number in range(2)]
        renderer = Renderer(masters, [], 0)
        write_labelled(Path("labelled"), masters)
        pictures = write_gallery(Path("gallery"), renderer)
        write_model(Path("model"), pictures, renderer, Path(temporary))
        write_answers()
        write_pickles()
        write_batches(Path(temporary))
