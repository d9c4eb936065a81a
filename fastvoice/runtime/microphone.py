"""Hold the microphone only when it is wanted, and follow the default devices."""

import asyncio
import itertools

from fastvoice.runtime import host, instance
from fastvoice.runtime.assistant import Assistant
from fastvoice.storage import clocks, paths
from stages.messages.health import Reopen

CHECK_EVERY_S = 0.5
CHECKS_PER_SCREEN_CHECK = 6
SLEPT_AFTER_S = 5


async def follow_devices(assistant: Assistant) -> None:
    """PortAudio notices neither a new default device nor a wake from sleep."""
    devices = host.default_devices()
    sleep = clocks.SleepMeter()
    while True:
        await asyncio.sleep(2 * CHECK_EVERY_S)
        devices_before = devices
        devices = host.default_devices()
        if sleep.read_s() > SLEPT_AFTER_S or devices != devices_before:
            for stage in "vad", "audio_out":
                assistant.supervisor.send(stage, Reopen())


class MicrophoneKeeper:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._flag = paths.state_dir() / "muted"
        self._unsaved: bool | None = None  # whether it is muted, while the file says otherwise
        self._away = False

    @property
    def muted(self) -> bool:
        return self._flag.exists() if self._unsaved is None else self._unsaved

    def mute(self, muted: bool, assistant: Assistant | None) -> None:
        """The microphone comes first: muting must not depend on the disk."""
        self._unsaved = muted
        if assistant:
            self._apply(assistant)
        self._save()

    async def keep(self, assistant: Assistant) -> None:
        for check in itertools.count():
            if check % CHECKS_PER_SCREEN_CHECK == 0:
                self._away = assistant.settings.audio.release_when_locked and await asyncio.to_thread(host.is_away)
                self._save()
            self._apply(assistant)
            await asyncio.sleep(CHECK_EVERY_S)

    def _apply(self, assistant: Assistant) -> None:
        assistant.microphone = not (self.muted or self._away or instance.someone_is_talking())

    def _save(self) -> None:
        if self._unsaved is None:
            return
        try:
            if self._unsaved:
                paths.write_atomically(self._flag, b'{"version": 1}\n')
            else:
                self._flag.unlink(missing_ok=True)
        except OSError as error:
            command = "mute" if self._unsaved else "unmute"
            self.warnings = [f"{command} is in force but was not saved ({error.strerror}), so a new daemon may undo it"]
        else:
            self._unsaved = None
            self.warnings = []
