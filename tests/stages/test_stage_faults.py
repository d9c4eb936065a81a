"""The real actors on real rings, in this process, with engines that raise on one word."""

import time
from collections import defaultdict

import numpy as np
import pytest

from ringbuf import Pool
from stages.audio_out import actor as audio_out
from stages.audio_out.playback import Playback
from stages.llm import actor as llm
from stages.llm import backend
from stages.messages import LOCAL, Timeline
from stages.messages.health import Faulted, Raised
from stages.messages.hearing import Checkpoint, Fed, Feed, Ringing, Speech, Transcript, Utterance
from stages.messages.serving import Recognise, Recognised, Streamed
from stages.messages.speaking import Chunk, Cue, End, Play, Played, Prevoice, Sound
from stages.messages.writing import Exchange, Read, Write
from stages.pipeline.actor import BUSY, MOST_FAULTS
from stages.pipeline.mailbox import Mailbox
from stages.pipeline.sessions import SLOTS, Sessions
from stages.pipeline.wiring import GATEWAY, STAGES, SUPERVISOR, Layout, Wires
from stages.stt import actor as stt
from stages.stt.recognition import Recognition
from stages.stt.window import Window
from stages.support.faults import Broken
from stages.tts import actor as tts
from stages.vad import actor as vad
from stages.vad.gate import Gate
from stages.vad.session import VadSession
from tests.fakes import ByteEngine
from tests.support import settings

