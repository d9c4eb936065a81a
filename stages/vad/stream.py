"""Hear sound that comes over the network, in packets of any size, early or late."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from stages.messages import Message
from stages.messages.serving import Streamed
from stages.pipeline.actor import IDLE
from stages.pipeline.floor import Floor
from stages.sound.audio import RATE_HZ, Blocks, Samples, from_bytes
from stages.support.settings import Settings
from stages.vad.engines import Silero
from stages.vad.segmenter import FRAME, FRAME_S
from stages.vad.session import LOST_SOUND, VadSession
from stages.vad.sources import Frame
from stages.vad.turn_taker import SETTLE_AFTER_FAULT_S
from stages.vad.utterance import Judge

CATCH_UP = 8  # times real time
MOST_AT_ONCE_S = 0.25
SILENT_AFTER_S = 0.6  # a client that sends nothing for this long has fallen silent
WATCH_S = 0.05


class Stream:
    def __init__(
        self, settings: Settings, floor: Floor, silero: Silero, judge: Judge | None, send: Callable[[Message], None]
    ) -> None:
        always_open = replace(settings, listen=replace(settings.listen, mode="open"))
        self._session = VadSession(always_open, floor, judge, send, math.inf, silero)
        silero.reset()
        self._floor = floor
        self._blocks = Blocks(FRAME)
        self._backlog = deque[Samples]()
        self._length = 0
        self._allowance_s = MOST_AT_ONCE_S
        self._stepped_at = self._runs_out_at = self._heard_until = time.monotonic()

    def take(self, sound: Streamed) -> None:
        samples = from_bytes(sound.samples)
        if sound.offset != self._length:
            self._session.break_off(LOST_SOUND, SETTLE_AFTER_FAULT_S)
        self._length = sound.offset + len(samples)
        self._backlog.extend(self._blocks(samples))
        self._runs_out_at = max(self._runs_out_at, time.monotonic()) + len(samples) / RATE_HZ

    def discard(self) -> None:
        self._backlog.clear()
        self._runs_out_at = time.monotonic()
        self._session.turn_taker.discard()

    def step(self) -> float:
        busy = self._session.turn_taker.busy
        if busy and not self._backlog and time.monotonic() > self._runs_out_at + SILENT_AFTER_S:
            self._backlog.extend(np.zeros((round(WATCH_S / FRAME_S), FRAME), np.float32))
        self._session.listen_to(self)
        if self._backlog:
            return FRAME_S
        return WATCH_S if self._session.turn_taker.busy else IDLE

    def frames(self) -> Iterator[Frame]:
        """A backlog is caught up on, except in a pause or a reply: the turn rule and the user both go by real time."""
        now = time.monotonic()
        pace = 1 if self._session.turn_taker.in_pause or self._floor.epochs() else CATCH_UP
        self._allowance_s = min(MOST_AT_ONCE_S, self._allowance_s + pace * (now - self._stepped_at))
        self._stepped_at = now
        count = min(len(self._backlog), int(self._allowance_s / FRAME_S))
        self._allowance_s -= count * FRAME_S
        for later in reversed(range(count)):
            self._heard_until = max(self._heard_until + 1e-6, now - later * FRAME_S)
            yield Frame(self._backlog.popleft(), self._heard_until)
