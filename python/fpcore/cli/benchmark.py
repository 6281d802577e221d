"""Times a model on this machine, with the bundled prints."""

from __future__ import annotations

import json
import platform
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpcore import reading
from fpcore.detector import Detector
from fpcore.inference import parallel, runtime, selfcheck
from fpcore.inference.model import SHIPPED, Model
from fpcore.pipeline.conventions import DPI
from fpcore.reading.scan import Pixels

BUDGET_MS = 95
# Width and height: a swipe sensor's frame, a live scan, a rolled print, and a latent.
_SIZES = ((96, 96), (388, 374), (512, 512), (800, 768))
_SLAP_ROWS, _CARD_PX, _ROLLED_PITCH_PX = 1500, 4000, 800
_OUTSIDE = "outside the networks"
_NETWORKS = {"grid": "backbone", "classes": "point head", "answer": "whole-print head"}
_COLD_START = """
import json, re, sys, time
start = time.perf_counter()
import fpcore
fpcore.Detector(sys.argv[1], sys.argv[2]).detect(sys.argv[3])
seconds, peak = time.perf_counter() - start, None
if sys.platform == "linux":
    with open("/proc/self/status") as status:
        peak = int(re.search(r"VmHWM:\\s*(\\d+)", status.read())[1]) * 1024 / 1e6
elif sys.platform == "darwin":
    import resource
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
print(json.dumps({"start_ms": 1000 * seconds, "peak_mb": peak}))
"""


def image_of_size(width: int, height: int) -> Pixels:
    """The middle of the bundled whorl, repeated where it is too small."""
    whorl = reading.load(selfcheck.SAMPLES["whorl"]).pixels
    top, left = max(len(whorl) - height, 0) // 2, max(whorl.shape[1] - width, 0) // 2
    tiled = np.tile(whorl, (-(-height // len(whorl)), -(-width // whorl.shape[1])))
    return np.ascontiguousarray(tiled[top : top + height, left : left + width])


def _spread(times: list[float]) -> dict[str, float]:
    median, worst = np.percentile(times, [50, 99]).tolist()
    return {"median_ms": 1000 * median, "p99_ms": 1000 * worst}


def slap() -> Pixels:
    """The bundled slap, on a live scanner's whole platen."""
    hand = reading.load(selfcheck.SLAP).pixels
    return np.pad(hand, ((0, _SLAP_ROWS - len(hand)), (0, 0)), constant_values=255)


def card() -> Pixels:
    """Eight inches square, with two rows of five rolled prints over two slaps."""
    page = np.full((_CARD_PX, _CARD_PX), 255, np.uint8)
    whorl, hand = (
        reading.load(path).pixels for path in (selfcheck.SAMPLES["whorl"], selfcheck.SLAP)
    )
    for i in range(10):
        top, left = (n * _ROLLED_PITCH_PX + 144 for n in (1 + i // 5, i % 5))
        page[top : top + len(whorl), left : left + whorl.shape[1]] = whorl
    page[-len(hand) :, : hand.shape[1]], page[-len(hand) :, -hand.shape[1] :] = hand[:, ::-1], hand
    return page


def _latency(
    call: Callable[[Pixels], object], name: str, image: Pixels, runs: int, budget: int
) -> dict[str, Any]:
    times = []
    for _ in range(runs + 2):
        start = perf_counter()
        call(image)
        times.append(perf_counter() - start)
    size = "{1}x{0}".format(*image.shape)
    return {"input": name, "size": size, **_spread(times[2:]), "budget_ms": budget}


def _stages(folder: Path | None, device: str, runs: int) -> dict[str, list[float]]:
    """Seconds in each network and outside them, for each call."""
    spent: dict[str, float] = defaultdict(float)

    class TimedSession(runtime.Session):
        def __call__(self, values: NDArray[Any]) -> runtime.Tensors:
            start, outputs = perf_counter(), super().__call__(values)
            name = next((_NETWORKS[key] for key in outputs if key in _NETWORKS), "other networks")
            spent[name] += perf_counter() - start
            return outputs

    class TimedDetector(Detector):
        _session = TimedSession

    detector, image, times = (
        TimedDetector(folder, device),
        image_of_size(512, 512),
        defaultdict(list),
    )
    for _ in range(runs + 2):
        spent.clear()
        start = perf_counter()
        detector.detect(image)
        times[_OUTSIDE].append(perf_counter() - start - sum(spent.values()))
        for name, seconds in spent.items():
            times[name].append(seconds)
    return {name: own[2:] for name, own in times.items()}


def _throughput(detector: Detector, jobs: int, runs: int) -> dict[str, Any]:
    images = [image_of_size(388, 374)] * (runs * jobs)
    list(detector.detect_many(images[: 4 * jobs], DPI, jobs))
    start = perf_counter()
    count = sum(1 for _ in detector.detect_many(images, DPI, jobs))
    return {"threads": jobs, "images_per_s": count / (perf_counter() - start)}


def measure(folder: Path | None, device: str, runs: int) -> dict[str, Any]:
    source, detector = Model.open(folder or SHIPPED), Detector(folder, device)
    differing = selfcheck.differing(detector, source)
    latency = [
        _latency(detector.detect, "print", image_of_size(*size), runs, BUDGET_MS) for size in _SIZES
    ]
    if not source.training["preset"]["as_published"]:
        latency.append(_latency(detector.slap, "slap", slap(), runs, BUDGET_MS))
        # As long as three slaps may take: it holds the rolled prints of two hands as well.
        latency.append(_latency(detector.detect, "card", card(), -(-runs // 10), 3 * BUDGET_MS))
    cores = parallel.job_count(None)
    throughput = [
        _throughput(detector, jobs, runs) for jobs in sorted({min(2**i, cores) for i in range(4)})
    ]
    stages = {name: _spread(times) for name, times in _stages(folder, device, runs).items()}
    medians = {name: spread["median_ms"] for name, spread in stages.items()}
    command = [
        sys.executable,
        "-c",
        _COLD_START,
        str(source.folder),
        device,
        str(selfcheck.SAMPLES["whorl"]),
    ]
    return {
        "model": source.version,
        "device": detector.device,
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version(), "onnxruntime": runtime.version()}
        | {name: version(name) for name in ("fpcore", "numpy", "pillow")},
        "samples_match": not differing,
        "budget_ms": BUDGET_MS,
        "within_budget": all(row["p99_ms"] <= row["budget_ms"] for row in latency),
        **json.loads(subprocess.run(command, capture_output=True, check=True).stdout),
        "percent_outside_onnxruntime": 100 * medians[_OUTSIDE] / sum(medians.values()),
        "latency": latency,
        "stages": [{"stage at 512x512": name, **spread} for name, spread in stages.items()],
        "throughput": throughput,
    }