POISON = "zanzibar"
OTHER = SLOTS + 1
RATE_HZ = 16_000
HUM = np.full(RATE_HZ // 10, 0.5, np.float32)
QUIET = {"audio.device": "none", "turn.model": "", "listen.mode": "open", "tts.concurrent": True}


class Rig:
    """One stage, and everybody else's ends of its rings."""

    def __init__(self, pool, layout, stage, kind, changes):
        self._stage = stage
        self._others = {
            name: Mailbox(Wires.connect(name, pool, layout)) for name in {SUPERVISOR, GATEWAY, *STAGES} - {stage}
        }
        self.actor = kind(stage, settings(QUIET | changes), Wires.connect(stage, pool, layout))
        self.received = defaultdict(list)

    def epoch(self, conversation=LOCAL):
        floor = self.actor.floor(conversation)
        floor.commit(epoch := floor.open(), 0)
        return epoch

    def run(self, *messages):
        for message in messages:
            self._others[SUPERVISOR].send(self._stage, message)
        for _ in range(1000):
            if self.actor.cycle() != BUSY:
                break
        else:
            pytest.fail("it never came to rest")
        for name, mailbox in self._others.items():
            self.received[name] += [message for _, message in mailbox.receive()]

    def got(self, kind, by=SUPERVISOR):
        return [message for message in self.received[by] if isinstance(message, kind)]

    def assert_faulted(self, *conversations):
        assert [message.conversation for message in self.got(Faulted)] == list(conversations)
        assert "test_stage_faults.py" in self.got(Raised)[0].trace
        assert POISON not in repr(self.got(Raised | Faulted))


@pytest.fixture
def rig():
    pool = Pool.create()
    layout = Layout.allocate(pool)
    yield lambda stage, kind, changes=None: Rig(pool, layout, stage, kind, changes or {})
    for bell in layout.bells.values():
        bell.close()
    pool.close()


class Model(ByteEngine):
    """It raises after taking a batch in, so its cache holds more than its reader knows."""

    is_broken = False

    def read(self, tokens, after):
        scores = super().read(tokens, after)
        if self.is_broken or POISON in self.text(self.cache):
            raise KeyError(self.text(self.cache))
        return scores


@pytest.fixture
def model(monkeypatch):
    engine = Model(script="Fine.")
    monkeypatch.setattr(backend, "load_engine", lambda _: engine)
    return engine


def write(stage, question, conversation=LOCAL):
    return Write(stage.epoch(conversation), [], Exchange(question, ""), Timeline(), conversation=conversation)


@pytest.mark.parametrize(("hit", "spared"), [(LOCAL, OTHER), (OTHER, LOCAL)])
def test_the_model_fails_one_conversation_and_its_cache_stays_sound(rig, model, hit, spared):
    stage = rig("llm", llm.LlmActor)
    stage.run(write(stage, "How are you?", spared), write(stage, POISON, hit))
    stage.run(write(stage, "And now?", hit))
    stage.assert_faulted(hit)
    assert [(chunk.conversation, chunk.written) for chunk in stage.got(Chunk, "tts")] == [
        (spared, "Fine."),
        (hit, "Fine."),
    ]


def test_a_guess_that_raises_fails_no_turn_and_is_not_repeated(rig, model):
    stage = rig("llm", llm.LlmActor)
    stage.run(Read([], POISON, draft=True))
    stage.assert_faulted()
    assert len(stage.got(Raised)) == 1


def test_a_broken_model_ends_its_process(rig, model):
    stage = rig("llm", llm.LlmActor)
    model.is_broken = True
    with pytest.raises(KeyError):
        stage.run(write(stage, "How are you?"))


class Voice:
    rate_hz, volume, speed = RATE_HZ, 1, 1

    def speak(self, text):
        if POISON in text:
            raise ValueError(text)
        yield HUM


def test_the_voice_fails_one_conversation_but_none_for_a_guess(rig, monkeypatch):
    monkeypatch.setattr(tts, "load_voice", lambda _: Voice())
    stage = rig("tts", tts.TtsActor)
    stage.run(Prevoice(POISON))
    stage.assert_faulted()
    stage.run(Chunk(stage.epoch(), "", POISON), Chunk(stage.epoch(OTHER), "", "Hi.", conversation=OTHER))
    stage.run(Chunk(stage.epoch(), "", "Again."))
    stage.assert_faulted(LOCAL)
    assert [sound.chunk.spoken for sound in stage.got(Sound, "audio_out") if sound.chunk] == ["Hi.", "Again."]


class Recogniser:
    def transcribe(self, samples):
        if samples.min() < 0:
            raise ValueError(POISON)
        return Recognition("hello")


def test_the_recogniser_fails_one_conversation_and_none_for_a_passage(rig, monkeypatch):
    monkeypatch.setattr(stt, "load_recogniser", lambda _: Recogniser())
    stage = rig("stt", stt.SttActor)
    stage.run(Recognise(1, (-HUM).tobytes()))
    assert [bool(result.error) for result in stage.got(Recognised, GATEWAY)] == [True]
    stage.assert_faulted()

    def transcribe(window, length, at_pause):
        return Recogniser().transcribe(HUM if length == len(HUM) else -HUM)

    def said(number, samples, conversation):
        speech = Speech(number, 0, samples.tobytes(), conversation=conversation)
        return speech, Checkpoint(Utterance(number), 1, Timeline(), conversation=conversation)

    monkeypatch.setattr(Window, "transcribe", transcribe)
    stage.run(*said(1, HUM[:100], OTHER), *said(2, HUM, LOCAL))
    stage.run(*said(3, HUM, OTHER))
    stage.assert_faulted(OTHER)
    assert [(heard.utterance.number, heard.text) for heard in stage.got(Transcript)] == [(2, "hello"), (3, "hello")]


def test_the_vad_fails_one_conversation_and_hears_it_again(rig, monkeypatch):
    heard = []

    def hear(session, frame, may_idle):
        if frame.samples.any():
            raise ValueError(POISON)
        heard.append(frame)

    monkeypatch.setattr(VadSession, "hear", hear)
    stage = rig("vad", vad.VadActor)
    stage.run(Streamed(0, HUM.tobytes(), conversation=OTHER))
    stage.run(Streamed(len(HUM), (0 * HUM).tobytes(), conversation=OTHER))
    assert heard
    stage.run(Feed(np.linspace(0, 1, RATE_HZ, dtype=np.float32).tobytes(), recording=7))
    time.sleep(0.02)
    stage.run()
    stage.assert_faulted(OTHER, LOCAL)
    assert stage.got(Fed) == [Fed(7)]


@pytest.mark.parametrize("method", ["add", "load", "report"])
@pytest.mark.parametrize(("hit", "spared"), [(LOCAL, OTHER), (OTHER, LOCAL)])
def test_audio_out_still_answers_each_play_once(rig, monkeypatch, method, hit, spared):
    stage = rig("audio_out", audio_out.AudioOutActor)
    usual = getattr(Playback, method)

    def raising(reply, *arguments):
        if (reply.bare_report(True).conversation, reply.epoch) == (hit, 1):
            raise ValueError(POISON)
        return usual(reply, *arguments)

    def play(conversation):
        epoch, count = stage.epoch(conversation), len(stage.got(Played))
        sound = Sound(epoch, RATE_HZ, HUM.tobytes(), Chunk(epoch, "Hi.", "Hi."))
        messages = [Play(epoch), sound, Sound(epoch, RATE_HZ, b""), End(epoch)]
        for message in messages:
            message.conversation = conversation
        stage.run(*messages)
        deadline = time.monotonic() + 10
        while len(stage.got(Played)) == count and time.monotonic() < deadline:
            time.sleep(0.01)
            stage.run()

    monkeypatch.setattr(Playback, method, raising)
    for conversation in hit, spared, hit:
        play(conversation)
    stage.actor.drop_work(LOCAL)  # stops its clock
    stage.assert_faulted(hit)
    assert [type(message) for message in stage.got(Faulted | Played)] == [Faulted, Played, Played, Played]
    reports = [(played.conversation, played.epoch, played.text) for played in stage.got(Played)]
    assert reports == [(hit, 1, ""), (spared, 1, "Hi."), (hit, 2, "Hi.")]


@pytest.mark.parametrize(("error", "reports"), [(ValueError(POISON), MOST_FAULTS), (Broken("it stalled"), 0)])
def test_a_stage_whose_every_step_raises_or_whose_device_stalls_ends(rig, monkeypatch, error, reports):
    stage = rig("audio_out", audio_out.AudioOutActor)

    def step(_):
        raise error

    monkeypatch.setattr(audio_out.Player, "step", step)
    with pytest.raises(Broken):
        stage.run()
    monkeypatch.undo()
    stage.run()
    assert len(stage.got(Raised)) == reports


@pytest.mark.parametrize(("name", "sounds"), [("alarm", True), ("wake", False)])
def test_with_cues_off_only_an_alarm_sounds(rig, monkeypatch, name, sounds):
    class Idle(audio_out.Clock):
        def __init__(self, buffer, real_time):
            tapes.append(buffer)

        def check(self):
            pass

        close = check

    tapes = []
    monkeypatch.setattr(audio_out, "Clock", Idle)
    rig("audio_out", audio_out.AudioOutActor, {"audio.cues": False}).run(Cue(name))
    assert tapes[-1].play(1000, 0, RATE_HZ).any() == sounds


@pytest.mark.parametrize("conversation", [LOCAL, OTHER])
def test_only_a_ring_in_the_room_lets_its_speech_in(rig, monkeypatch, conversation):
    rings = []
    monkeypatch.setattr(Gate, "ring", lambda _, now: rings.append(now))
    rig("vad", vad.VadActor).run(Ringing(conversation=conversation))
    assert bool(rings) == (conversation == LOCAL)


def test_a_renewed_slot_still_refuses_its_last_holder():
    slots = Sessions(lambda conversation: [conversation])
    first = slots.get(OTHER + SLOTS)
    slots.renew(OTHER)
    assert slots.get(OTHER + SLOTS) is first
    slots.renew(OTHER + SLOTS)
    assert slots.get(OTHER) is None
    assert slots.get(OTHER + SLOTS) == first and slots.get(OTHER + SLOTS) is not first
