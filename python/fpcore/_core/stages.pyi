import numpy as np
from numpy.typing import NDArray

def stem_input(grey: NDArray[np.uint8], multiple: int) -> NDArray[np.uint8]: ...
def read_grid(
    grid: NDArray[np.uint8], steps: NDArray[np.float32], rows: int, columns: int, threshold: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
def merged_patches(
    fine: NDArray[np.uint8],
    coarse: NDArray[np.uint8],
    boxes: NDArray[np.float32],
    bins: int,
    scale: float,
    step: float,
) -> NDArray[np.float32]: ...
def print_view(
    maps: NDArray[np.float32],
    labels: NDArray[np.int32],
    number: int,
    marks: NDArray[np.float32],
    origin: complex,
    step: complex,
    rows: int,
    columns: int,
    usual_period: float,
) -> NDArray[np.float32]: ...
def enlarge(
    cells: NDArray[np.float32],
    first: complex,
    step: complex,
    out: NDArray[np.float32] | NDArray[np.bool_],
) -> None: ...
