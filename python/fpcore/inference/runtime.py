"""The one module that talks to ONNX Runtime."""

from __future__ import annotations

import ctypes
import os
import re
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpcore.errors import DeviceError, InputError, ModelError, excerpt

Tensors = dict[str, NDArray[Any]]
Head = Callable[[NDArray[np.float32]], Tensors]

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_FATAL_ONLY = 4


def _onnxruntime() -> Any:
    # The library reads this as it loads; its own switch alone comes too late.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def version() -> str:
    return str(_onnxruntime().__version__)


def check_device(device: str) -> None:
    if not isinstance(device, str) or not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InputError(
            f"device is {excerpt(repr(device))}; pass 'auto', 'cpu', 'cuda' or such as 'cuda:1'"
        )


class Session:
    """One network, safe to share between threads and to inherit through `fork`.

    `device` is where it really runs: "cpu" or "cuda:N".
    """

    def __init__(self, content: bytes, device: str = "cpu", threads: int = 1) -> None:
        self._content, self._threads, self._wanted = content, threads, device
        self._lock = threading.Lock()
        self._inner: Any = None
        self._open()
        _SESSIONS.add(self)

    def __call__(self, values: NDArray[Any]) -> Tensors:
        """Runs a network that has one input."""
        inner = self._inner or self._open()
        return dict(zip(self.outputs, inner.run(self.outputs, {"input": values}), strict=True))

    def shrink(self, values: NDArray[Any]) -> None:
        """Gives idle memory back to the system. That needs a run, so pass the smallest input."""
        options = _onnxruntime().RunOptions()
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        (self._inner or self._open()).run(self.outputs[-1:], {"input": values}, options)

    def _open(self) -> Any:
        with self._lock:
            if self._inner is None:
                self.device, inner = self._on_best_device()
                self.outputs = [output.name for output in inner.get_outputs()]
                self._inner = inner
            return self._inner

    def _on_best_device(self) -> tuple[str, Any]:
        if self._wanted != "cpu":
            index = int(self._wanted.partition(":")[2] or 0)
            try:
                return f"cuda:{index}", self._on_cuda(index)
            except DeviceError:
                if self._wanted != "auto":
                    raise
        try:
            return "cpu", self._build([_CPU])
        except Exception as error:  # its error classes share no base
            raise ModelError(
                f"ONNX Runtime cannot load the model: {error}; restore the model folder, or "
                "upgrade onnxruntime"
            ) from error

    def _on_cuda(self, index: int) -> Any:
        if _CUDA not in _onnxruntime().get_available_providers():
            raise DeviceError(
                "this build of ONNX Runtime has no CUDA; run `pip uninstall onnxruntime "
                "onnxruntime-gpu`, then `pip install onnxruntime-gpu`, or pass device='cpu'"
            )
        fix = (
            "install the driver, CUDA and cuDNN that onnxruntime-gpu names, check the device's "
            "number, do not fork after using CUDA, or pass device='cpu'"
        )
        # An exhaustive search would stall on every new image size; TF32 would move the results.
        settings = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": 0}
        if index:  # naming a device, even the default one, makes it warn on stderr
            settings["device_id"] = index
        try:
            inner = self._build([(_CUDA, settings), _CPU])
        except Exception as error:
            raise DeviceError(f"cuda:{index} failed to load ({error}); {fix}") from error
        if _CUDA not in inner.get_providers():
            raise DeviceError(f"cuda:{index} is listed but did not load; {fix}")
        return inner

    def _build(self, providers: list[Any]) -> Any:
        onnxruntime = _onnxruntime()
        if os.environ["ORT_DISABLE_TELEMETRY"] != "0":
            onnxruntime.disable_telemetry_events()  # Windows ignores the variable
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = self._threads, 1
        options.log_severity_level = _FATAL_ONLY
        options.enable_mem_pattern = False  # it would keep a plan for every image size
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if providers != [_CPU]:  # CUDA has no integer kernels: widen the weights once, on loading
            options.add_session_config_entry("session.disable_quant_qdq", "1")
        return onnxruntime.InferenceSession(
            self._content, options, providers, enable_fallback=False
        )

    def _abandon(self) -> None:
        """In a forked child, destroying the session would wait for threads that are gone."""
        if self._inner is not None:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._inner))
        self._inner, self._lock = None, threading.Lock()


_SESSIONS: weakref.WeakSet[Session] = weakref.WeakSet()


def _after_fork() -> None:
    for session in _SESSIONS:
        session._abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
