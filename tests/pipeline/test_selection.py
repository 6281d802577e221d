import numpy as np
import pytest

import fpcore
from fpcore.pipeline import regions
from fpcore.pipeline.points import Candidate
from fpcore.pipeline.selection import select


def core(at, score):
    return Candidate("core", at, score, 0.5, 1j)


def delta(at, score):
    return Candidate("delta", at, score, 0.5, 0)


DELTAS = [delta(-100 + 100j, 0.99), delta(100 + 100j, 0.98)]


@pytest.mark.parametrize(
    ("found", "scores"),
    [
        ([core(0, 0.9), core(10j, 0.1)], [0.9, 0.9]),
        ([core(0, 0.9), core(60j, 0.4)], [0.9]),
        ([*DELTAS, core(0, 0.9), core(60j, 0.3)], [0.9, 0.5]),
        ([*DELTAS, core(0, 0.9), core(60j, 0.2)], [0.9]),
        ([*DELTAS, core(0, 0.4), core(60j, 0.3)], []),
        ([core(0, 0.9), core(60j, 0.8), core(120j, 0.7)], [0.9, 0.8]),
    ],
)
def test_a_weak_core_is_reported_only_where_the_pattern_needs_it(found, scores):
    assert [one.score for one in select(found, 0.5).cores] == scores


@pytest.mark.parametrize(("apart", "anchors"), [(20, True), (80, False)])
def test_a_faint_core_anchors_a_print_only_beside_a_delta(apart, anchors):
    selected = select([delta(apart, 0.9), core(0, 0.1)], 0.5)
    assert (selected.cores, selected.faint_core is not None) == ([], anchors)


@pytest.mark.parametrize(("with_a_clear_print", "regions_kept"), [(False, [1]), (True, [0, 1])])
def test_a_faint_scrap_counts_only_where_there_is_nothing_better(with_a_clear_print, regions_kept):
    area = np.zeros((60, 120), np.float32)
    area[10:50, 10:50], area[10:16, 10:50] = 0.95, 1
    area[10:40, 70:100] = with_a_clear_print
    labels = regions.network_regions(area, 0.9)
    assert [labels[30, 30], labels[30, 80]][: len(regions_kept)] == regions_kept


def test_a_residue_on_the_sensor_is_a_print_only_if_it_is_alone(loop):
    residue = (loop[0, 0] - (loop[0, 0] - loop.astype(float)) / 20).astype(np.uint8)
    assert fpcore.detect(residue).cores
    (kept,) = fpcore.detect(np.hstack([residue, loop])).prints
    assert kept.box.left >= loop.shape[1]
