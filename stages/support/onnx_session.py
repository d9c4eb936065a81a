"""ONNX Runtime sessions that share few cores politely."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stages.support import aborting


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


@contextlib.contextmanager
def stoppable() -> Iterator[Any]:
    """Options for a run that can be aborted between any two operations."""
    import onnxruntime

    options = onnxruntime.RunOptions()
    options.log_severity_level = 4  # it would log each abort
    with aborting.watched(lambda: setattr(options, "terminate", True)):
        yield options


def run(session: Any, inputs: dict[str, Any], outputs: list[str] | None = None) -> list[Any]:
    """It computes only what `outputs` need."""
    with stoppable() as options:
        options.only_execute_path_to_fetches = bool(outputs)
        return list(session.run(outputs, inputs, options))
