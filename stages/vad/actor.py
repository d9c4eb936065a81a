"""Sound in; speech, pauses and the end of each turn out. This stage owns the silence clock."""

import gc
import time
from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from stages.messages import LOCAL, Message
from stages.messages.health import Problem, Reopen
from stages.messages.hearing import Began, Checkpoint, Fed, Feed, Listen, Microphone, Ringing, Speech, StopFeed, Woke
from stages.messages.serving import Discard, Leave, Streamed
from stages.messages.speaking import Cue
from stages.pipeline.actor import IDLE, Actor
from stages.pipeline.sessions import SLOTS, Sessions
from stages.sound.audio import Samples, from_bytes
from stages.vad.echo import EchoGuard
from stages.vad.engines import Silero, SmartTurn
from stages.vad.session import LOST_SOUND, VadSession
from stages.vad.sources import MicrophoneSource, Recording
from stages.vad.stream import Stream
from stages.vad.turn_rule import hears_sound
from stages.vad.turn_taker import SETTLE_AFTER_FAULT_S, SETTLE_S
from stages.vad.utterance import Judge

WATCH_INPUT_S = 0.1
BLOCKS_PER_WAKE, IDLE_BLOCKS_PER_WAKE = 3, 12  # except in a pause; waking costs more than the work does
LONGEST_SETTLING_S = 4  # in a room that never falls silent, starting must still end


class VadActor(Actor):
    def load(self) -> None:
        audio = self.settings.audio
        self._judge = self._load_judge()
        self._session = VadSession(self.settings, self.floor(LOCAL), self._judge, partial(self._deliver, LOCAL))
        self._sileros = defaultdict[int, Silero](Silero)  # by slot, since each takes a while to load
        self._streams = Sessions(self._open_stream, release=Stream.discard)
        self._turn_taker = self._session.turn_taker
        echo_guard = EchoGuard(audio.echo)
        self._turn_taker.double_talk = echo_guard.double_talk
        self._microphone = MicrophoneSource(audio.input or audio.device, echo_guard, self.wires)
        self._recording: Recording | None = None
        self._problem = ""
        self._loaded_at = time.monotonic()

    def _load_judge(self) -> Judge | None:
        if not hears_sound(self.settings.turn):
            return None
        worker = ThreadPoolExecutor(1)  # beside the recogniser, whose decoder leaves a core free
        smart_turn = SmartTurn(Path(self.settings.turn.model))

        def judge(samples: Samples) -> Future[float]:
            verdict = worker.submit(smart_turn, samples)
            verdict.add_done_callback(lambda _: self.wires.bell.ring())
            return verdict

        return judge

    def _open_stream(self, conversation: int) -> Stream:
        silero = self._sileros[conversation % SLOTS]
        return Stream(
            self.settings, self.floor(conversation), silero, self._judge, partial(self._deliver, conversation)
        )

    def is_ready(self) -> bool:
        """Ready means that the next sentence will be trusted."""
        settling = self._microphone.is_open and not self._turn_taker.settled
        return not settling or time.monotonic() - self._loaded_at > LONGEST_SETTLING_S

    def handle(self, message: Message) -> None:
        match message:
            case Streamed() if stream := self._streams.get(message.conversation):
                stream.take(message)
            case Discard() if stream := self._streams.get(message.conversation):
                stream.discard()
            case Leave():
                self._streams.vacate(message.conversation)
                gc.collect()  # a session refers to itself, and holds seconds of sound
            case Microphone():
                self._microphone.wanted = message.open
                self._break_microphone("the microphone was closed", message.after_fault)
            case Reopen():
                self._microphone.close()
                self._break_microphone("the microphone was changed", after_fault=False)
            case Listen() if message.conversation == LOCAL:
                gate = self._turn_taker.gate
                (gate.wake if message.cue else gate.invite)(time.monotonic())
                self.send("audio_out", Cue("wake" if message.cue else "none"))
            case Ringing() if message.conversation == LOCAL:
                self._turn_taker.gate.ring(time.monotonic())
            case Feed():
                self._session.break_off("a recording took the microphone's place", settle_s=0)
                self._recording = Recording(from_bytes(message.samples), time.monotonic())
                self._turn_taker.recording = message.recording
            case StopFeed() if self._recording:
                self._end_recording()

    def step(self) -> float:
        rest_s = self.attempt(LOCAL, self._hear_the_room)
        for conversation, stream in self._streams.items():
            rest_s = min(rest_s, self.attempt(conversation, stream.step))
        return rest_s

    def drop_work(self, conversation: int) -> None:
        """It counts as lost sound, so the rest of the sentence is not taken for a whole one."""
        if conversation != LOCAL:
            self._streams.renew(conversation)
        elif self._recording:
            self._end_recording()
        else:
            self._session.break_off(LOST_SOUND, SETTLE_AFTER_FAULT_S)

    def _hear_the_room(self) -> float:
        self._microphone.maintain()
        if self._microphone.problem != self._problem:
            self._problem = self._microphone.problem
            self.report(Problem(self._problem))
        if self._recording:
            return self._hear_recording(self._recording)
        self._session.listen_to(self._microphone, may_idle=not self.floor(LOCAL).epochs())
        usual = IDLE_BLOCKS_PER_WAKE if self._session.is_idle else BLOCKS_PER_WAKE
        self._microphone.blocks_per_wake = 1 if self._turn_taker.in_pause else usual
        return WATCH_INPUT_S if self._turn_taker.busy else IDLE

    def _break_microphone(self, cause: str, after_fault: bool) -> None:
        if not self._recording:
            self._session.break_off(cause, SETTLE_AFTER_FAULT_S if after_fault else SETTLE_S)

    def _hear_recording(self, recording: Recording) -> float:
        for _ in self._microphone.frames():  # unheard, but the echo canceller keeps learning
            pass
        self._session.listen_to(recording)
        if recording.exhausted and not self._turn_taker.busy:
            self._end_recording()
        return max(1e-4, recording.next_due - time.monotonic())

    def _end_recording(self) -> None:
        self._session.break_off("the recording was stopped", SETTLE_AFTER_FAULT_S)
        self.report(Fed(self._turn_taker.recording or 0))
        self._recording = None
        self._turn_taker.recording = None

    def _deliver(self, conversation: int, message: Message) -> None:
        message.conversation = conversation
        if isinstance(message, Speech | Checkpoint):
            self.send("stt", message)
            return
        self.report(message)
        if isinstance(message, Began | Woke) and conversation == LOCAL:
            self.send("audio_out", Cue("wake" if isinstance(message, Woke) else "none"))
