"""fpcore's WSQ decoder beside NIST's, both in process."""

import pytest

import fpcore

nbis = pytest.importorskip("_wsq")


@pytest.mark.parametrize("decode", [fpcore.read, nbis.decompress], ids=["fpcore", "NBIS"])
def test_decode(benchmark, rolled, decode):
    assert benchmark(decode, nbis.compress(rolled.tobytes(), *rolled.shape, 12))
