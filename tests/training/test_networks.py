import re
from dataclasses import asdict, replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch.utils.data import default_collate

import fpcore
from fpcore import kernels
from fpcore._core import stages
from fpcore.inference import backbones, model
from fpcore.inference.runtime import Session
from fpcore.pipeline.coordinates import degrees
from fpcore.training.export import graphs, integers, restoring
from fpcore.training.fit import batches, loop, pruning
from fpcore.training.labels.master import Mark
from fpcore.training.network import two_steps as network
from fpcore.training.network.presets import PRESETS
from fpcore.training.render.renderer import Picture
from fpcore.training.render.truth import Truth
from fpcore.training.synthesis.fingers import synthesise
from helpers import degrees_apart, position


def test_training_cuts_the_same_patches_as_the_kernel():
    rng = np.random.default_rng(0)
    features, centres = (
        rng.random((1, 5, 20, 30), np.float32),
        rng.uniform(-20, 130, (1, 9, 2)).astype(np.float32),
    )
    boxes = np.hstack([centres[0] - 23.5, centres[0] + 24.5])
    cut = network.patches(torch.from_numpy(features), torch.from_numpy(centres))
    wanted = kernels.roi_align(features[0], boxes).transpose(0, 2, 3, 1)
    np.testing.assert_allclose(cut, wanted, atol=1e-4)


def test_the_paper_preset_has_the_papers_layers():
    layers = list(network.Network(PRESETS["paper"]).modules())
    convolutions = [layer for layer in layers if isinstance(layer, torch.nn.Conv2d)]
    assert [c.out_channels for c in convolutions] == [64, 64, 128, 128, 256, 256, 256, 256, 256, 7]
    assert {(c.kernel_size, c.padding) for c in convolutions} == {((3, 3), (0, 0))}
    counts = [
        sum(isinstance(layer, kind) for layer in layers)
        for kind in (torch.nn.MaxPool2d, torch.nn.ReLU)
    ]
    assert counts == [3, 0]


class Repeated(torch.utils.data.Dataset):
    """A few crops with one point each, as one batch for ever. It can be made to fail at a step."""

    def __init__(self, fail_at=None, count=4):
        self.crops, self.fail_at, examples = [], fail_at, []
        for seed, index in enumerate([0, 1, 0, 1][:count]):
            made = synthesise("left_loop", True, np.random.default_rng(seed + 1))
            mark = made.marks[index]
            left, top = int(mark.at.real) - 28 - 3 * seed, int(mark.at.imag) - 36 + 2 * seed
            grey, truth = made.grey[top : top + 64, left : left + 64], Truth.empty(64, 64)
            truth.marks = [
                Mark(mark.kind, mark.at - complex(left, top), mark.directions, mark.role)
            ]
            self.crops.append((grey, truth.marks[0]))
            examples.append(batches.example(Picture(grey, kernels.normalise(grey), truth), 64))
        self.batch = default_collate(examples)

    def __getitem__(self, step):
        if step == self.fail_at:
            raise KeyboardInterrupt
        return self.batch


def fitted(preset, data, plan, checkpoint):
    torch.manual_seed(0)
    trained = network.Network(preset)
    loop.fit(trained, data, plan, loop.Machine(workers=0), checkpoint)
    return trained


def test_the_paper_preset_overfits_exports_and_runs_in_a_detector(tmp_path):
    data, preset = (
        Repeated(count=3),
        replace(PRESETS["paper"].scaled(1 / 16), patch_layers=(256, 256)),
    )
    trained = fitted(preset, data, loop.Plan(2500, learning_rate=0.01), tmp_path / "checkpoint")
    model.write(tmp_path, graphs.graphs(trained), model.Thresholds(), {"preset": asdict(preset)})
    detector = fpcore.Detector(tmp_path)
    for grey, mark in data.crops:
        point = detector.detect(grey).points[0]
        assert point.role == mark.role
        assert abs(position(point) - mark.at) < 5
        assert mark.kind == "delta" or degrees_apart(point.angle, degrees(mark.directions[0])) < 20
    with pytest.raises(fpcore.ModelError, match="no mask"):
        detector.segment(grey)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    preset, plan = PRESETS["compact"].scaled(0.25), loop.Plan(6)
    straight = fitted(preset, Repeated(), plan, tmp_path / "straight")
    with pytest.raises(KeyboardInterrupt):
        fitted(preset, Repeated(fail_at=3), plan, tmp_path / "cut")
    resumed = fitted(preset, Repeated(fail_at=2), plan, tmp_path / "cut")
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict(), rtol=0, atol=0)
    with pytest.raises(fpcore.InputError, match="other settings"):
        fitted(preset, Repeated(), loop.Plan(7), tmp_path / "cut")


def test_a_run_ends_on_weights_that_eight_bits_hold_exactly(tmp_path):
    trained = fitted(PRESETS["compact"].scaled(0.25), Repeated(), loop.Plan(50), tmp_path / "at")
    weight = trained.backbone.blocks[2][1][0].weight.detach().numpy()
    whole, step = integers.levels(weight)
    assert abs(whole).max() == 63
    np.testing.assert_allclose(whole * step, weight, atol=1e-6)


