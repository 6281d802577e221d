from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def normalise(grey: NDArray[np.uint8], multiple: int = 1) -> NDArray[np.float32]: ...
def decode_grid(
    grid: NDArray[np.float32], threshold: float, stride: float = 4.0
) -> NDArray[np.float32]: ...
def nms(proposals: NDArray[np.float32], radius: float, limit: int = 100) -> NDArray[np.intp]: ...
def roi_align(
    features: NDArray[np.float32],
    boxes: NDArray[np.float32],
    bins: int = 12,
    scale: float = 0.25,
    samples: int = 1,
) -> NDArray[np.float32]: ...
def block_features(
    image: NDArray[np.uint8],
    block: int = 32,
    step: int | None = None,
    names: Sequence[str] | None = None,
) -> dict[str, NDArray[np.float32]]: ...
def ridge_periods(grey: NDArray[np.uint8], probes: NDArray[np.float32]) -> NDArray[np.float32]: ...
def label_regions(
    mask: NDArray[np.bool_], join: int = 0, largest_hole: int = 0, smallest_area: int = 1
) -> NDArray[np.int32]: ...
def outlines(labels: NDArray[np.int32], count: int) -> list[NDArray[np.int32]]: ...
