"""What fpcore promises the process that it runs in."""

import itertools
import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fpcore
from fpcore.inference.model import FORMAT_VERSION, SHIPPED
from fpcore.inference.selfcheck import SAMPLES
from helpers import as_wsq, in_new_process, transaction
from records import tagged_image

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
MEMORY = """
        def megabytes(name):
            return int(open("/proc/self/status").read().split(name + ":")[1].split()[0]) / 1000
"""


@linux
@pytest.mark.native  # QEMU has a thread of its own
def test_import_loads_nothing_and_detect_starts_no_thread():
    code = """
        import os, sys
        import fpcore
        assert len(os.listdir("/proc/self/task")) == 1
        assert not {"numpy", "onnxruntime"} & set(sys.modules)
        import numpy
        before = len(os.listdir("/proc/self/task"))
        fpcore.detect(sys.argv[1]), fpcore.segment(sys.argv[1], method="cascade")
        print(len(os.listdir("/proc/self/task")) - before)
        heavy = {"torch", "cv2", "scipy", "sklearn", "wsq", "nistitl", "fpcore.training"}
        print(heavy & set(sys.modules))
    """
    assert in_new_process(code, SAMPLES["loop"]).split() == ["0", "set()"]


def test_run_time_needs_three_packages_and_wsq_starts_no_process(loop, tmp_path):
    code = """
        import sys
        import numpy, onnxruntime, PIL.Image
        before = set(sys.modules)
        sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print(event))
        import fpcore
        fpcore.standards.add_to_transaction(open(sys.argv[1], "rb").read())
        loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(loaded - sys.stdlib_module_names - {"numpy", "onnxruntime", "PIL"})
    """
    image = tagged_image(as_wsq(loop), loop.shape[::-1], f11="WSQ20")
    (tmp_path / "file").write_bytes(transaction([image]))
    assert in_new_process(code, tmp_path / "file") == "{'fpcore'}"


@linux
def test_telemetry_is_off_before_onnx_runtime_loads_and_no_socket_is_open():
    code = """
        import os, sys
        os.environ.pop("ORT_DISABLE_TELEMETRY", None)
        def watch(event, details):
            if event == "import" and details[0] == "onnxruntime":
                print(os.environ.get("ORT_DISABLE_TELEMETRY"))
        sys.addaudithook(watch)
        import fpcore
        fpcore.detect(sys.argv[1])
        opened = [fd for fd in os.listdir("/proc/self/fd") if int(fd) > 2]
        links = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in opened]
        print(sum("socket" in link for link in links))
    """
    assert in_new_process(code, SAMPLES["loop"]).split() == ["1", "0"]


# QEMU aborts when the child of a process with threads starts one.
@linux
@pytest.mark.parametrize("threads", [1, pytest.param(2, marks=pytest.mark.native)])
def test_a_forked_child_uses_and_drops_an_inherited_detector(threads):
    code = """
        import gc, os, signal, sys, warnings
        import fpcore
        warnings.simplefilter("ignore", DeprecationWarning)
        detector = fpcore.Detector(device="cpu", threads=int(sys.argv[2]))
        before = detector.detect(sys.argv[1])
        if os.fork() == 0:
            signal.alarm(60)
            same = detector.detect(sys.argv[1]) == before
            del detector
            gc.collect()
            sys.exit(0 if same else 1)
        print(os.wait()[1], detector.detect(sys.argv[1]) == before)
    """
    assert in_new_process(code, SAMPLES["loop"], threads) == "0 True"


@linux
@pytest.mark.native
def test_peak_memory_on_one_print_and_on_sixteen_megapixels():
    code = f"""{MEMORY}
        import sys, fpcore, numpy
        fpcore.detect(sys.argv[1])
        print(megabytes("VmHWM"))
        card = numpy.tile(fpcore.read(sys.argv[1])[0].pixels, (8, 8))[:4000, :4000]
        fpcore.detect(card), fpcore.segment(card)
        print(megabytes("VmHWM"))
    """
    small, large = map(float, in_new_process(code, SAMPLES["whorl"]).split())
    assert small < 150
    assert large < 500


