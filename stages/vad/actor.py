"""Sound in; speech, pauses and the end of each turn out. This stage owns the silence clock."""

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from stages.actor import IDLE, Actor
from stages.audio import SILENCE, Samples, from_bytes
from stages.floor import State
from stages.messages import AnyMessage, Cue, Fed, Feed, Listen, Microphone, Problem, Reopen, Utterance, Woke
from stages.vad.echo import EchoGuard
from stages.vad.engines import Silero, SmartTurn, WakeWord
from stages.vad.gate import LONGEST_QUESTION_S, Gate
from stages.vad.segmenter import PRE_ROLL_FRAMES, Segmenter
from stages.vad.sources import Frames, MicrophoneSource, Recording
from stages.vad.turn_rule import hears_sound
from stages.vad.turns import Judge, OpenTurn

WAKE_WORD_FRAMES = 130
START_FRAMES, START_FRAMES_IN_ECHO = 1, 20
INPUT_LOST_AFTER_S = 0.3


class VadActor(Actor):
    def load(self) -> None:
        audio, listen, turn = self.settings.audio, self.settings.listen, self.settings.turn
        self._silero = Silero()
        self._segmenter = Segmenter(listen.speech_threshold, turn.pause_ms, turn.pass_every_ms)
        self._gate = Gate(listen, turn.merge_ms / 1000)
        self._wake_word = WakeWord(listen.wake_word, listen.wake_threshold) if listen.mode == "wake" else None
        self._judge: Judge | None = None
        if hears_sound(turn):  # on a thread, beside recognition
            worker, smart_turn = ThreadPoolExecutor(1), SmartTurn(Path(turn.model))
            self._judge = lambda samples: worker.submit(smart_turn, samples)
        self._echo = EchoGuard(audio.echo)
        self._microphone = MicrophoneSource(audio.input or audio.device, self._echo, self.wires)
        self._problem = ""
        self._recording: Recording | None = None
        self._recorded_turns: list[int] = []
        self._recent = deque[Samples](maxlen=WAKE_WORD_FRAMES)
        self._turn: OpenTurn | None = None
        self._heard_until = self._turn_ended_at = 0.0

    def handle(self, message: AnyMessage) -> None:
        match message:
            case Microphone():
                self._microphone.wanted = message.open
            case Reopen():
                self._microphone.close()
            case Listen():
                self._gate.wake(time.monotonic())
                self.send("audio_out", Cue("wake" if message.cue else "none"))
            case Feed():
                self._forget_utterance()
                self._recording = Recording(from_bytes(message.samples), time.monotonic())
                self._recorded_turns, self._turn_ended_at = [], 0

    def step(self) -> float:
        self._microphone.maintain()
        for frame, end in self._frames():
            self._hear(frame, end)
        if self._microphone.problem != self._problem:
            self._problem = self._microphone.problem
            self.report(Problem(self._problem))
        if self._recording and self._recording.exhausted and not self._turn:
            self._recording = None
            self.report(Fed(self._recorded_turns))
        if self._recording:
            return max(1e-4, self._recording.next_due - time.monotonic())
        self._microphone.urgent = bool(self._turn) and self._segmenter.silence_s > 0
        return INPUT_LOST_AFTER_S / 3 if self._turn else IDLE

    def _frames(self) -> Frames:
        live = list(self._microphone.frames())
        if self._recording:
            return self._recording.frames()
        if not live and self._turn and time.monotonic() - self._heard_until > INPUT_LOST_AFTER_S:
            return Recording(SILENCE, self._heard_until).frames()  # so that the turn still closes
        return iter(live)

    def _hear(self, frame: Samples, end: float) -> None:
        self._heard_until = end
        start_frames = START_FRAMES_IN_ECHO if self._echo.converging else START_FRAMES
        probability = self._silero(frame)
        event = self._segmenter.feed(frame, probability, start_frames)
        if self._wake_word and not self._recording and self._wake_word(frame, probability):
            self._wake(end)
        if self._segmenter.active and not self._turn:
            if self._segmenter.paused:
                self._segmenter.close()
            elif self._recording or self._gate.admits(end):
                self._begin(end, PRE_ROLL_FRAMES + start_frames)
        self._recent.append(frame)
        if self._turn:
            self._turn.feed(frame, end, event)
            self._review(self._turn, end)
        elif self._gate.is_awake(end) and self.floor.epochs(State.COMMITTED):
            self._gate.replying(end)

    def _wake(self, end: float) -> None:
        if self._turn:
            self._turn.abandon()
        for epoch in self.floor.epochs():
            self.floor.cancel(epoch)
        self._turn, self._turn_ended_at = None, 0
        self._gate.wake(end)
        self.send("audio_out", Cue("wake"))
        self.report(Woke())
        if self._segmenter.active and not self._segmenter.paused:  # the question may have begun
            self._begin(end, WAKE_WORD_FRAMES, Path(self.settings.listen.wake_word).stem)
        else:
            self._forget_utterance()

    def _begin(self, now: float, pre_roll_frames: int, wake_word: str = "") -> None:
        utterance = Utterance(
            number=time.monotonic_ns(),
            since_turn_s=0 if self._recording and self._recorded_turns else now - self._turn_ended_at,
            over_reply=bool(self.floor.epochs(State.COMMITTED)),
            maybe_echo=self._echo.converging,
            wake_word=wake_word,
        )
        pre_roll, to_stt = list(self._recent)[-pre_roll_frames:], partial(self.send, "stt")
        self._turn = OpenTurn(utterance, pre_roll, self._segmenter, self.settings.turn, self.floor, self._judge, to_stt)
        self.send("audio_out", Cue("none"))

    def _review(self, turn: OpenTurn, now: float) -> None:
        if turn.committed:
            self._turn_ended_at = now
            if self._recording:
                self._recorded_turns.append(turn.committed)
            else:
                self._gate.turn_ended(now)
        elif turn.length_s > (LONGEST_QUESTION_S if self._recording else self._gate.longest_s):
            self._gate.close()
            turn.abandon()
        if turn.over:
            self._turn = None
            self._forget_utterance()

    def _forget_utterance(self) -> None:
        if self._turn:
            self._turn.abandon()
        self._turn = None
        self._segmenter.close()
        self._recent.clear()  # or the next pre-roll would repeat its last word
