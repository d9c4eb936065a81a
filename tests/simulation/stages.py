"""Scripted stages. Each can be late, and can die with its unread messages and its work in hand."""

import bisect
from concurrent.futures import Future

import numpy as np

from stages.messages import Timeline
from stages.messages.hearing import Checkpoint, Fed, Feed, Ringing, Speech, StopFeed
from stages.messages.speaking import Chunk, End, Play, Played
from stages.messages.writing import Choose, Chose, ToolCall, Work, Write, Wrote
from stages.pipeline.floor import Mark, State
from stages.pipeline.wiring import STAGES, SUPERVISOR
from stages.sound.audio import from_bytes
from stages.stt.transcriber import Transcriber
from stages.vad.session import BREAK_S
from stages.vad.turn_rule import load_rule
from stages.vad.turn_taker import SETTLE_AFTER_FAULT_S, TurnTaker
from tests.simulation.speech import QUIET, Recogniser

UPSTREAM_FIRST = {name: place for place, name in enumerate([SUPERVISOR, *STAGES])}
WORD_S = 0.25


class Process:
    def __init__(self, name, conversation):
        self.name = name
        self.conversation = conversation
        self.clock = conversation.clock
        self.floor = conversation.floor
        self.chance = conversation.chance
        self.inbox = []
        self.life = 0  # work that an earlier life had in hand is lost
        self.running = False
        self.stalled_until = 0

    def start(self):
        self.running = True
        self.load()
        self.receive()

    def die(self):
        self.life += 1
        self.running = False

    def load(self):
        pass

    def later(self, delay_s, action, *arguments):
        self.clock.after(delay_s, self._resume, self.life, action, arguments)

    def send(self, reader, message):
        process = self.conversation.processes[reader]
        process.inbox.append((self.name, message))
        if len(process.inbox) == 1:
            process.later(self.chance.expovariate(300), process.receive)

    def receive(self):
        """In the order that `Mailbox` promises."""
        received = sorted(self.inbox, key=lambda item: UPSTREAM_FIRST[item[0]])
        self.inbox = []
        for _, message in received:
            self.handle(message)

    def _resume(self, life, action, arguments):
        if life != self.life or not self.running:
            return
        if self.clock.now < self.stalled_until:
            self.later(self.stalled_until - self.clock.now + 1e-9, action, *arguments)
        else:
            action(*arguments)


class Vad(Process):
    def load(self):
        judge = self._judge if self.conversation.settings.turn.rule == "combined" else None
        rule = load_rule(self.conversation.settings.turn)
        self._turn_taker = TurnTaker(self.conversation.settings, self.floor, judge, rule, self._deliver)
        self._turn_taker.break_off("", SETTLE_AFTER_FAULT_S if self.life else 0)
        self._recording = None
        self._next_frame = self._frame_now()
        self._listen()

    def handle(self, message):
        if isinstance(message, Feed):
            self._turn_taker.break_off("a recording began", settle_s=0)
            self._turn_taker.recording = message.recording
            self._recording = list(from_bytes(message.samples)[::-1, None])
            self._next_frame = self._frame_now()
        elif isinstance(message, Ringing):
            self._turn_taker.gate.ring(self.clock.now)
        elif isinstance(message, StopFeed) and self._recording is not None:
            self._end_recording()

    def _frame_now(self):
        return int(100 * self.clock.now)

    def _listen(self):
        now = self._frame_now()
        if self._recording is None and now - self._next_frame > 100 * BREAK_S:
            self._turn_taker.break_off("sound was lost", SETTLE_AFTER_FAULT_S)
            self._next_frame = now
        if self._has_nothing_to_hear(self._next_frame, now):  # skipping silence makes a run several times quicker
            self._next_frame = now
        for number in range(self._next_frame, now):
            frame = self._take_frame(number)
            self._turn_taker.hear(frame, (number + 1) / 100, probability=float(frame[0] > 0.05))
        self._next_frame = now
        if self._recording == [] and not self._turn_taker.busy:
            self._end_recording()
        self.later(0.3 if self._has_nothing_to_hear(now, now + 35) else 0.03, self._listen)

    def _has_nothing_to_hear(self, start, end):
        if self._recording is not None or self._turn_taker.busy or not self._turn_taker.settled:
            return False
        spoken = self.conversation.spoken_frames
        return bisect.bisect_left(spoken, start - 10) == bisect.bisect_left(spoken, end)

    def _take_frame(self, number):
        if self._recording is None:
            return self.conversation.room.get(number, QUIET)
        return self._recording.pop() if self._recording else QUIET

    def _end_recording(self):
        self._turn_taker.break_off("the recording was stopped", SETTLE_AFTER_FAULT_S)
        self.send(SUPERVISOR, Fed(self._turn_taker.recording))
        self._recording = self._turn_taker.recording = None

    def _deliver(self, message):
        self.send("stt" if isinstance(message, Speech | Checkpoint) else SUPERVISOR, message)

    def _judge(self, _):
        verdict = Future()
        self.later(self.chance.uniform(0.01, 0.1), self._give_verdict, verdict)
        return verdict

    def _give_verdict(self, verdict):
        if not verdict.cancelled():
            verdict.set_result(self.chance.random() ** 0.2)


