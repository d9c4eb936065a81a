"""Find Smart Turn: on the hub, or where `make models` put the copy from its makers' wheel."""

import hashlib
from pathlib import Path

from fastvoice.models import hub
from fastvoice.storage import paths
from stages.support.errors import FastVoiceError

REPOSITORY = "pipecat-ai/smart-turn-v3"
FILE = "smart-turn-v3.2-cpu.onnx"
SHA256 = "2bb026316b14a660486a75b1733cd3fbab8c2fd0314dc9af7be49f8cca967e4f"


def find() -> Path:
    own = paths.model_cache() / FILE
    return own if own.exists() else hub.fetch(REPOSITORY, REPOSITORY, [FILE]) / FILE


def adopt(folder: str) -> None:
    """Cache the copy that lies somewhere in `folder`."""
    for file in Path(folder).rglob(FILE):
        if hashlib.sha256(model := file.read_bytes()).hexdigest() == SHA256:
            return paths.write_atomically(paths.model_cache() / FILE, model)
    raise FastVoiceError(f"{folder} does not hold the expected {FILE}")
