"""Times a model on this machine, with the bundled prints."""

from __future__ import annotations

import json
import platform
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from fpcore import kernels, reading
from fpcore.detector import Detector
from fpcore.inference import parallel, runtime, selfcheck
from fpcore.inference.model import SHIPPED, Model
from fpcore.pipeline.conventions import DPI
from fpcore.reading.scan import Pixels

BUDGET_MS = 95
# Width and height: a swipe sensor's frame, a live scan, a rolled print, a latent, and a slap.
_SIZES = ((96, 96), (388, 374), (512, 512), (800, 768), (1600, 1500))
_LARGEST_IN_BUDGET = 800 * 768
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


def _timed(call: Callable[..., Any], times: list[float]) -> Callable[..., Any]:
    """Adds each call's duration to the last entry of `times`."""

    def wrapper(*arguments: Any) -> Any:
        start = perf_counter()
        result = call(*arguments)
        times[-1] += perf_counter() - start
        return result

    return wrapper


def _latency(detector: Detector, size: tuple[int, int], runs: int) -> dict[str, Any]:
    image, times = image_of_size(*size), []
    for _ in range(runs + 3):
        start = perf_counter()
        detector.detect(image, DPI)
        times.append(perf_counter() - start)
    return {"size": "{}x{}".format(*size), **_spread(times[3:])}


def _stages(detector: Detector, runs: int) -> dict[str, list[float]]:
    """Instruments the detector, so it is of no further use."""
    image, networks = image_of_size(512, 512), detector.networks
    times: dict[str, list[float]] = {
        name: [] for name in ("normalise", "backbone", "point head", "print head")
    }
    networks.step_one = _timed(networks.step_one, times["backbone"])  # type: ignore[method-assign]
    networks.head = _timed(networks.head, times["point head"])
    networks.print_head = networks.print_head and _timed(networks.print_head, times["print head"])
    rest = []
    for _ in range(runs):
        for own in times.values():
            own.append(0)
        _timed(kernels.normalise, times["normalise"])(image)
        start = perf_counter()
        detector.detect(image, DPI)
        rest.append(perf_counter() - start - sum(own[-1] for own in times.values()))
    return times | {"the rest": rest}


def _throughput(detector: Detector, jobs: int, runs: int) -> dict[str, Any]:
    images = [image_of_size(388, 374)] * (runs * jobs)
    list(detector.detect_many(images[: 4 * jobs], DPI, jobs))
    start = perf_counter()
    count = sum(1 for _ in detector.detect_many(images, DPI, jobs))
    return {"threads": jobs, "images_per_s": count / (perf_counter() - start)}


def measure(folder: Path | None, device: str, runs: int) -> dict[str, Any]:
    source, detector = Model.open(folder or SHIPPED), Detector(folder, device)
    differing = selfcheck.differing(detector, source)
    latency = [_latency(detector, size, runs) for size in _SIZES]
    budgeted = [
        row for row, (w, h) in zip(latency, _SIZES, strict=True) if w * h <= _LARGEST_IN_BUDGET
    ]
    cores = parallel.job_count(None)
    throughput = [
        _throughput(detector, jobs, runs) for jobs in sorted({min(2**i, cores) for i in range(4)})
    ]
    stages = {name: _spread(times) for name, times in _stages(detector, runs).items()}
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
        "within_budget": all(row["p99_ms"] <= BUDGET_MS for row in budgeted),
        **json.loads(subprocess.run(command, capture_output=True, check=True).stdout),
        "percent_outside_onnxruntime": 100
        * (medians["normalise"] + medians["the rest"])
        / sum(medians.values()),
        "latency": latency,
        "stages": [{"stage at 512x512": name, **spread} for name, spread in stages.items()],
        "throughput": throughput,
    }
