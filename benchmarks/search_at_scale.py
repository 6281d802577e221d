"""FAISS on a large gallery, on one thread: time for a query, memory, and what each index loses.

python benchmarks/search_at_scale.py FOLDER... [--count 1000000]

The labelled folders need a `finger` column. Each finger's first impression is enrolled, and its
second is a probe. The rest of the gallery is drawn from the normal distribution that has the mean
and the covariance of the folders' vectors, and scaled to unit length.
"""

import argparse
import time
from pathlib import Path

import faiss
import numpy as np

import fpcore
from fpcore.cli.common import at_least, table
from fpcore.datasets.labels import read_folder
from fpcore.evaluation.impressions import mates

LISTS, VISITED_LISTS = 1024, (16, 64, 256)
BEST, MOST_PROBES, TIMED_PROBES, CHUNK = 100, 200, 30, 100_000


def real_vectors(folders):
    """All of them, and then (enrolled, probe) for each finger."""
    images = [image for folder in folders for image in read_folder(folder)]
    detector = fpcore.Detector()
    results = (detector.detect(image.path, image.dpi, vectors=True) for image in images)
    found = [result.prints[0].vector if result.prints else None for result in results]
    fingers = ([found[i] for i in own if found[i] is not None] for own in mates(images))
    pairs = [own[:2] for own in fingers if len(own) > 1][:MOST_PROBES]
    if not pairs:
        raise SystemExit("no finger has two impressions; give images.csv a `finger` column")
    return np.array([vector for vector in found if vector is not None]), np.array(pairs)


def gallery_like(real, enrolled, count):
    """Probe i's mate is row i."""
    rng, mean = np.random.default_rng(0), real.mean(axis=0)
    _, spreads, axes = np.linalg.svd((real - mean) / np.sqrt(len(real)), full_matrices=False)
    mixing, gallery = (
        (spreads[:, None] * axes).astype(np.float32),
        np.empty((count, len(mean)), "f"),
    )
    for start in range(0, count, CHUNK):
        rows = gallery[start : start + CHUNK]
        rows[:] = mean + rng.standard_normal((len(rows), len(mixing)), np.float32) @ mixing
    faiss.normalize_L2(gallery)
    gallery[: len(enrolled)] = enrolled
    return gallery


def megabytes(index):
    sizes = []
    faiss.write_index(index, faiss.PyCallbackIOWriter(lambda b: sizes.append(len(b)) or len(b)))
    return sum(sizes) / 1e6


def query_ms(index, probes):
    times = []
    for probe in probes[:TIMED_PROBES]:
        start = time.perf_counter()
        index.search(probe[None], BEST)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def measured(gallery, probes):
    """A row for each index. The first is exact."""
    exact, mate = None, np.arange(len(probes))[:, None]
    for name in ("Flat", "SQ8", f"IVF{LISTS},Flat", f"IVF{LISTS},SQ8"):
        index = faiss.index_factory(gallery.shape[1], name, faiss.METRIC_INNER_PRODUCT)
        index.train(gallery[-40 * LISTS :])
        index.add(gallery)
        for visited in VISITED_LISTS if "IVF" in name else ("-",):
            if "IVF" in name:
                index.nprobe = visited
            found = index.search(probes, max(len(gallery) // 100, BEST))[1]
            exact = found[:, :BEST] if exact is None else exact
            kept = [np.isin(*pair) for pair in zip(exact, found[:, :BEST], strict=True)]
            yield {
                "index": name,
                "nprobe": visited,
                "ms a query": query_ms(index, probes),
                "MB": megabytes(index),
                f"exact best {BEST} kept": 100 * float(np.mean(kept)),
                f"mate in best {BEST}": 100 * float((found[:, :BEST] == mate).any(axis=1).mean()),
                "mate in best 1%": 100 * float((found == mate).any(axis=1).mean()),
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--count", type=at_least(40 * LISTS), default=1_000_000)
    options = parser.parse_args()
    faiss.omp_set_num_threads(1)
    real, pairs = real_vectors(options.folders)
    print(f"{options.count} vectors like {len(real)} real ones; {len(pairs)} probes")
    print(table(measured(gallery_like(real, pairs[:, 0], options.count), pairs[:, 1].copy()), 2))
