"""A client's microphone: its sound goes to the VAD as it comes, and is kept in case the client ends the turn itself."""

import time
from collections import deque

import numpy as np

from fastvoice.gateways.limits import LONGEST_TURN_S
from fastvoice.gateways.link import Conversation
from stages.messages.serving import Discard, Streamed
from stages.sound.audio import RATE_HZ, Resampler, Samples
from stages.support.errors import BadInput

SHORTEST_PART = RATE_HZ // 100


class ClientMicrophone:
    def __init__(self, conversation: Conversation, rate_hz: int) -> None:
        self.detects_turns = True
        self.length_s = 0.0  # of all that has come
        self.kept_s = 0.0
        self._conversation = conversation
        self._rate_hz = rate_hz
        self._resample = Resampler(rate_hz, RATE_HZ)
        self._kept = deque[Samples]()
        self._rest = b""
        self._offset = 0
        self._runs_out_at = 0.0

    def add(self, pcm: bytes) -> None:
        """Mono, 16 bits."""
        pcm = self._rest + pcm
        whole = len(pcm) - len(pcm) % 2 if len(pcm) >= 2 * SHORTEST_PART else 0
        length_s = whole / 2 / self._rate_hz
        ahead_s = max(0, self._runs_out_at - time.monotonic()) if self.detects_turns else self.kept_s
        if ahead_s + length_s > LONGEST_TURN_S:
            raise BadInput(f"at most {LONGEST_TURN_S} s of audio can wait to be heard")
        self._rest = pcm[whole:]
        self.length_s += length_s
        self._runs_out_at = time.monotonic() + ahead_s + length_s
        samples = self._resample(np.frombuffer(pcm[:whole], "<i2").astype(np.float32) / np.float32(32768))
        for start in range(0, len(samples), RATE_HZ):
            self._pass_on(samples[start : start + RATE_HZ])

    def take(self) -> list[Samples]:
        """The sound since the last turn, which the VAD then forgets."""
        kept = list(self._kept)
        self.forget()
        self._runs_out_at = 0
        if self._offset:
            self._conversation.send(Discard(), to="vad")
        return kept

    def forget(self) -> None:
        self._kept.clear()
        self.kept_s = 0

    def _pass_on(self, samples: Samples) -> None:
        self._kept.append(samples)
        self.kept_s += len(samples) / RATE_HZ
        while self.kept_s > LONGEST_TURN_S:
            self.kept_s -= len(self._kept.popleft()) / RATE_HZ
        if self.detects_turns:
            self._conversation.send(Streamed(self._offset, samples.tobytes()), to="vad")
            self._offset += len(samples)
