from pathlib import Path

import numpy as np
import pytest
from PIL import Image

COMMANDS = [("segment", "--out", "out"), ("detect", "--draw", "out")]


def pictures():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def strip_notes():
    """As 0.1.0 wrote them."""
    for path in Path("out").iterdir():
        with Image.open(path) as picture:
            Image.fromarray(np.asarray(picture)).save(path, compress_level=1)


@pytest.mark.parametrize("notes", [True, False])
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_only_an_images_own_pictures_are_replaced(cli, gallery, loop, command, notes):
    gallery("a/1.png")
    gallery("b/1.png", pixels=np.ascontiguousarray(loop[:, ::-1]))
    cli(*command, "a")
    fresh = pictures()
    if not notes:
        strip_notes()
    before = pictures()
    status, out, err = cli(*command, "b")
    assert (status, out, "--overwrite" in err, pictures()) == (1, "", True, before)
    assert (cli(*command, "a/1.png")[0], pictures()) == (0, fresh)
    assert cli(*command, "b", "--overwrite")[0] == 0
    assert all(content != fresh[name] for name, content in pictures().items())


def test_a_corrected_mask_is_kept(cli, gallery):
    cli(*COMMANDS[0], gallery("1.png") / "1.png")
    Image.new("L", (320, 512), 255).save("out/1.png.mask.png")
    before = pictures()
    assert (cli(*COMMANDS[0], "1.png")[0], pictures()) == (1, before)


@pytest.mark.parametrize("kept", [0, 200])
def test_a_picture_that_a_kill_cut_short_is_replaced(cli, gallery, kept):
    cli(*COMMANDS[1], gallery("1.png") / "1.png")
    before = pictures()
    Path("out/1.png.points.png").write_bytes(before["1.png.points.png"][:kept])
    assert (cli(*COMMANDS[1], "1.png")[0], pictures()) == (0, before)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_repeating_a_command_is_harmless_among_its_own_pictures(cli, gallery, command):
    gallery("out/1.png")
    first = cli(*command, "out"), pictures()
    assert (cli(*command, "out"), pictures()) == first


def test_an_input_is_never_overwritten(cli, gallery):
    root = gallery("a.png", "a.png.points.png")
    before = (root / "a.png.points.png").read_bytes()
    status, _, err = cli("detect", root, "--draw", root, "--overwrite")
    assert (status, "overwrite the input" in err) == (1, True)
    assert cli("detect", root, "--resume", root / "a.png.points.png")[0] == 2
    assert (root / "a.png.points.png").read_bytes() == before


def test_the_masks_of_segment_serve_as_labels(cli, gallery):
    gallery("lab/images/sub/1.bmp")
    cli("segment", "lab/images", "--out", "lab/masks")
    assert '"IoU": 100.0' in cli("evaluate", "lab", "--json")[1]
