"""Remember which downloads failed, so that a start which can do without them does not wait for the hub."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from fastvoice.models import hub
from fastvoice.storage import paths

REFUSED = b"refused"  # any other record stands for a fault that may pass

T = TypeVar("T")


def attempt(name: str, find: Callable[[], T], retry: bool) -> T:
    """What the hub refused is asked for again only on `retry`, and anything else as soon as the hub is up."""
    record = _record(name)
    if record.exists() and not retry and not hub.cached(name):
        if record.read_bytes() == REFUSED:
            raise hub.Unavailable(f"the hub refused {name}; `fastvoice models pull` tries again")
        if not hub.is_up():
            raise hub.Outage(f"cannot download {name} (the hub is not answering); check your connection")
    try:
        found = find()
    except hub.Unavailable as failure:
        paths.write_atomically(record, b"" if isinstance(failure, hub.Outage) else REFUSED)
        raise
    forget(name)
    return found


def forget(name: str) -> None:
    _record(name).unlink(missing_ok=True)


def _record(name: str) -> Path:
    return paths.model_cache() / "refused" / name.replace("/", "--")
