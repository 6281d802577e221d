import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fpcore
from fpcore.inference.selfcheck import SAMPLES, SLAP


def _folder(setting):
    if not os.environ.get(setting):
        pytest.skip(f"set {setting} to run this test; see docs/development.md")
    return Path(os.environ[setting])


@pytest.fixture(scope="session")
def data():
    return _folder("FPCORE_DATA")


@pytest.fixture(scope="session")
def acceptance():
    return _folder("FPCORE_ACCEPTANCE")


@pytest.fixture(scope="session")
def whorl():
    return np.asarray(Image.open(SAMPLES["whorl"]))


@pytest.fixture(scope="session")
def loop():
    return np.asarray(Image.open(SAMPLES["loop"]))


@pytest.fixture(scope="session")
def latent():
    return np.asarray(Image.open(SAMPLES["latent"]))


@pytest.fixture(scope="session")
def slap():
    """A right hand, with the joint below each fingertip."""
    return np.asarray(Image.open(SLAP))


@pytest.fixture(scope="session")
def loop_result(loop):
    result = fpcore.detect(loop)
    assert (len(result.cores), len(result.deltas)) == (1, 1)
    return result


@pytest.fixture(scope="session")
def synthetic_folder(tmp_path_factory):
    from fpcore.training.labels.corpus import write_synthetic

    folder = tmp_path_factory.mktemp("synthetic")
    write_synthetic(folder, 18, seed=99)
    return folder


@pytest.fixture(scope="session")
def composed_folder(tmp_path_factory, synthetic_folder):
    from fpcore.cli import main

    folder = tmp_path_factory.mktemp("composed")
    arguments = ["--medium", "latent", "--count", "18", "--seed", "99", "--out", str(folder)]
    assert main(["compose", str(synthetic_folder), *arguments]) == 0
    return folder


@pytest.fixture
def cli(capfd):
    """Runs the command in this process, and returns its status, stdout and stderr."""
    from fpcore.cli import main

    def run(*arguments):
        capfd.readouterr()
        return main([str(argument) for argument in arguments]), *capfd.readouterr()

    return run
