"""Hold the microphone only when it is wanted, and follow the default devices."""

import asyncio
import contextlib
import fcntl
import itertools
import time
from collections.abc import Iterator

from fastvoice import host, instance, paths
from fastvoice.assistant import Assistant
from stages.messages import Reopen

CHECK_EVERY_S = 0.5
CHECKS_PER_SCREEN_CHECK = 6
SLEPT_AFTER_S = 5


@contextlib.contextmanager
def talking() -> Iterator[None]:
    """While this is held, the daemon does not listen. The lock dies with its process."""
    with (paths.state_dir() / "talk.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def someone_is_talking() -> bool:
    return instance.is_locked("talk.lock")


async def follow_devices(assistant: Assistant) -> None:
    """PortAudio notices neither a new default device nor a wake from sleep."""
    devices, clock_gap = host.default_devices(), time.time() - time.monotonic()
    while True:
        await asyncio.sleep(2 * CHECK_EVERY_S)
        before, gap_before = devices, clock_gap
        devices, clock_gap = host.default_devices(), time.time() - time.monotonic()
        if devices != before or clock_gap - gap_before > SLEPT_AFTER_S:  # only the wall clock runs in sleep
            for stage in "vad", "audio_out":
                assistant.supervisor.send(stage, Reopen())


class MicrophoneKeeper:
    def __init__(self) -> None:
        self._flag = paths.state_dir() / "muted"
        self._away = False

    @property
    def muted(self) -> bool:
        return self._flag.exists()

    def mute(self, muted: bool) -> None:
        if muted:
            paths.write_atomically(self._flag, b'{"version": 1}\n')
        else:
            self._flag.unlink(missing_ok=True)

    def apply(self, assistant: Assistant) -> None:
        assistant.microphone = not (self.muted or self._away or someone_is_talking())

    async def keep(self, assistant: Assistant) -> None:
        for check in itertools.count():
            if check % CHECKS_PER_SCREEN_CHECK == 0:
                self._away = assistant.settings.audio.release_when_locked and await asyncio.to_thread(host.is_away)
            self.apply(assistant)
            await asyncio.sleep(CHECK_EVERY_S)
