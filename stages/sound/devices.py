"""PortAudio streams that open at the device's own rate, and are watched for stalls."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from stages.support.errors import FastVoiceError
from stages.support.faults import Broken

# PortAudio buffers about three blocks. With shorter ones the output ran dry under load, and each time that
# moved the echo's delay and undid the canceller's learning.
BLOCK_S = 0.01
STALLED_AFTER_S = 3
STOPS_WITHIN_S = 0.5
RETRY_S = 2
# ALSA's sound servers take any rate, so PortAudio guesses 44.1 kHz. Most mix at 48 kHz, and would resample that.
_SERVER_RATE_HZ = dict.fromkeys(("default", "pulse", "pipewire"), 48_000)
_BLUETOOTH = re.compile(r"airpods|beats|bluetooth|bluez|buds|hands-?free|\bw[fh]-", re.IGNORECASE)
_BUILT_IN = re.compile(r"built-?in|(macbook|imac).*microphone", re.IGNORECASE)

Direction = Literal["input", "output"]


class DeviceError(FastVoiceError):
    pass


class Device(NamedTuple):
    number: int
    name: str
    direction: Direction
    rate_hz: int
    default: bool


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """ALSA prints a line for every card that it does not find."""
    saved = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _start_portaudio() -> Any:
    import pyaudio

    with _without_stderr():
        return pyaudio.PyAudio()


def _devices(portaudio: Any) -> list[Device]:
    found = []
    directions: list[Direction] = ["input", "output"]
    for direction in directions:
        default = None
        with contextlib.suppress(OSError):
            default = getattr(portaudio, f"get_default_{direction}_device_info")()["index"]
        for number in range(portaudio.get_device_count()):
            info = portaudio.get_device_info_by_index(number)
            if info[f"max{direction.title()}Channels"]:
                rate_hz = _SERVER_RATE_HZ.get(info["name"], int(info["defaultSampleRate"]))
                found.append(Device(number, info["name"], direction, rate_hz, number == default))
    return found


def list_devices() -> list[Device]:
    portaudio = _start_portaudio()
    try:
        return _devices(portaudio)
    finally:
        portaudio.terminate()


def choose(devices: list[Device], direction: Direction, name: str) -> Device:
    """The device whose name contains `name`, or without one the system's default."""
    usable = sorted((device for device in devices if device.direction == direction), key=lambda d: not d.default)
    if name not in ("", "default"):
        usable = [device for device in usable if name.lower() in device.name.lower()]
        if not usable:
            raise DeviceError(f"no {direction} device is called {name!r}; `fastvoice devices` lists them")
    elif not usable:
        kind = "microphone" if direction == "input" else "speaker"
        raise DeviceError(f"no {direction} device was found; connect a {kind}, or set audio.device=none")
    elif direction == "input" and _BLUETOOTH.search(usable[0].name):
        # Opening a headset's microphone drops its sound to call quality.
        usable = [device for device in usable if _BUILT_IN.search(device.name)] or usable
    return usable[0]


class Stream:
    """Mono float32 in short blocks. `callback(input, frames, latency_s, faulted)` returns the output."""

    def __init__(self, direction: Direction, name: str, callback: Callable[[bytes, int, float, bool], Any]) -> None:
        import pyaudio

        def relay(recorded: bytes, frames: int, times: dict[str, float], status: int) -> tuple[Any, int]:
            self._calls += 1
            moment = times["input_buffer_adc_time" if direction == "input" else "output_buffer_dac_time"]
            latency_s = abs(moment - times["current_time"])
            output = callback(recorded, frames, latency_s if latency_s < 1 else 0, bool(status))
            return output, pyaudio.paAbort if self._closing else pyaudio.paContinue

        self._calls = self._calls_seen = 0
        self._closing = False
        self._portaudio = _start_portaudio()  # anew each time: it lists devices only when it starts
        try:
            self.device = choose(_devices(self._portaudio), direction, name)
            self._stream = self._portaudio.open(
                self.device.rate_hz,
                channels=1,
                format=pyaudio.paFloat32,
                frames_per_buffer=int(self.device.rate_hz * BLOCK_S),
                stream_callback=relay,
                start=False,
                **{direction: True, f"{direction}_device_index": self.device.number},
            )
        except (OSError, DeviceError) as error:
            self._portaudio.terminate()
            if isinstance(error, DeviceError):
                raise
            raise DeviceError(f"cannot open {self.device.name!r} ({error}); see `fastvoice devices`") from error

    def start(self) -> None:
        self._stream.start_stream()
        self._progress_at = time.monotonic()  # opening blocks for as long as macOS shows its prompt

    def check(self) -> None:
        """PortAudio does not notice unplugging or sleep, and may deadlock closing: end the process."""
        if self._calls != self._calls_seen:
            self._calls_seen, self._progress_at = self._calls, time.monotonic()
        elif time.monotonic() - self._progress_at > STALLED_AFTER_S:
            raise Broken(f"{self.device.name} stopped responding")

    def close(self) -> None:
        """Closing a running stream can deadlock CoreAudio, so its callback ends it first."""
        self._closing = True
        deadline = time.monotonic() + STOPS_WITHIN_S
        while self._stream.is_active() and time.monotonic() < deadline:
            time.sleep(BLOCK_S)
        self._stream.close()
        self._portaudio.terminate()
