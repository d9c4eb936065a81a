"""Work done ahead of the user changes how soon the reply comes, and nothing else."""

import itertools
import time
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.meter import timed
from stages.llm.responder import Responder
from stages.llm.rewind import finish
from stages.messages.writing import Exchange
from stages.support import aborting
from stages.text.language import load_language
from stages.tts.synthesis import Synthesis
from tests.fakes import ByteEngine
from tests.support import settings

ENGLISH = load_language()


def responder_for(engine):
    return Responder(engine, settings({"llm.max_tokens": 8}).llm, ENGLISH)


def draft(responder, question, tokens):
    finish(responder.listen(question, may_end=True))
    reply = responder.reply(Exchange(question, ""))
    list(itertools.islice(reply, tokens))
    responder.expect_again(reply)


def answer(responder, question):
    q_end = finish(responder.listen(question, may_end=True))
    return q_end, "".join(responder.reply(Exchange(question, "")))


@given(
    st.lists(st.tuples(st.text("ab ?", min_size=1, max_size=4), st.integers(1, 15)), max_size=4),
    st.text("ab ?", min_size=1, max_size=4),
    st.sampled_from(["", "So it", "So it is, and more."]),
    st.booleans(),
)
def test_the_reply_is_the_same_whatever_was_drafted(drafts, question, script, trims):
    drafting = responder_for(ByteEngine(script=script, trims=trims))
    for interim, tokens in drafts:
        draft(drafting, interim, tokens)
    assert answer(drafting, question) == answer(responder_for(ByteEngine(script=script)), question)


def test_a_draft_that_still_holds_costs_one_batch_and_is_forgotten_after_the_turn():
    engine = ByteEngine(script="So it is.")
    responder = responder_for(engine)

    def batches_to_open(question):
        engine.batches = 0
        finish(responder.listen(question, may_end=True))
        assert "".join(itertools.islice(responder.reply(Exchange(question, "")), 6)) == "So it "
        return engine.batches

    draft(responder, "Is it", tokens=6)
    assert batches_to_open("Is it so?") == 1
    finish(responder.prepare())
    assert batches_to_open("Is it so?") == 6


class CountingVoice:
    rate_hz = 100
    windows_made = 0

    def speak(self, text):
        for level in 0.1, 0.2, 0.3:
            aborting.abort_if_overtaken()
            self.windows_made += 1
            yield np.full(10, level, np.float32)


def test_a_take_makes_each_window_once_and_survives_an_abort():
    voice = CountingVoice()
    take = Synthesis(voice, "So it is")
    with aborting.abortable(lambda: True):
        next(iter(take))
    assert not take.begun
    first = next(iter(take))
    assert next(iter(take)) is first and len(list(take)) == 4 and voice.windows_made == 3


def test_a_model_stands_still_while_it_gives_way_and_stops_when_overtaken():
    looks = itertools.count()
    finished = False
    with aborting.abortable(lambda: next(looks) > 5, gives_way=lambda: True), aborting.watched() as signals:
        while not signals.wait:
            time.sleep(0.001)
        if signals.must_stop():
            raise RuntimeError("aborted")
        finished = True
    assert not finished


def test_a_models_own_error_is_not_taken_for_an_abort():
    with pytest.raises(RuntimeError), aborting.abortable(lambda: False), aborting.watched():
        raise RuntimeError("out of memory")


@pytest.mark.parametrize(
    ("stretches_s", "expected"),
    [
        ([(2.3, 4)], (300, False, False)),
        ([], (None, True, False)),
        ([(2.3, 2.35)], (None, True, False)),
        ([(1.5, 4)], (None, True, True)),
        ([(1, 1.2), (2.5, 4)], (None, False, True)),
    ],
    ids=["answer", "silence", "cue", "runs on", "starts again"],
)
def test_the_meter_times_only_a_real_answer(stretches_s, expected):
    sounds_s = np.concatenate([[], *itertools.starmap(partial(np.linspace, num=1000), stretches_s)])
    assert tuple(timed(sounds_s, speech_end_s=2).values()) == pytest.approx(expected)
