"""The share of points that an untagged, resampled copy of each 500 dpi image keeps within 8 px.

python benchmarks/untagged.py FOLDER...
"""

import sys
from collections import Counter
from pathlib import Path

from PIL import Image

import fpcore
from fpcore.datasets.labels import Label, read_folder
from fpcore.evaluation.points import pairs, percent


def main(folders):
    kept, total, misjudged = Counter(), 0, 0
    images = [
        image for folder in folders for image in read_folder(Path(folder)) if image.dpi == 500
    ]
    for image in images:
        pixels = fpcore.read(image.path)[0].pixels
        original = fpcore.detect(pixels, 500).points
        total, misjudged = total + len(original), misjudged + (fpcore.detect(pixels).dpi != 500)
        for dpi in (180, 300, 1000, 2000):
            scale, copy = dpi / 500, Image.fromarray(pixels)
            copy = copy.resize([round(n * scale) for n in copy.size], Image.Resampling.LANCZOS)
            moved = [
                Label(p.kind, (p.x + 0.5) * scale - 0.5, (p.y + 0.5) * scale - 0.5)
                for p in original
            ]
            kept[dpi] += len(pairs(moved, fpcore.detect(copy).points, 8 * scale))
    print(f"{misjudged} of {len(images)} images at 500 dpi were taken for another resolution")
    for dpi, count in kept.items():
        print(f"{dpi} dpi: {percent(count, total):.1f}% of {total} points")


if __name__ == "__main__":
    main(sys.argv[1:])
