import pytest

from helpers import encoded


@pytest.fixture
def gallery(tmp_path, monkeypatch, loop):
    """Writes an image, by default a loop, under each name in the working folder."""
    monkeypatch.chdir(tmp_path)

    def make(*names, pixels=loop):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(encoded(pixels, "BMP"))
        return tmp_path

    return make
