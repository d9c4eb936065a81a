"""Words that may be misheard, the assistant's own, or somebody else's."""

import math

import pytest

from fastvoice.dialogue.turn import Outcome
from stages.messages.hearing import Likeness
from stages.vad.echo import Echo
from stages.vad.voiceprint import Voiceprint
from tests.dialogue.test_dialogue import ASLEEP, HASTY, calls, run_until, say, words_played
from tests.simulation.speech import WORD_FRAMES, Recogniser
from tests.simulation.world import World

AGAIN = "Sorry, I missed that. Could you say it again?"


@pytest.fixture
def world():
    return World(HASTY).local


@pytest.fixture
def hear(monkeypatch):
    """Say something that the recogniser is this sure of, and wait for the reply."""
    transcribe = Recogniser.transcribe

    def hear(world, text, confidence=1, wait_s=8, **timing):
        scores = [[math.log(confidence)]]
        monkeypatch.setattr(Recogniser, "transcribe", lambda *given: transcribe(*given)._replace(scores=scores))
        say(world, text, **timing)
        world.clock.run(wait_s)

    return hear


def test_unsure_words_change_nothing_and_are_asked_for_once(world, hear):
    hear(world, "start timer 5", 0.3)
    hear(world, "start timer 5", 0.6)
    assert world.played()[0] == AGAIN and not world.played()[1].endswith("?")
    assert not (world.calls or world.undone or world.remembered)
    hear(world, "start timer 5", 0.8)
    assert calls(world) == [{"level": 5}]


@pytest.mark.parametrize(("text", "is_asked_again"), [("blue office the sky", True), ("why is the sky blue", False)])
def test_doubtful_words_reach_the_model_only_if_they_ask_something(world, hear, text, is_asked_again):
    hear(world, text, 0.6)
    assert (world.played() == [AGAIN]) == is_asked_again


def test_an_unsure_yes_does_not_count_and_the_question_stays_open(world, hear):
    hear(world, "unlock door 5")
    hear(world, "yeah yeah", 0.3)
    assert not world.calls and world.played()[-1] == "Sorry, I missed that. Should I unlock, level 5?"
    hear(world, "yeah yeah")
    assert calls(world) == [{"level": 5}]


@pytest.mark.parametrize(
    ("text", "echo", "interrupts"),
    [("blue office", Echo.CANCELLED, False), ("blue office", Echo.NONE, True), ("stop stop", Echo.CANCELLED, True)],
)
def test_a_scrap_that_ends_with_the_echo_does_not_cut_the_reply_short(world, monkeypatch, text, echo, interrupts):
    say(world, "why is the sky blue")
    run_until(world, lambda: words_played(world))
    (first,) = world.dialogue.open_turns
    turn_taker = world.processes["vad"]._turn_taker
    take = turn_taker.hear
    monkeypatch.setattr(turn_taker, "hear", lambda *frame, probability: take(*frame, probability, echo))
    say(world, text, after_s=0.02)
    world.clock.run(10)
    assert (first.outcome is Outcome.INTERRUPTED) == interrupts


def test_an_open_question_does_not_let_doubtful_words_change_anything(world, hear):
    hear(world, "unlock door 5")
    hear(world, "yeah yeah", 0.6)
    hear(world, "start timer 5", 0.6)
    assert not world.calls


@pytest.mark.parametrize(("woke_before_end_s", "is_answered"), [(0.1, False), (0.6, True)])
def test_a_misheard_wake_word_is_no_question(woke_before_end_s, is_answered):
    world = World(ASLEEP).local
    say(world, "why is the sky blue", after_s=0.5)
    world.clock.run(0.5 + 5 * (WORD_FRAMES + 1) / 100 - woke_before_end_s)
    world.processes["vad"]._turn_taker.wake(world.clock.now, "computer")
    world.clock.run(8)
    assert any(world.played()) == is_answered


def woken(monkeypatch, likeness):
    """With follow-ups that have this likeness to the first question."""
    world = World(ASLEEP).local
    monkeypatch.setattr(Voiceprint, "likeness", lambda *_: likeness)
    world.processes["vad"]._turn_taker.gate.wake(world.clock.now)
    return world


@pytest.mark.parametrize(("likeness", "count"), [(Likeness.SAME, 2), (Likeness.OTHER, 1)])
def test_a_follow_up_needs_the_voice_that_woke_it(monkeypatch, hear, likeness, count):
    world = woken(monkeypatch, likeness)
    hear(world, "start timer 5", wait_s=4)
    hear(world, "start timer 6")
    assert calls(world) == [{"level": 5}, {"level": 6}][:count]
    assert len(world.played()) == count


@pytest.mark.parametrize(("answer", "count"), [("yeah yeah", 2), ("blue office", 1)])
def test_a_voice_that_is_only_similar_changes_nothing_without_a_yes(monkeypatch, hear, answer, count):
    world = woken(monkeypatch, Likeness.SIMILAR)
    hear(world, "start timer 5", wait_s=4)
    hear(world, "start timer 6", wait_s=5)
    assert world.played()[-1] == "Was that meant for me?" and len(world.calls) == 1
    hear(world, answer)
    assert calls(world) == [{"level": 5}, {"level": 6}][:count]


@pytest.mark.parametrize(("text", "is_answered"), [("why is the sky blue", True), ("the sky is blue", False)])
def test_a_voice_that_is_only_similar_must_ask_something(monkeypatch, hear, text, is_answered):
    world = woken(monkeypatch, Likeness.SIMILAR)
    hear(world, "start timer 5", wait_s=4)
    hear(world, text)
    assert len(list(filter(None, world.played()))) == 1 + is_answered


def test_another_voice_can_stop_a_reply(monkeypatch):
    world = woken(monkeypatch, Likeness.OTHER)
    say(world, "why is the sky blue")
    run_until(world, lambda: words_played(world))
    (first,) = world.dialogue.open_turns
    say(world, "stop stop", after_s=0.02)
    world.clock.run(8)
    assert first.outcome is Outcome.INTERRUPTED and len(list(filter(None, world.played()))) == 1
