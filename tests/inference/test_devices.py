"""Device selection against a stand-in for ONNX Runtime's CUDA build, and on a real GPU if any."""

import numpy as np
import pytest

import fpcore
from fpcore.inference import runtime
from helpers import assert_same_points

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


@pytest.fixture
def pretend(monkeypatch):
    """Makes CUDA "absent", "raise", fall back "silently" or "work"; the CPU does the sums."""
    onnxruntime, calls = runtime._onnxruntime(), {"sessions": []}

    def install(behaviour):
        class Session(onnxruntime.InferenceSession):
            def __init__(self, content, options, providers, **settings):
                calls["sessions"].append((options, providers))
                if providers != [CPU] and behaviour == "raise":
                    raise RuntimeError("libcudnn.so.9 is missing")
                super().__init__(content, options, [CPU], **settings)
                self.claimed = [CUDA, CPU] if providers != [CPU] and behaviour == "work" else [CPU]

            def get_providers(self):
                return self.claimed

        monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
        monkeypatch.setattr(
            onnxruntime, "get_available_providers", lambda: [CUDA, CPU][behaviour == "absent" :]
        )
        return calls

    return install


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("absent", "pip install onnxruntime-gpu"),
        ("raise", "libcudnn"),
        ("silently", "did not load"),
    ],
)
def test_without_a_working_gpu_auto_falls_back_and_cuda_raises(pretend, behaviour, message):
    pretend(behaviour)
    assert fpcore.Detector().device == "cpu"
    with pytest.raises(fpcore.DeviceError, match=message):
        fpcore.Detector(device="cuda")


@pytest.mark.parametrize(
    ("asked", "got"), [("auto", "cuda:0"), ("cuda:1", "cuda:1"), ("cpu", "cpu")]
)
def test_a_working_gpu_is_used_as_asked(pretend, asked, got):
    pretend("work")
    assert fpcore.Detector(device=asked).device == got


def test_the_graphs_give_the_same_points_unfused_as_a_gpu_runs_them(loop, loop_result, pretend):
    calls = pretend("work")
    assert_same_points(fpcore.Detector(device="cuda:1").detect(loop).points, loop_result.points)
    assert calls["sessions"][0][1][0][1]["cudnn_conv_algo_search"] == "HEURISTIC"


def test_sessions_have_one_thread_and_do_not_spin(pretend):
    calls = pretend("absent")
    fpcore.Detector()
    assert {options.intra_op_num_threads for options, _ in calls["sessions"]} == {1}
    assert (
        calls["sessions"][0][0].get_session_config_entry("session.intra_op.allow_spinning") == "0"
    )


def test_telemetry_is_also_switched_off_by_the_call_that_windows_needs(monkeypatch):
    calls, onnxruntime = [], runtime._onnxruntime()
    monkeypatch.setattr(onnxruntime, "disable_telemetry_events", lambda: calls.append(1))
    fpcore.Detector(device="cpu")
    assert calls


def test_a_real_gpu_agrees_with_the_cpu(whorl, latent, capfd):
    """Not to the last digit: the CPU sums in integers, and CUDA in floating point."""
    try:
        gpu = fpcore.Detector(device="cuda")
    except fpcore.DeviceError:
        pytest.skip("needs a GPU and onnxruntime-gpu")
    cpu = fpcore.Detector(device="cpu")
    for image in (whorl, latent, np.tile(whorl, (1, 5))):
        assert_same_points(gpu.detect(image).points, cpu.detect(image).points)
        np.testing.assert_allclose(
            gpu.segment(image).probability, cpu.segment(image).probability, atol=0.15
        )
    assert capfd.readouterr() == ("", "")
