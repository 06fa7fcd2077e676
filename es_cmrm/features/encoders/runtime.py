"""ONNX Runtime sessions: in int8 on a CPU, or in float16 on an NVIDIA GPU."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

type Session = Any

_CUDA = "CUDAExecutionProvider"


def has_cuda() -> bool:
    """Whether ONNX Runtime's GPU build is installed."""
    import onnxruntime

    return _CUDA in onnxruntime.get_available_providers()


def cpu_session(graph: Path, threads: int = 1) -> Session:
    """A session on this many cores."""
    return _session(graph, threads, "CPUExecutionProvider")


def fastest_session(graph: Callable[[bool], Path]) -> Session:
    """A session on the GPU if there is one, else on one core. `graph` is told whether in int8."""
    if has_cuda():
        session = _session(graph(False), 1, _CUDA)
        # The GPU build also installs where there is no GPU, and then runs float16 on the CPU.
        if _CUDA in session.get_providers():
            return session
    return cpu_session(graph(True))


def _session(graph: Path, threads: int, provider: str) -> Session:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Between runs, threads would otherwise spin on the cores that the engine needs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, [provider])