@linux
@pytest.mark.native
def test_memory_stays_flat_over_mixed_sizes():
    code = f"""{MEMORY}
        import sys, fpcore, numpy
        whorl, rng = fpcore.read(sys.argv[1])[0].pixels, numpy.random.default_rng(0)
        for calls in (300, 1200):
            for height, width in rng.integers(1, 512, (calls, 2)):
                fpcore.detect(whorl[:height, :width])
            print(megabytes("VmRSS"))
    """
    early, late = map(float, in_new_process(code, SAMPLES["whorl"]).split())
    assert late - early < 15


def test_threads_share_a_detector_and_get_identical_results(loop, whorl, latent):
    detector, images = fpcore.Detector(), [loop, whorl, latent] * 8
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(detector.detect, images)) == [detector.detect(i) for i in images[:3]] * 8
        )


def test_a_detector_pickles_with_its_settings(loop):
    detector = fpcore.Detector(SHIPPED, "cpu", 2, 0.7)
    copy = pickle.loads(pickle.dumps(detector))
    assert (copy.threshold, copy.detect(loop)) == (0.7, detector.detect(loop))


@pytest.mark.parametrize("jobs", [1, 3])
def test_detect_many_streams_in_order_and_reads_little_ahead(whorl, jobs):
    widths = itertools.count(100)
    results = fpcore.Detector().detect_many((whorl[:, :width] for width in widths), jobs=jobs)
    assert [result.width for result in itertools.islice(results, 10)] == list(range(100, 110))
    assert next(widths) <= 110 + 2 * jobs


@pytest.mark.parametrize("last", [lambda: b"junk", lambda: fpcore.read(b"junk")])
def test_detect_many_raises_in_turn(loop, loop_result, last):
    results = fpcore.Detector().detect_many(
        (make() for make in (loop.copy, loop.copy, last)), jobs=2
    )
    assert [next(results), next(results)] == [loop_result] * 2
    with pytest.raises(fpcore.InputError):
        next(results)


def test_detect_many_keeps_frames_from_a_reused_buffer_apart(loop):
    def capture(buffer):
        for shift in range(0, 60, 10):
            buffer[:] = np.roll(loop, shift, axis=0)
            yield buffer

    detector, buffer = fpcore.Detector(), np.empty_like(loop)
    assert list(detector.detect_many(capture(buffer), jobs=3)) == [
        detector.detect(i) for i in capture(buffer)
    ]


@pytest.mark.parametrize(
    "settings", [{"threads": 0}, {"threads": 1.5}, {"threshold": 2}, {"device": "gpu"}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(fpcore.InputError, match=next(iter(settings))):
        fpcore.Detector(**settings)


def rewrite(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "cannot read"),
        (lambda f: (f / "head.onnx").unlink(), "head.onnx"),
        (lambda f: (f / "backbone.onnx").write_bytes(b"x"), "checksum"),
        (lambda f: (f / "manifest.json").write_text("{"), "damaged"),
        (lambda f: (f / "manifest.json").write_text("[]"), "damaged"),
        (lambda f: rewrite(f / "manifest.json", thresholds={"point": "high"}), "damaged"),
        (
            lambda f: rewrite(f / "manifest.json", format_version=FORMAT_VERSION + 1),
            "upgrade fpcore",
        ),
    ],
)
def test_a_damaged_or_newer_model_raises_model_error(tmp_path, damage, message):
    damage(shutil.copytree(SHIPPED, tmp_path / "model"))
    with pytest.raises(fpcore.ModelError, match=message):
        fpcore.Detector(tmp_path / "model")


def test_the_shipped_model_is_small_and_holds_no_pickle():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 8_000_000
    assert {path.suffix for path in SHIPPED.iterdir()} <= {".onnx", ".json", ".npy", ".npz", ".md"}


@pytest.mark.native
@pytest.mark.skipif(not shutil.which("cmake") or sys.platform == "win32", reason="needs cmake")
def test_the_kernels_link_from_cmake(tmp_path):
    example = Path(__file__).parents[2] / "cpp" / "example"
    subprocess.run(["cmake", "-S", example, "-B", tmp_path], check=True)
    subprocess.run(["cmake", "--build", tmp_path, "--parallel", "2"], check=True)
    assert subprocess.check_output([tmp_path / "example"], text=True) == "orientation 90\n"
