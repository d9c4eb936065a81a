"""What pulls sound from the buffer: a speaker, or a clock that stands in for one."""

import threading
import time
import wave
from pathlib import Path
from typing import Protocol

import numpy as np

from ringbuf import Ring
from stages.audio_out.buffer import PlaybackBuffer
from stages.pipeline.taps import write_block
from stages.sound.audio import SILENCE, Samples, to_pcm
from stages.sound.devices import BLOCK_S, Stream

FILE_RATE_HZ = 22_050


class Sink(Protocol):
    rate_hz: int

    def check(self) -> None: ...

    def close(self) -> None: ...


class Speaker:
    def __init__(self, name: str, buffer: PlaybackBuffer, echo: Ring) -> None:
        self._buffer, self._echo = buffer, echo
        self._stream = Stream("output", name, self._play)
        self.rate_hz = self._stream.device.rate_hz
        self._stream.start()

    def _play(self, _: bytes, frames: int, latency_s: float, underflowed: bool) -> bytes:
        heard_at = time.monotonic() + latency_s
        if underflowed and (track := self._buffer.track) and track.played:
            track.starved = True
        block = self._buffer.play(frames, heard_at, self.rate_hz).tobytes()
        write_block(self._echo, block, self.rate_hz, heard_at, underflowed)  # fills up only while nobody listens
        return block

    def check(self) -> None:
        self._stream.check()

    def close(self) -> None:
        self._stream.close()


class Clock:
    """Takes a block every 10 ms, as a speaker would; or, unless `real_time`, whatever has arrived."""

    rate_hz = FILE_RATE_HZ

    def __init__(self, buffer: PlaybackBuffer, real_time: bool) -> None:
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._tick, args=(buffer, real_time), daemon=True)
        self._thread.start()

    def _tick(self, buffer: PlaybackBuffer, real_time: bool) -> None:
        frames, due = int(self.rate_hz * BLOCK_S), time.monotonic()
        while not self._closed.wait(due - time.monotonic()):
            for _ in range(1 if real_time else 50):
                buffer.play(frames, time.monotonic(), self.rate_hz)
                if not real_time and buffer.track:
                    buffer.track.starved = False
            due = max(due + frames / self.rate_hz, time.monotonic() - BLOCK_S)

    def check(self) -> None:
        if not self._thread.is_alive():
            raise RuntimeError("the clock has stopped")

    def close(self) -> None:
        self._closed.set()
        self._thread.join()


def write_wav(path: str, parts: list[Samples]) -> None:
    with Path(path).open("wb") as file, wave.open(file, "wb") as recording:
        recording.setparams((1, 2, FILE_RATE_HZ, 0, "NONE", ""))
        recording.writeframes(to_pcm(np.concatenate([SILENCE, *parts])).tobytes())
