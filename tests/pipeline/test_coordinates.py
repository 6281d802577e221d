import numpy as np
import pytest

from fpcore.pipeline.coordinates import HALF, Frame, direction, from_cells, nearest_cell, to_cells


def test_the_outer_edges_of_all_grids_coincide():
    frame = Frame(600, 2400, 600, 1200)
    assert frame.working_size == (500, 1000)
    assert frame.to_caller(-HALF) == from_cells(-HALF) == -HALF
    assert frame.to_caller(500 + 1000j - HALF) == pytest.approx(600 + 2400j - HALF)
    assert (from_cells(0j), to_cells(1.5 + 5.5j)) == (1.5 + 1.5j, 1j)


def test_a_window_shifts_working_positions_and_goes_back_exactly():
    whole = Frame(1000, 800, 1000, 1000)
    window, at = whole.showing((64, 32, 200, 300)), np.array([0, 17.25 + 3j])
    np.testing.assert_allclose(window.to_caller(at), whole.to_caller(at + 64 + 32j))
    np.testing.assert_allclose(window.to_working(window.to_caller(at)), at, atol=1e-9)


def test_angles_are_those_on_the_callers_pixels():
    assert Frame(100, 200, 500, 1000).angle(direction(45)) == pytest.approx(63.4)


@pytest.mark.parametrize(("at", "cell"), [(3.49, (0, 0)), (3.5, (0, 1)), (-9 + 99j, (4, 0))])
def test_a_position_falls_in_the_cell_that_covers_it(at, cell):
    assert nearest_cell(complex(at), (5, 5)) == cell
