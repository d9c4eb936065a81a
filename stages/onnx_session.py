"""ONNX Runtime sessions that share few cores politely."""

from pathlib import Path
from typing import Any


def open_session(model: Path | bytes, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # a plan would be kept for every input length ever seen
    # Workers that spin after a run take the core that the next stage needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
