"""Stop a model in the middle of its work once newer work has made that pointless."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar

POLL_S = 0.003

Check = Callable[[], bool]
_is_overtaken = ContextVar[Check | None]("is_overtaken", default=None)


class Overtaken(Exception):
    pass


class _Watcher:
    """Looks out on a thread of its own, because the stage's thread is inside the model."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # so that no look outlasts the work
        self._needed = threading.Event()
        self._look: Callable[[], None] | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def set(self, look: Callable[[], None] | None) -> None:
        with self._lock:
            self._look = look
        if look:
            self._needed.set()
        else:
            self._needed.clear()

    def _run(self) -> None:
        while self._needed.wait():
            time.sleep(POLL_S)
            with self._lock:
                if self._look:
                    self._look()


_watcher = functools.cache(_Watcher)


@contextlib.contextmanager
def abortable(is_overtaken: Check) -> Iterator[None]:
    """Leave the block at its current or next call of a model, as soon as `is_overtaken`."""
    token = _is_overtaken.set(is_overtaken)
    try:
        with contextlib.suppress(Overtaken):
            yield
    finally:
        _is_overtaken.reset(token)


def may_be_aborted() -> bool:
    return _is_overtaken.get() is not None


def abort_if_overtaken() -> None:
    if (is_overtaken := _is_overtaken.get()) and is_overtaken():
        raise Overtaken


@contextlib.contextmanager
def stopped_by(stop: Callable[[], None]) -> Iterator[None]:
    """Around one call of a model. `stop` is called from another thread, and makes that call raise."""
    if not (is_overtaken := _is_overtaken.get()):
        yield
        return
    abort_if_overtaken()
    stopped = threading.Event()

    def look() -> None:
        if is_overtaken():
            stopped.set()
            stop()

    _watcher().set(look)
    try:
        yield
    except Exception:
        if stopped.is_set():
            raise Overtaken from None
        raise
    finally:
        _watcher().set(None)
