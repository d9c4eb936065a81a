"""Where frames come from: the microphone, or a recording fed in real time."""

import sys
import time
from collections.abc import Iterator

import numpy as np

from stages.audio import RATE_HZ, Blocks, Resampler, Samples
from stages.devices import RETRY_S, DeviceError, Stream
from stages.taps import read_blocks, write_block
from stages.vad.echo import EchoGuard
from stages.vad.segmenter import FRAME, FRAME_S
from stages.wiring import Wires

Frames = Iterator[tuple[Samples, float]]  # each with the time of its last sample

BLOCKS_PER_WAKE = 3  # while nobody speaks; waking costs more than the work does
ZEROS_FOR_S = 3
ALL_ZERO = "the microphone gives only zeros; " + (
    "allow it in System Settings > Privacy & Security > Microphone, or open the laptop's lid"
    if sys.platform == "darwin"
    else "check that it is not muted"
)


class Recording:
    """Its samples, then silence for as long as it is read."""

    def __init__(self, samples: Samples, start: float) -> None:
        self._samples, self._start, self._position = samples, start, 0

    @property
    def exhausted(self) -> bool:
        return self._position >= len(self._samples) + RATE_HZ // 5  # time for Silero to judge the end

    @property
    def next_due(self) -> float:
        return self._start + (self._position + FRAME) / RATE_HZ

    def frames(self) -> Frames:
        while (end := self.next_due) <= time.monotonic():
            frame = self._samples[self._position : self._position + FRAME]
            self._position += FRAME
            yield np.pad(frame, (0, FRAME - len(frame))), end


class MicrophoneSource:
    def __init__(self, name: str, echo: EchoGuard, wires: Wires) -> None:
        self.wanted = False
        self.problem = ""
        self.urgent = False  # wake the stage for every block
        self._name, self._echo, self._vitals, self._bell = name, echo, wires.vitals["vad"], wires.bell
        self._capture, self._played = wires.taps["capture"], wires.taps["echo"]
        self._unannounced = 0
        self._stream: Stream | None = None
        self._retry_at = self._sound_at = 0.0
        self._blocks = Blocks(FRAME)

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
        self._stream, self.problem, self._retry_at = None, "", 0

    def frames(self) -> Frames:
        if captured := read_blocks(self._capture):
            samples, _, end = captured
            if played := read_blocks(self._played):
                self._echo.played(*played[:2])
            self._sound_at = end if samples.any() else self._sound_at
            self.problem = ALL_ZERO if end - self._sound_at > ZEROS_FOR_S else ""
            frames = self._blocks(self._resample(samples))
            end -= len(self._blocks.rest) / RATE_HZ
            for index, frame in enumerate(frames, 1 - len(frames)):
                yield self._echo(frame), end + index * FRAME_S

    def _open(self) -> None:
        try:
            self._stream = Stream("input", self._name, self._record)
        except DeviceError as error:
            self.problem, self._retry_at = str(error), time.monotonic() + RETRY_S
            return
        self._rate_hz = self._stream.device.rate_hz
        self._resample = Resampler(self._rate_hz, RATE_HZ)
        self._played.skip()
        self._echo.restart()
        self.problem, self._sound_at = "", time.monotonic()
        self._stream.start()

    def _record(self, samples: bytes, frames: int, latency_s: float, overflowed: bool) -> None:
        end = time.monotonic() - max(0, latency_s - frames / self._rate_hz)
        if not write_block(self._capture, samples, self._rate_hz, end) or overflowed:
            self._vitals.overruns.fetch_add(1)
        self._unannounced = 0 if self.urgent else (self._unannounced + 1) % BLOCKS_PER_WAKE
        if not self._unannounced:
            self._bell.ring()
