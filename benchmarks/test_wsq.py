"""fpcore's WSQ decoder beside NIST's, both in process."""

import pytest

import fpcore

nbis = pytest.importorskip("_wsq")


@pytest.mark.parametrize("decode", [fpcore.read, nbis.decompress], ids=["fpcore", "NBIS"])
@pytest.mark.parametrize("ratio", [12, 4])
def test_decode(benchmark, rolled, decode, ratio):
    assert benchmark(decode, nbis.compress(rolled.tobytes(), *rolled.shape, ratio))
