"""Rewind-Listen in one process, built from the same parts as the stages."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvoice import config as configuration
from fastvoice import models
from stages.audio import Blocks, Samples
from stages.errors import BadInput
from stages.llm.engine import load_engine
from stages.llm.markup import Visible
from stages.llm.responder import Responder
from stages.llm.rewind import finish
from stages.messages import Exchange
from stages.stt.cleanup import is_often_invented
from stages.stt.engines import load_recogniser
from stages.stt.window import Window
from stages.vad.engines import Silero, SmartTurn
from stages.vad.segmenter import FRAME, PRE_ROLL_FRAMES, Event, Segmenter
from stages.vad.turn_rule import hears_sound, looks_s, wait_s
from stages.vad.turns import FORGET_NOISE_AFTER_S, RECENT_FRAMES


class Listener:
    """Reads a spoken question while it is spoken. Time is counted in the audio it is fed.

    `settings` maps dotted keys to values, as `--set` does. The conversation is remembered.
    """

    def __init__(
        self, profile: str | None = None, *, config: str | Path | None = None, settings: Mapping[str, Any] | None = None
    ) -> None:
        flags = {**(settings or {}), "listen.mode": "open"} | ({"profile": profile} if profile else {})
        configured = configuration.load(Path(config) if config else None, configuration.nest(flags))
        self._settings = ready = models.prepare(configured, ("vad", "stt", "llm")).settings
        self._recogniser = load_recogniser(ready.stt)
        self._responder = Responder(load_engine(ready.llm), ready.llm)
        self._smart_turn = SmartTurn(Path(ready.turn.model)) if hears_sound(ready.turn) else None
        self._silero = Silero()
        self.start()

    def start(self) -> None:
        """Begin a turn."""
        self.transcript = ""
        self._blocks, self._recent = Blocks(FRAME), deque[Samples](maxlen=RECENT_FRAMES)
        turn = self._settings.turn
        self._segmenter = Segmenter(self._settings.listen.speech_threshold, turn.pause_ms, turn.pass_every_ms)
        self._window = Window(self._recogniser)
        self._q_end: float | None = None
        self._wait_s = math.inf
        self._ended = False
        finish(self._responder.prepare())

    def feed(self, frame: NDArray[Any] | bytes) -> bool:
        """Take any amount of mono 16 kHz audio: floats, or 16-bit samples. True once the turn has ended."""
        for block in self._blocks(_as_samples(frame)):
            self._ended = self._ended or self._hear(block)
        return self._ended

    def finish(self) -> Iterator[str]:
        """Yield the reply's text as it is written. This ends the turn if it has not ended yet."""
        if self._segmenter.active and not (self._segmenter.paused and self._settings.turn.read_ahead):
            self._transcribe()
        self._segmenter.close()
        self._ended = True
        if not self.transcript:
            return
        exchange, visible = Exchange(self.transcript, ""), Visible()
        try:
            for text in filter(None, visible.filter(self._responder.reply(exchange))):
                exchange.reply += text
                yield text
        finally:  # a caller that stops early has heard only this much
            self._responder.remember(exchange)

    def _hear(self, frame: Samples) -> bool:
        segmenter, turn = self._segmenter, self._settings.turn
        event = segmenter.feed(frame, self._silero(frame))
        self._recent.append(frame)
        if event is Event.START:
            self._recent = deque(list(self._recent)[-PRE_ROLL_FRAMES:], RECENT_FRAMES)
            self._window = Window(self._recogniser)
            self._window.extend(np.concatenate(self._recent))
        elif segmenter.active:
            self._window.extend(frame)
        if event in (Event.PAUSE, Event.CHECKPOINT):
            self._wait_s = math.inf
            has_words = turn.read_ahead and self._transcribe()
            self._q_end = finish(self._responder.listen(self.transcript, segmenter.paused)) if has_words else None
        if segmenter.paused and any(map(segmenter.just_reached, looks_s(turn))):
            sounds_finished = self._smart_turn(np.concatenate(self._recent)) if self._smart_turn else None
            self._wait_s = wait_s(turn, self._q_end, sounds_finished, segmenter.hesitation_s)
        if segmenter.paused and turn.read_ahead and not self.transcript:
            if segmenter.silence_s > FORGET_NOISE_AFTER_S:
                segmenter.close()
            return False
        return segmenter.paused and segmenter.silence_s >= self._wait_s and not segmenter.stirring

    def _transcribe(self) -> str:
        text = self._window.transcribe(self._window.length, self._segmenter.paused)
        self.transcript = "" if is_often_invented(text) and not self._segmenter.clear else text
        return self.transcript


def _as_samples(frame: NDArray[Any] | bytes) -> Samples:
    if isinstance(frame, bytes | bytearray) and len(frame) % 2 == 0:
        frame = np.frombuffer(frame, np.int16)
    samples = np.asarray(frame)
    samples = samples[:, 0] if samples.ndim == 2 and samples.shape[1] == 1 else samples
    if samples.ndim != 1 or not (samples.dtype == np.int16 or samples.dtype.kind == "f"):
        raise BadInput("a frame is mono audio at 16 kHz, as floats from -1 to 1 or as 16-bit samples")
    return np.asarray(np.nan_to_num(samples / (32768 if samples.dtype == np.int16 else 1)), np.float32)
