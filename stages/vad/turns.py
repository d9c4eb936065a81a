"""Follow one utterance: open a draft at each pause, drop it if speech resumes, commit it if not."""

import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from itertools import islice

import numpy as np
from msgspec.structs import replace

from stages.audio import Samples
from stages.floor import Floor, Mark, State
from stages.messages import AnyMessage, Checkpoint, Speech, Timeline, Utterance
from stages.settings import TurnSettings
from stages.vad.segmenter import FRAME_S, Event, Segmenter
from stages.vad.turn_rule import looks_s, wait_s

PAUSE_LAPSES_S = 2
LONGEST_HOLD_S = 12  # of a reply, by sound in which no words are found
FORGET_NOISE_AFTER_S = 0.6
GIVE_UP_WAITING_S = 3  # for a stage's opinion
JUDGING_S = 0.1
BATCH_FRAMES = 20
RECENT_FRAMES = 800

Judge = Callable[[Samples], Future[float]]


class OpenTurn:
    def __init__(
        self,
        utterance: Utterance,
        pre_roll: list[Samples],
        segmenter: Segmenter,
        settings: TurnSettings,
        floor: Floor,
        judge: Judge | None,
        send: Callable[[AnyMessage], None],
    ) -> None:
        self._utterance, self._segmenter, self._settings = utterance, segmenter, settings
        self._floor, self._judge, self._send = floor, judge, send
        self._recent = deque(pre_roll, maxlen=RECENT_FRAMES)
        self._unsent = len(pre_roll)
        self._times = Timeline()
        self._sounds_finished: Future[float] | None = None
        self._draft = 0
        self.length_s = 0.0
        self.committed = 0  # the epoch, once the turn has ended
        self.over = False

    def feed(self, frame: Samples, end: float, event: Event | None) -> None:
        self.length_s += FRAME_S
        self._recent.append(frame)
        self._unsent += 1
        if self._unsent >= BATCH_FRAMES:
            self._send_speech()
        if event is Event.PAUSE:
            self._pause(end - self._segmenter.silence_s)
        elif event is Event.RESUME:
            self._drop_draft()
        elif event is Event.CHECKPOINT and self._settings.read_ahead:
            self._checkpoint()
        if self._segmenter.paused:
            self._consider_ending()
        elif not self._utterance.over_reply or self.length_s < LONGEST_HOLD_S:
            self._floor.pause(PAUSE_LAPSES_S)

    def abandon(self) -> None:
        self._drop_draft()
        self._floor.resume()
        self.over = True

    def _pause(self, speech_end: float) -> None:
        self._draft, self._times = self._floor.open(), Timeline(speech_end=speech_end)
        if self._settings.read_ahead:
            self._checkpoint()

    def _drop_draft(self) -> None:
        if self._draft:
            self._floor.drop(self._draft)
        if self._sounds_finished:
            self._sounds_finished.cancel()
        self._draft, self._sounds_finished = 0, None

    def _consider_ending(self) -> None:
        silence_s = self._segmenter.silence_s
        if self._floor.state(self._draft) is not State.DRAFT:  # there were no words in it
            self._floor.resume()
            self.over = silence_s > FORGET_NOISE_AFTER_S
            return
        self._floor.pause(PAUSE_LAPSES_S)
        needed_s = self._needed_silence_s()
        time_to_look = any(map(self._segmenter.just_reached, looks_s(self._settings)))
        if self._judge and time_to_look and silence_s + JUDGING_S < needed_s:
            self._sounds_finished = self._judge(np.concatenate(self._recent))
        elif silence_s + 1e-6 >= needed_s and not self._segmenter.stirring:
            self._commit(due=self._times.speech_end + needed_s)

    def _commit(self, due: float) -> None:
        if self._floor.commit(self._draft, due):
            self._floor.resume()
            if not self._settings.read_ahead:
                self._checkpoint()
            self.committed, self.over = self._draft, True

    def _needed_silence_s(self) -> float:
        q_end, sound = self._floor.noted(self._draft, Mark.Q_END), self._sounds_finished
        awaited = (self._settings.read_ahead and q_end is None) or (self._judge and not (sound and sound.done()))
        if awaited and self._segmenter.silence_s < GIVE_UP_WAITING_S:
            return math.inf
        sounds_finished = sound.result() if sound and sound.done() else None
        return wait_s(self._settings, q_end, sounds_finished, self._segmenter.hesitation_s)

    def _checkpoint(self) -> None:
        self._send_speech()
        self._times.pause = time.monotonic()
        self._send(Checkpoint(replace(self._utterance, clear=self._segmenter.clear), self._draft, self._times))

    def _send_speech(self) -> None:
        frames = list(islice(reversed(self._recent), self._unsent))[::-1]
        self._send(Speech(self._utterance.number, b"".join(frame.tobytes() for frame in frames)))
        self._unsent = 0
