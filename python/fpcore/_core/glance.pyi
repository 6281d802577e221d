import numpy as np
from numpy.typing import NDArray

BLOCK_PX: int
TEXTURE_CHANNELS: int
WEIGHTS: int
WIDTHS: tuple[int, ...]

def luma(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]: ...
def halve(grey: NDArray[np.uint8]) -> NDArray[np.uint8]: ...
def resample(
    pixels: NDArray[np.uint8], size: tuple[int, int], box: tuple[float, float, float, float]
) -> NDArray[np.uint8]: ...
def textures(grey: NDArray[np.uint8]) -> NDArray[np.float32]: ...
def ridge_map(grey: NDArray[np.uint8], weights: NDArray[np.float32]) -> NDArray[np.float32]: ...
def patches(
    ridge_map: NDArray[np.float32], least: float, least_peak: float
) -> tuple[
    list[tuple[tuple[int, int, int, int], int, tuple[int, int], float]], NDArray[np.int32]
]: ...
