"""Stop a model in the middle of its work once newer work has made that pointless."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

POLL_S = 0.003

Check = Callable[[], bool]


class _Checks(NamedTuple):
    is_overtaken: Check
    gives_way: Check


_checks = ContextVar[_Checks | None]("checks", default=None)


def never() -> bool:
    return False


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
def abortable(is_overtaken: Check, gives_way: Check = never) -> Iterator[None]:
    """Leave the block at its current or next call of a model, as soon as `is_overtaken`.

    A model that is able to also stands still for as long as `gives_way`.
    """
    token = _checks.set(_Checks(is_overtaken, gives_way))
    try:
        with contextlib.suppress(Overtaken):
            yield
    finally:
        _checks.reset(token)


def may_be_aborted() -> bool:
    return _checks.get() is not None


def abort_if_overtaken() -> None:
    if (checks := _checks.get()) and checks.is_overtaken():
        raise Overtaken


def giving_way(call: Callable[[], None]) -> None:
    """For a model that cannot stand still within a call. The call is broken off, and made again afterwards."""
    if not (checks := _checks.get()):
        return call()
    while True:
        while checks.gives_way():
            time.sleep(POLL_S)
        abort_if_overtaken()
        with abortable(lambda: checks.is_overtaken() or checks.gives_way()):
            return call()


class Signals:
    """For a model to consult between its operations."""

    def __init__(self) -> None:
        self.stop = False
        self.wait = False

    def must_stop(self) -> bool:
        while self.wait and not self.stop:
            time.sleep(POLL_S)
        return self.stop


@contextlib.contextmanager
def watched(stop: Callable[[], None] = lambda: None) -> Iterator[Signals]:
    """Around one call of a model, which must raise once it is stopped. `stop` is called from another thread."""
    signals = Signals()
    if not (checks := _checks.get()):
        yield signals
        return
    abort_if_overtaken()

    def look() -> None:
        signals.wait = checks.gives_way()
        signals.stop |= checks.is_overtaken()  # a model cannot take its stopping back
        if signals.stop:
            stop()

    _watcher().set(look)
    try:
        yield signals
    except Exception:
        if signals.stop:
            raise Overtaken from None
        raise
    finally:
        _watcher().set(None)