def test_the_shipped_backbone_runs_in_integers_and_agrees_with_its_weights(whorl, tmp_path):
    shipped, options = model.Model.open(model.SHIPPED), onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "fused.onnx"), 3
    session = onnxruntime.InferenceSession(shipped.read(model.BACKBONE), options)
    operators = [node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node]
    assert operators.count("QLinearConv") == 18
    assert not {"Conv", "Transpose"} & set(operators)
    image, tone = (
        torch.from_numpy(x)[None] for x in (kernels.normalise(whorl)[None], batches.tone(whorl))
    )
    with torch.no_grad():
        raw = restoring.restored(shipped, None).backbone(image, tone)
    got = session.run(["fine", "coarse"], {"input": stages.stem_input(whorl, 32)[None]})
    for name, levels in zip(("fine", "coarse"), got, strict=True):
        wanted = raw[name].permute(0, 2, 3, 1).numpy()
        assert np.linalg.norm(levels * (6 / 255) - wanted) < 0.05 * np.linalg.norm(wanted)
    planes = backbones.backbone(Session(shipped.read(model.BACKBONE)), 0.5)(whorl).planes
    period = raw["period"][0, 0].numpy() * 2 + 9.2
    assert np.abs(planes[3] - period)[planes[0] > 0.9].mean() < 0.1


def test_the_shipped_presets_loss_learns_a_few_images(tmp_path):
    data, preset = Repeated(), PRESETS["compact"].scaled(0.25)
    for row in data.batch["area"]:
        row[:] = 1
    trained = fitted(preset, data, loop.Plan(500), tmp_path / "checkpoint")
    thresholds = model.Thresholds(region=1e-9)
    model.write(tmp_path, graphs.graphs(trained), thresholds, {"preset": asdict(preset)})
    for grey, mark in data.crops:
        point = fpcore.Detector(tmp_path).detect(grey, 500).points[0]
        assert (point.kind, abs(position(point) - mark.at) < 3) == (mark.kind, True)
        assert mark.kind == "delta" or degrees_apart(point.angle, degrees(mark.directions[0])) < 20


def with_twinned_channels(trained):
    """The second half of every deeper layer repeats its first, so that half can go for nothing."""
    for name, values in trained.state_dict().items():
        if values.ndim and re.match(r"backbone\.(blocks\.[1-9]|pyramid|grid\.)", name):
            values[len(values) // 2 :] = values[: len(values) // 2]
        if name.endswith("running_var"):
            values.fill_(0.2)
    return trained


def test_pruning_drops_repeated_channels_and_keeps_the_answers(monkeypatch):
    monkeypatch.setattr(pruning, "_DAMPING", 1e-7)
    torch.manual_seed(0)
    preset = PRESETS["compact"].scaled(0.25)
    wide = with_twinned_channels(network.Network(preset).eval())
    shown, unseen = (
        {"image": torch.randn(n, 1, 256, 256), "tone": torch.randn(n, 2, 64, 64)} for n in (12, 1)
    )
    narrow = pruning.pruned(wide, preset.scaled(0.5), [shown])
    assert [width for width, _ in narrow.preset.blocks] == [4, 6, 8, 12, 16]
    with torch.no_grad():
        before, after = (one.backbone(*unseen.values()) for one in (wide, narrow))
    for name in ("heat", "flow", "area"):
        assert (after[name] - before[name]).std() < 0.05 * before[name].std()


def test_pruning_that_would_narrow_nothing_is_refused():
    with pytest.raises(fpcore.InputError, match="--width"):
        pruning.pruned(network.Network(PRESETS["compact"].scaled(0.25)), PRESETS["compact"], [])


def test_the_shipped_model_can_be_pruned_further(cli, synthetic_folder, tmp_path):
    options = ("--prune", "--width", 0.75, "--steps", 2, "--workers", 0, "--out", tmp_path)
    assert "add --init" in cli("train", synthetic_folder, *options)[2]
    status, out, _ = cli("train", synthetic_folder, "--init", "shipped", *options)
    assert (status, "held maps" in out) == (0, True)
    blocks = model.Model.open(tmp_path).training["preset"]["blocks"]
    assert [width for width, _ in blocks] == [16, 24, 48, 60, 96]


def test_a_frozen_run_changes_the_point_head_alone(tmp_path):
    trained = network.Network(PRESETS["compact"].scaled(0.25))
    before = {name: value.clone() for name, value in trained.state_dict().items()}
    plan = loop.Plan(30, repeats=2, frozen=True)
    loop.fit(trained, Repeated(), plan, loop.Machine(workers=0), tmp_path / "at")
    changed = {k.split(".")[0] for k, v in trained.state_dict().items() if not v.equal(before[k])}
    assert changed == {"head"}


def test_a_new_model_trains_on_a_folder_of_masks_alone(cli, composed_folder, tmp_path):
    for part in ("images", "masks"):
        (tmp_path / part).symlink_to(composed_folder / part)
    status, out, _ = cli(
        "train", tmp_path, "--width", 0.25, "--steps", 4, "--workers", 0, "--out", tmp_path / "m"
    )
    assert (status, "step 4/4" in out) == (0, True)
    assert fpcore.Detector(tmp_path / "m").segment(np.zeros((70, 90))).probability.shape == (70, 90)
