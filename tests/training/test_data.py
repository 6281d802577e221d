import shutil
from dataclasses import replace

import numpy as np
import pytest

from fpcore import detect, kernels
from fpcore.datasets.labels import read_folder, write_tables
from fpcore.pipeline.conventions import PATTERNS
from fpcore.pipeline.coordinates import degrees, direction
from fpcore.training.labels import corpus, labelling, master, refining
from fpcore.training.labels.flow import positions, sample, singularities
from fpcore.training.labels.teacher import Lesson
from fpcore.training.render.media import MEDIA
from fpcore.training.render.pose import Pose, place
from fpcore.training.render.renderer import Renderer
from fpcore.training.synthesis import ridges
from fpcore.training.synthesis.fingers import regrow, synthesise
from helpers import degrees_apart, position


@pytest.fixture(scope="module")
def masters(synthetic_folder):
    return [master.load(image) for image in read_folder(synthetic_folder)]


def in_pixels(cell):
    return cell * 4 + 1.5 + 1.5j


def flow_error(grey, flow, where):
    """Median degrees between the labelled flow and the one that the pixels show."""
    seen = kernels.block_features(grey, 20, 4, ["orientation"])["orientation"]
    apart = np.angle(flow[2:-2, 2:-2] * np.exp(2j * np.radians(seen)), deg=True) / 2
    return np.median(abs(apart[where[2:-2, 2:-2]]))


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("rolled", [False, True])
def test_synthetic_ridges_follow_a_flow_that_is_singular_at_the_marks(pattern, rolled):
    made = synthesise(pattern, rolled, np.random.default_rng(3))
    assert flow_error(made.grey, made.flow, master.at_cells(made.area) == 255) < 4
    found = [
        (in_pixels(at), "core" if index > 0 else "delta") for at, index in singularities(made.flow)
    ]
    for mark in made.marks:
        assert not mark.sure or any(
            abs(at - mark.at) < 4 and kind == mark.kind for at, kind in found
        )
    cores = {"arch": 0, "whorl": 2}.get(pattern, 1)
    assert sum(mark.kind == "core" for mark in made.marks) == cores


def test_some_whorls_are_double_loops_whose_far_cores_face_opposite_ways():
    made = (synthesise("whorl", True, np.random.default_rng(seed)) for seed in range(100))
    pairs = ([mark for mark in one.marks if mark.kind == "core"] for one in made)
    upper, lower = next(pair for pair in pairs if abs(pair[0].at - pair[1].at) > 120)
    assert (upper.direction / lower.direction).real < -0.7