class Stt(Process):
    def load(self):
        self._transcriber = Transcriber(
            Recogniser(),
            self.conversation.language,
            self.conversation.settings.stt.freeze_after_s,
            self.clock,
            self._report,
        )

    def handle(self, message):
        self._transcriber.take(message)
        if isinstance(message, Checkpoint):
            self.later(self.chance.uniform(0.02, 0.2), self._transcriber.work)

    def _report(self, transcript):
        self.send(SUPERVISOR, transcript)


class Llm(Process):
    """It picks a call for "tune N", and replies in words that name the epoch."""

    def handle(self, message):
        self._request = message
        self.later(self.chance.uniform(0.02, 0.2), self._read, message)

    def _read(self, request):
        if request is not self._request:
            return
        self.floor.note(request.epoch, Mark.Q_END, self.chance.random())
        if isinstance(request, Write):
            self._write(request, [f"{request.opening} reply{request.epoch}".strip(), "and more", "and done"], 1)
        elif isinstance(request, Choose):
            number = request.question.removeprefix("tune ")
            call = ToolCall("gauge", {"level": int(number)}) if number.isdigit() else None
            self.send(SUPERVISOR, Chose(request.epoch, call))

    def _write(self, request, chunks, count):
        if request is not self._request or not self.floor.is_live(request.epoch):
            return
        if count > 1 and self.floor.state(request.epoch) is State.DRAFT:
            self.later(0.1, self._write, request, chunks, count)
            return
        self.send(SUPERVISOR, Wrote(request.epoch, " ".join(chunks[:count]), Work()))
        self.send("tts", Chunk(request.epoch, chunks[count - 1], ""))
        if count == len(chunks):
            self.send("tts", End(request.epoch))
        else:
            self.later(self.chance.uniform(0.02, 0.4), self._write, request, chunks, count + 1)


class Tts(Process):
    def handle(self, message):
        if isinstance(message, Chunk | End):
            self.send("audio_out", message)
            self.floor.note(message.epoch, Mark.SOUND_PENDING, 0)


class Playback:
    def __init__(self, request):
        self.epoch = request.epoch
        self.unplayed = []
        self.played = []
        self.ended = False


class AudioOut(Process):
    def load(self):
        self._replies = {}

    def handle(self, message):
        if isinstance(message, Play):
            reply = self._replies[message.epoch] = Playback(message)
            if not self.conversation.is_frozen:
                self.conversation.playbacks.append(reply)
            self._play(reply)
        elif isinstance(message, Chunk) and message.epoch in self._replies:
            self._replies[message.epoch].unplayed += message.written.split()
        elif isinstance(message, End) and message.epoch in self._replies:
            self._replies[message.epoch].ended = True

    def _play(self, reply):
        state = self.floor.state(reply.epoch)
        if state not in (State.DRAFT, State.COMMITTED):
            self._report(reply, interrupted=True)
        elif not self.conversation.has_speaker:
            self._report(reply, interrupted=True, error="there is no speaker")
        elif state is State.COMMITTED and reply.ended and not reply.unplayed:
            self._report(reply, interrupted=False)
        elif state is State.COMMITTED and reply.unplayed and not self.floor.paused:
            reply.played.append(reply.unplayed.pop(0))
            self.later(WORD_S, self._play, reply)
        else:
            self.later(0.08, self._play, reply)

    def _report(self, reply, interrupted, error=""):
        del self._replies[reply.epoch]
        times = Timeline() if reply.played else None
        length_s = WORD_S * len(reply.played)
        self.send(SUPERVISOR, Played(reply.epoch, " ".join(reply.played), interrupted, 0, times, 0, length_s, error))


def as_recording(frames):
    return np.concatenate(frames).tobytes()
