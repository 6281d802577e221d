import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", KERAS_BACKEND="torch")

import pytest

import fpcore
from fpcore.cli.benchmark import image_of_size

SIZES = [(96, 96), (388, 374), (512, 512), (800, 768), (4000, 4000)]


@pytest.fixture(scope="session")
def detector():
    return fpcore.Detector(device="cpu")


@pytest.fixture(params=SIZES, ids=lambda size: "{}x{}".format(*size))
def image(request):
    return image_of_size(*request.param)


@pytest.fixture(scope="session")
def rolled():
    return image_of_size(512, 512)
