from pathlib import Path, PureWindowsPath

import pytest

from fpcore.cli import inputs


@pytest.mark.parametrize(
    ("places", "root", "names"),
    [
        ([r"C:\x\a.wsq", r"c:\X\y\a.wsq"], r"c:\x", ["a.wsq", "y/a.wsq"]),
        ([r"C:\x\a.wsq", r"D:\x\a.wsq"], "", ["C/x/a.wsq", "D/x/a.wsq"]),
        ([r"C:\a.wsq", r"\\host\share\a.wsq"], "", ["C/a.wsq", "host/share/a.wsq"]),
    ],
)
def test_names_stay_apart_across_drives(places, root, names):
    found = inputs.named(list(map(PureWindowsPath, places)), [False, False])
    assert (found[0].lower(), found[1]) == (root, names)


def test_a_pattern_that_the_shell_left_is_filled_in(tmp_path):
    (tmp_path / "[1]").mkdir()
    for name in ("b.wsq", "a.wsq", "a.png", ".c.wsq"):
        (tmp_path / "[1]" / name).touch()
    found = inputs.find([tmp_path / "[1]/*.wsq", tmp_path / "[1]/?.bmp"])
    assert [file.name for file in found] == ["a.wsq", "b.wsq", "?.bmp"]
    assert Path(found[0].path).is_file()