def test_a_saved_master_loads_as_it_was_made(masters):
    made, loaded = corpus.synthetic(0, seed=99), masters[0]
    np.testing.assert_array_equal(loaded.ridges, made.ridges)
    np.testing.assert_allclose(loaded.flow, made.flow, atol=2e-3)
    assert [m.role for m in loaded.marks] == [m.role for m in made.marks]
    assert [m.at for m in loaded.marks] == pytest.approx([m.at for m in made.marks], abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_labels_move_with_the_pixels(masters, seed):
    loop = masters[1]
    pose = Pose(128 + 128j, loop.marks[0].at, 1.2, np.random.default_rng(seed))
    posed = place(loop, pose, (256, 256))
    inside = master.at_cells(posed.pixels(loop.area, 0)) == 255
    grey = posed.pixels(loop.grey, 255).astype(np.uint8)
    assert flow_error(grey, posed.flow, inside) < 4
    assert min(abs(in_pixels(at) - posed.marks[0].at) for at, _ in singularities(posed.flow)) < 4
    period = kernels.block_features(grey)["band_period"][2:6, 2:6]
    assert np.median(posed.period[16:48, 16:48]) == pytest.approx(np.median(period), rel=0.1)
    assert posed.marks[1].role == ("left" if pose.mirrored else "right")


def test_the_poincare_labels_of_an_exact_flow_are_the_exact_labels(masters):
    for made in masters[:4]:
        flow = flow_in_pixels(made)
        labelled = labelling.label(
            made.grey, Lesson(made.area > 0, flow, np.full(flow.shape, 9, np.float32))
        )
        assert labelled.pattern == made.pattern
        for got, exact in zip(
            *(sorted(m.marks, key=lambda k: k.role) for m in (labelled, made)), strict=True
        ):
            outwards = 2.3 * exact.directions[0] * (exact.role == "lower")
            assert abs(got.at + outwards - exact.at) < 2
            assert (
                got.kind == "delta"
                or degrees_apart(degrees(got.directions[0]), degrees(exact.directions[0])) < 5
            )


def flow_in_pixels(made):
    return sample(made.flow, (positions(*made.grey.shape) - 1.5 - 1.5j) / 4)


@pytest.mark.parametrize("seed", range(4))
def test_a_regrown_print_has_new_ridges_along_its_own_flow_and_marks(masters, seed):
    made = regrow(masters[1], np.random.default_rng(seed))
    assert flow_error(made.grey, made.flow, master.at_cells(made.area) == 255) < 6
    for mark in made.marks:
        assert min(abs(in_pixels(at) - mark.at) for at, _ in singularities(made.flow)) < 5
    assert made.pattern == {"right": "left_loop", "left": "right_loop"}[made.marks[1].role]


def test_the_teacher_moves_a_synthetic_point_but_cannot_add_or_remove_one(masters):
    made = masters[1]
    moved = labelling.relabel(made, np.roll(flow_in_pixels(made), 6, axis=0))
    assert [m.at - 6j for m in moved.marks if m.sure] == pytest.approx(
        [m.at for m in made.marks], abs=2
    )
    far = labelling.relabel(made, np.roll(flow_in_pixels(made), 50, axis=0))
    assert len(far.marks) >= 4
    assert not any(mark.sure for mark in far.marks)


def test_several_workers_write_what_one_does(cli, synthetic_folder, composed_folder, tmp_path):
    for workers in "12":
        options = ("--like", synthetic_folder, "--count", 3, "--workers", workers)
        assert cli("synthesise", *options, "--out", tmp_path / workers)[0] == 0
    for name in ("points.csv", "images/00002.png"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()
    assert (
        "fpcore label" in cli("synthesise", "--like", composed_folder, "--out", tmp_path / "3")[2]
    )


def test_a_picture_depends_only_on_its_number_and_seed(masters):
    used, fresh = Renderer(masters, [], 5), Renderer(masters, [], 5)
    for number in range(20):
        used(number * 1000, (64, 64))
    np.testing.assert_array_equal(used(7, (128, 96)).image, fresh(7, (128, 96)).image)
    assert not np.array_equal(
        fresh(7, (128, 96)).image, Renderer(masters, [], 6)(7, (128, 96)).image
    )


@pytest.mark.parametrize("medium", MEDIA)
def test_each_medium_renders_in_grey_and_colour(masters, medium):
    renderer = Renderer(masters, [masters[0].grey[:50, :50]], 0)
    pictures = [renderer(n, (160, 192), medium, 1 + n % 2 * 2) for n in range(12)]
    assert [p.image.shape for p in pictures[:2]] == [(160, 192), (160, 192, 3)]
    ridge = np.mean([p.truth.area == 1 for p in pictures])
    assert ridge == 0 if medium == "decoy" else ridge > 0.15


def test_a_pair_of_pictures_shows_the_same_spot_of_one_finger(masters):
    renderer = Renderer(masters, [], 0)
    for finger in range(8):
        a, b = (
            renderer(2 * finger + i, (128, 128), "live", finger=finger).prints[0] for i in (0, 1)
        )
        assert a.master is b.master
        assert a.pose.to_master(a.pose.spot) == pytest.approx(b.pose.to_master(b.pose.spot))
        assert a.pose.spot != b.pose.spot


def test_a_poses_gradients_take_a_small_step_in_the_picture_onto_the_finger():
    for seed in range(6):
        pose, at, step = Pose(90 + 70j, 200j, 1.3, np.random.default_rng(seed)), 150 + 20j, 2 - 1j
        x, y = ((gradient.conjugate() * step).real for gradient in pose.gradients(at))
        moved = pose.to_master(at + step) - pose.to_master(at)
        assert complex(x, y) == pytest.approx(1.3 * moved, abs=0.02)


@pytest.mark.parametrize("period", [7, 9.3, 12])
def test_the_labelled_period_is_that_of_the_waves(period):
    y, x = np.indices((96, 96))
    measured = ridges.periods(np.sin((0.8 * x + 0.6 * y) * 2 * np.pi / period))
    assert np.median(measured) == pytest.approx(period, rel=0.02)


def test_two_impressions_agree_on_a_point_that_one_of_them_misplaced(masters):
    loop = masters[1]
    off = replace(loop, marks=tuple(replace(mark, at=mark.at + 6) for mark in loop.marks))
    for agreed in refining.between_impressions([loop, off]):
        assert [m.at - 3 for m in agreed.marks] == pytest.approx(
            [m.at for m in loop.marks], abs=0.6
        )


def sideways(label):
    """By 14 px, and not along a core's axis, where a whole folder's shift is taken for a bias."""
    step = 14j * direction(label.angle or 0)
    return replace(label, x=label.x + step.real, y=label.y + step.imag)


def test_refining_moves_a_misplaced_label_to_where_the_model_sees_it(
    cli, synthetic_folder, tmp_path
):
    shutil.copytree(synthetic_folder, tmp_path / "off")
    exact = read_folder(synthetic_folder)[1]
    moved = replace(exact, points=tuple(sideways(p) for p in exact.points))
    write_tables(tmp_path / "off", [moved])
    assert cli("refine", tmp_path / "off", "--out", tmp_path / "mended")[0] == 0
    (mended,) = read_folder(tmp_path / "mended")
    seen = {point.kind: position(point) for point in detect(exact.path).points}
    for before, after in zip(moved.points, mended.points, strict=True):
        assert (
            abs(position(after) - seen[after.kind]) < abs(position(before) - seen[after.kind]) / 3
        )


def test_a_held_out_finger_and_the_prints_regrown_from_it_are_not_learnt(
    synthetic_folder, tmp_path
):
    real, regrown = shutil.copytree(synthetic_folder, tmp_path / "real"), tmp_path / "regrown"
    write_tables(
        real, [replace(one, finger=f"f{i // 2}") for i, one in enumerate(read_folder(real))]
    )
    corpus.write_synthetic(regrown, 10, 0, like=real)
    data = corpus.read([real, regrown], None, 0, share=0.5)
    unseen = {one.finger for one in data.held_out}
    assert 0 < len(unseen) == len(data.held_out) / 2 < 9
    assert not unseen & {one.finger.split()[-1] for one in data.images}
    assert 0 < sum(one.folder == regrown for one in data.images) < 10
