from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from fpcore import InputError
from fpcore.datasets.fingertips import Fingertip
from fpcore.datasets.labels import Label, read_folder, write_tables
from fpcore.datasets.warps import Warp

CLEAN = "image,kind,x,y,angle,scored\na.png,core,10.5,20,270,1\na.png,delta,30,40.25,,0\n"
NOTED = CLEAN.replace("scored", "scored,note").replace(",1\n", ",1,{}\n").replace(",0\n", ",0,{}\n")
EXPECTED = (Label("core", 10.5, 20, 270), Label("delta", 30, 40.25, None, False))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    Image.new("L", (8, 8)).save(tmp_path / "images/a.png")
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n") + ",,,\n\n",
        "sep=,\nMarked in March\n\n" + CLEAN,
        CLEAN.replace("image,kind,x,y", "Image,Kind,X,Y").replace("core", "Core"),
        CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
        NOTED.format('5" card', '"so" faint'),
        NOTED.format('"smudged,\nand faint, too"', "page\x0cbreak\u2028"),
    ],
)
def test_labels_read_as_spreadsheets_save_them(folder, text):
    (folder / "points.csv").write_bytes(text.encode())
    assert read_folder(folder)[0].points == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("kind", "type").encode(), "header line"),
        (CLEAN.replace("angle", "x").encode(), "two columns named x"),
        (CLEAN.replace("delta", "loop").encode(), "line 3: kind is 'loop'"),
        (CLEAN.replace("10.5", "nan").encode(), "line 2: x is 'nan'"),
        (CLEAN.replace("10.5", "").encode(), "line 2: x is ''"),
        (CLEAN.replace("10.5", '"1,050"').encode(), "thousands"),
        (CLEAN.replace("10.5", "10,5").encode(), "more cells than columns"),
        (CLEAN.replace("a.png,delta", "b.png,delta").encode(), "'b.png'"),
        (NOTED.format('"smudged', "").encode(), "line 2: a quote is not closed"),
        (NOTED.format('"smudged', 'card of 5"').encode(), "line 2: a quote is not closed"),
        (NOTED.format('"smudged', "x" * 200_000).encode(), "line 2: a quote is not closed"),
        (CLEAN.replace(",,0\n", ',",0').encode(), "line 3: a quote is not closed"),
        (CLEAN.replace("delta", "x" * 9000).encode(), r"^.{1,400}$"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_label_file_is_refused_with_its_line(folder, content, message):
    (folder / "points.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_folder(folder)


@pytest.mark.parametrize("ridge", [np.uint8(255), np.uint8(1), True, np.uint16(65535)])
def test_masks_read_at_any_depth(folder, ridge):
    (folder / "masks").mkdir()
    Image.fromarray(np.eye(8, dtype=bool) * ridge).save(folder / "masks/a.png")
    np.testing.assert_array_equal(read_folder(folder)[0].mask((8, 8)), np.eye(8) * 255)


def test_a_mask_of_the_wrong_size_or_colour_is_refused(folder):
    (folder / "masks").mkdir()
    Image.fromarray(np.eye(8, dtype=np.uint8)[..., None] * np.uint8([255, 0, 0])).save(
        folder / "masks/a.png"
    )
    for shape, message in (((9, 8), "shape"), ((8, 8), "paint ridge area white")):
        with pytest.raises(InputError, match=message):
            read_folder(folder)[0].mask(shape)


def save_mask(path):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.eye(8, dtype=np.uint8) * 255).save(path)


@pytest.mark.parametrize(
    "name", ["masks/a.PNG", "masks/A.tif", "masks/a.png.mask.png", "masks/a.png.png", "Masks/a.png"]
)
def test_a_mask_is_found_under_its_usual_names(folder, name):
    Image.new("L", (8, 8)).save(folder / "images/b.png")
    save_mask(folder / name)
    save_mask((folder / name).with_name("a.png.overlay.png"))
    a, b = read_folder(folder)
    np.testing.assert_array_equal(a.mask((8, 8)), np.eye(8) * 255)
    assert b.mask((8, 8)) is None


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a copy.png"], "a copy.png is the mask of no image"), (["a.bmp", "a.tif"], "both fit")],
)
def test_a_mask_is_not_passed_over_in_silence(folder, names, message):
    for name in names:
        save_mask(folder / "masks" / name)
    with pytest.raises(InputError, match=message):
        read_folder(folder)
    save_mask(folder / "masks/a.png")
    assert read_folder(folder)[0].mask_file.name == "a.png"


def test_an_accent_is_the_same_however_it_is_stored(folder):
    (folder / "images/a.png").rename(folder / "images/e\u0301.png")
    (folder / "images.csv").write_text("image\n\xe9.png", encoding="utf-8")
    (folder / "points.csv").write_text(CLEAN.replace("a.png", "\xe9.png"), encoding="utf-8")
    assert read_folder(folder)[0].points == EXPECTED


def test_a_table_is_found_in_any_case(folder):
    (folder / "Points.CSV").write_text(CLEAN)
    assert read_folder(folder)[0].points == EXPECTED


def test_every_label_comes_back_as_it_was_written(folder):
    image = replace(
        read_folder(folder)[0],
        dpi=569,
        points=EXPECTED,
        finger="=left\rthumb",
        pattern="arch",
        second="tented_arch",
        warp=Warp.similarity(2j, 3 + 4j),
        fingertips=(Fingertip(7, 1 + 2j, 3 + 4.5j), Fingertip(8, 5j, 6j)),
    )
    write_tables(folder, [image])
    assert read_folder(folder) == [image]
    assert image.warp(10 + 1j) == pytest.approx(1 + 24j)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("fingers.csv", "a.png,11,0,0,0,9", "line 2: position is '11'"),
        ("fingers.csv", "a.png,2,0,0,0,9\na.png,2,5,0,5,9", "once for each image"),
        ("fingers.csv", "a.png,2,0,0,0,9\na.png,7,5,0,5,9", "one hand"),
        ("fingers.csv", "a.png,2,1,1,1,1", "apart from the tip"),
        ("images.csv", "image;dpi\na.png;1.000", "line 2: dpi is '1.000'"),
        ("warps.json", "[1, 2]", "no object of warps"),
        ("warps.json", '{"a.png": [[1, 2], [3, 4]]}', "two lists of ten"),
        ("warps.json", '{"a": []}', "none of the folder's images"),
    ],
)
def test_other_doubtful_labels_are_refused(folder, name, text, message):
    header = "image,position,tip_x,tip_y,crease_x,crease_y\n" * (name == "fingers.csv")
    (folder / name).write_text(header + text)
    with pytest.raises(InputError, match=message):
        read_folder(folder)
