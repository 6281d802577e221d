"""How often points are right, by their score and by their print's quality, and at other thresholds.

python benchmarks/calibration.py FOLDER...
"""

import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import fpcore
from fpcore.cli.common import table
from fpcore.datasets.labels import read_folder
from fpcore.evaluation import points

BANDS = {"score": (0, 0.7, 0.8, 0.9, 0.95, 1), "quality": (0, 0.6, 0.7, 0.8, 0.9, 1)}
THRESHOLDS = (0.3, 0.5, 0.7, 0.9)


def judged(image, result):
    """Each point that is a hit or is false, with its score and its print's quality."""
    scale, scored = result.dpi / 500, [label for label in image.points if label.scored]
    doubtful = [label for label in image.points if not label.scored]
    hits = points.pairs(scored, result.points, points.HIT_PX * scale)
    excused = points.pairs(doubtful, result.points, points.UNSCORED_PX * scale)
    for i, point in enumerate(result.points):
        if i in hits or i not in excused:
            quality = next(one.quality for one in result.prints if point in one.points)
            yield {"score": point.score, "quality": quality, "right": i in hits}


def main(folders):
    images = [image for folder in folders for image in read_folder(Path(folder))]
    seen = [one for image in images for one in judged(image, fpcore.detect(image.path, image.dpi))]
    for name, edges in BANDS.items():
        bands = {
            f"{a} to {b}": [one["right"] for one in seen if a < one[name] <= b]
            for a, b in pairwise(edges)
        }
        rows = (
            {name: band, "points": len(v), "right": points.percent(sum(v), len(v))}
            for band, v in bands.items()
        )
        print(table(rows), end="\n\n")
    rows = []
    for threshold in THRESHOLDS:
        detector, total = fpcore.Detector(threshold=threshold), Counter()
        for image in images:
            result = detector.detect(image.path, image.dpi)
            total.update(points.tally(image.points, result.points, result.dpi))
        rows.append({"threshold": threshold, **points.summary(total)})
    print(table(rows))


if __name__ == "__main__":
    main(sys.argv[1:])
