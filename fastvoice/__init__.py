"""A private, on-device voice assistant. Only the names in `__all__` are public."""

import importlib
from typing import TYPE_CHECKING, Any

from stages.support.errors import BadInput, FastVoiceError

if TYPE_CHECKING:
    from fastvoice.gateways.control.client import Client
    from fastvoice.listening.listener import Listener

__all__ = ["BadInput", "Client", "FastVoiceError", "Listener"]
_HOMES = {"Client": "fastvoice.gateways.control.client", "Listener": "fastvoice.listening.listener"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `fastvoice status` does not wait for NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'fastvoice' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
