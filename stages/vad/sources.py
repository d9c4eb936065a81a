"""Where frames come from: the microphone, or a recording fed in real time."""

import sys
import time
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from stages.pipeline.taps import read_blocks, write_block
from stages.pipeline.wiring import Wires
from stages.sound.audio import RATE_HZ, Blocks, Resampler, Samples
from stages.sound.devices import RETRY_S, DeviceError, Stream
from stages.vad.echo import Echo, EchoGuard
from stages.vad.segmenter import FRAME, FRAME_S

ZEROS_FOR_S = 3
ALL_ZERO = "the microphone gives only zeros; " + (
    "allow it in System Settings > Privacy & Security > Microphone, or open the laptop's lid"
    if sys.platform == "darwin"
    else "check that it is not muted"
)


class Frame(NamedTuple):
    samples: Samples  # 10 ms
    end: float  # when its last sample was heard
    echo: Echo = Echo.NONE


class Source(Protocol):
    def frames(self) -> Iterator[Frame]:
        """Those that have arrived since the last call. A jump in their times is a break in the sound."""


class Recording:
    """Its samples, then silence for as long as it is read."""

    def __init__(self, samples: Samples, start: float) -> None:
        self._samples = samples - samples.mean()  # or an offset would end in a click
        self._start = start
        self._position = 0

    @property
    def exhausted(self) -> bool:
        return self._position >= len(self._samples) + RATE_HZ // 5  # time for Silero to judge the end

    @property
    def next_due(self) -> float:
        return self._start + (self._position + FRAME) / RATE_HZ

    def frames(self) -> Iterator[Frame]:
        while (end := self.next_due) <= time.monotonic():
            samples = self._samples[self._position : self._position + FRAME]
            self._position += FRAME
            yield Frame(np.pad(samples, (0, FRAME - len(samples))), end)


class MicrophoneSource:
    def __init__(self, name: str, echo: EchoGuard, wires: Wires) -> None:
        self.wanted = False
        self.problem = ""
        self.blocks_per_wake = 1  # of the stage
        self._name = name
        self._echo = echo
        self._wires = wires
        self._capture = wires.taps["capture"]
        self._played = wires.taps["echo"]
        self._unsent: list[bytes] = []
        self._lost_sound = False  # before or among those blocks
        self._stream: Stream | None = None
        self._retry_at = self._sound_at = 0.0
        self._blocks = Blocks(FRAME)

    @property
    def is_open(self) -> bool:
        return self._stream is not None

    def maintain(self) -> None:
        if not self.wanted:
            self.close()
        elif self._stream:
            self._stream.check()
        elif time.monotonic() > self._retry_at:
            self._open()

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._capture.skip()
        self._unsent.clear()
        self._stream = None
        self._retry_at = 0
        self.problem = ""

    def frames(self) -> Iterator[Frame]:
        if not (captured := read_blocks(self._capture)):
            return
        if played := read_blocks(self._played):
            self._echo.played(played.samples, played.rate_hz)
        if captured.lost_sound or (played and played.lost_sound):
            self._echo.lose_sound()
        if captured.samples.any():
            self._sound_at = captured.end
        self.problem = ALL_ZERO if captured.end - self._sound_at > ZEROS_FOR_S else ""
        frames = self._blocks(self._resample(captured.samples))
        last_end = captured.end - len(self._blocks.rest) / RATE_HZ
        for index, samples in enumerate(frames, 1 - len(frames)):
            yield Frame(self._echo(samples), last_end + index * FRAME_S, self._echo.echo)

    def _open(self) -> None:
        try:
            self._stream = Stream("input", self._name, self._record)
        except DeviceError as error:
            self.problem = str(error)
            self._retry_at = time.monotonic() + RETRY_S
            return
        self._rate_hz = self._stream.device.rate_hz
        self._resample = Resampler(self._rate_hz, RATE_HZ)
        self._played.skip()
        self._echo.restart()
        self.problem = ""
        self._sound_at = time.monotonic()
        self._stream.start()

    def _record(self, samples: bytes, frames: int, latency_s: float, overflowed: bool) -> None:
        self._unsent.append(samples)
        self._lost_sound |= overflowed
        if len(self._unsent) < self.blocks_per_wake:
            return
        end = time.monotonic() - max(0, latency_s - frames / self._rate_hz)
        if self._lost_sound:
            self._wires.vitals["vad"].overruns.fetch_add(1)
        self._lost_sound = not write_block(self._capture, b"".join(self._unsent), self._rate_hz, end, self._lost_sound)
        self._unsent.clear()
        self._wires.bell.ring()
