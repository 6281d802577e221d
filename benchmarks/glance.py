"""What the glance loses and saves, on pictures rendered from the folders' held-out fingers.

python benchmarks/glance.py TEXTURES FOLDER...
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import fpcore
from fpcore.datasets import holdout
from fpcore.datasets.labels import read_folder
from fpcore.inference.model import SHIPPED, Model
from fpcore.inference.networks import Networks
from fpcore.pipeline import regions
from fpcore.pipeline.conventions import CELL_PX, DPI
from fpcore.pipeline.glance import Glance
from fpcore.training.labels import corpus, master
from fpcore.training.render.media import MEDIA
from fpcore.training.render.renderer import Renderer

PICTURES, SIDE_PX, SEED = 800, 576, 7
OTHER_DPI = (180, 250, 1000, 2000)


def pictures(textures, folders):
    """The medium, the image and the ridge area by cell. Each medium has its share in training."""
    held_out = [image for folder in folders for image in holdout.split(read_folder(folder))[1]]
    renderer = Renderer([master.load(i) for i in held_out], corpus.textures(textures), SEED)
    media = [medium for medium, share in MEDIA.items() for _ in range(round(share * PICTURES))]
    for number, medium in enumerate(media):
        picture = renderer(number, (SIDE_PX, SIDE_PX), medium, off_scale=False)
        yield medium, picture.image, picture.truth.area == 1


def measures(glance, image, area):
    """Each measure as a part and its whole."""
    read = np.zeros_like(area)
    for frame in glance(fpcore.Scan(image), DPI).frames:
        left, top, right, bottom = (edge // CELL_PX for edge in frame.bounds)
        read[top:bottom, left:right] = True
    labels = regions.label(area.astype(np.float32), 0.5)
    prints = [read[labels == number].mean() for number in range(1, labels.max() + 1)]
    return {
        "read": (read.sum(), read.size),
        "ridge area unread": ((area & ~read).sum(), area.sum()),
        "prints lost": (sum(share < 0.5 for share in prints), len(prints)),
        "taken for another dpi": (glance(fpcore.Scan(image), None).whole.dpi != DPI, 1),
    }


def resolution_told(glance, image, dpi):
    copy = Image.fromarray(image).resize([SIDE_PX * dpi // DPI] * 2, Image.Resampling.LANCZOS)
    return 0.67 < glance(fpcore.Scan(np.asarray(copy)), None).whole.dpi / dpi < 1.5


def report(rendered):
    model, totals = Model.open(SHIPPED), {}
    glance = Glance(model, Networks(model, "cpu", 1))
    for number, (medium, image, area) in enumerate(rendered):
        own = measures(glance, image, area)
        if area.mean() > 0.1 and number % 2:
            dpi = OTHER_DPI[number // 2 % len(OTHER_DPI)]
            own[f"told at {dpi}"] = resolution_told(glance, image, dpi), 1
        row = totals.setdefault(medium, {})
        row |= {name: np.add(row.get(name, 0), pair) for name, pair in own.items()}
    for medium, row in totals.items():
        print(medium)
        for name, (part, whole) in row.items():
            print(f"  {name:<22}{100 * part / max(whole, 1):6.2f}% of {whole}")


if __name__ == "__main__":
    report(pictures(Path(sys.argv[1]), [Path(folder) for folder in sys.argv[2:]]))
