"""Particular conversations, played in the simulation's world."""

from functools import partial

import pytest

from fastvoice.dialogue import events
from fastvoice.dialogue.turn import Kind, Outcome, Turn
from stages.messages.speaking import Cue
from tests.simulation.speech import frames_of
from tests.simulation.world import World

PATIENT = 0  # a seed with the default turn rule
HASTY = 1  # a seed whose turns end after 250 ms
ASLEEP = 4  # one in wake mode


@pytest.fixture
def world():
    return World(HASTY).local


def say(world, text, after_s=0.5, pause_s=0.6):
    """A bar is a pause."""
    words, pauses_s = [], []
    for word in text.split():
        if word == "|":
            pauses_s[-1] = pause_s
        else:
            words.append(word)
            pauses_s.append(0)
    world.speak(after_s, frames_of(words, pauses_s))


def run_until(world, condition):
    for _ in range(3000):
        if condition():
            return
        world.clock.run(0.01)
    pytest.fail("it never happened")


def calls(world):
    return [call.arguments for call, _ in world.calls]


def words_played(world):
    return len(" ".join(world.played()).split())


def test_going_on_after_the_turn_ended_makes_one_call_from_both_parts(world):
    say(world, "set gauge to 5 | in the office")
    world.clock.run(8)
    assert calls(world) == [{"level": 5, "room": "office"}]
    assert [turn.text for turn in world.turns if not turn.merged] == ["set gauge to 5 in the office"]


def test_a_command_that_lacks_its_value_is_given_time_for_it():
    world = World(PATIENT).local
    say(world, "start timer")
    world.clock.run(8)
    (turn,) = world.turns
    assert turn.ended_at - turn.speech_end > 0.8


@pytest.mark.parametrize(("text", "waits"), [("start timer 5", False), ("set gauge to 5", True)])
def test_only_what_can_be_undone_runs_before_the_silence_is_sure(world, text, waits):
    say(world, text)
    run_until(world, lambda: world.calls)
    assert (world.clock.now - world.spoken_frames[-1] / 100 > 0.9) == waits


@pytest.mark.parametrize(("rest", "standing"), [("in the office", [{"level": 5, "room": "office"}]), ("stop", [])])
def test_an_early_call_is_undone_if_the_user_goes_on(world, rest, standing):
    say(world, f"start timer 5 | {rest}")
    world.clock.run(8)
    assert [call.arguments for call in world.undone] == [{"level": 5}] and calls(world) == standing


@pytest.mark.parametrize("stage", ["vad", "stt"])
def test_a_stage_lost_after_not_fails_the_turn(world, stage):
    say(world, "please do not | set gauge to 5")
    world.clock.after(0.75, world.kill, stage, 0.01, 0.1)
    world.clock.run(8)
    assert not world.calls and {turn.outcome for turn in world.turns} == {Outcome.FAILED}


def test_nothing_changes_on_a_silence_that_nobody_heard(world):
    say(world, "set gauge to 5 | in the office", pause_s=0.8)
    world.clock.after(1.4, world.kill, "vad", 2.5, 1)
    world.clock.run(10)
    assert not world.calls


def test_a_question_asked_while_the_model_loads_is_answered(world):
    world.kill("llm", noticed_after_s=0.01, loading_s=6)
    say(world, "why is the sky blue")
    world.clock.run(10)
    assert [turn.outcome for turn in world.turns] == [Outcome.ANSWERED]


@pytest.mark.parametrize(("words_heard", "accepted"), [(1, False), (5, True)])
def test_a_yes_counts_only_once_the_question_was_heard(world, words_heard, accepted):
    say(world, "unlock door 5")
    run_until(world, lambda: words_played(world) == words_heard)
    say(world, "yeah yeah", after_s=0.02)
    world.clock.run(6)
    assert bool(world.calls) == accepted
    assert accepted or world.played()[-1] == "Should I unlock, level 5?"


def rings(world):
    return world.played().count("Reminder: tea.")


def test_an_alarm_is_kept_until_there_is_a_speaker_and_then_rings_until_told_to_stop(world):
    world.has_speaker = False
    world.world.remind_now("tea")
    world.clock.run(40)
    world.has_speaker = True
    run_until(world, lambda: rings(world) == 2)
    assert world.world.pending
    say(world, "stop")
    world.clock.run(60)
    assert rings(world) == 2 and not world.world.pending and not world.world.skills.notices()


def test_talking_over_a_reminder_does_not_acknowledge_it_and_it_is_told_later(world):
    world.world.remind_now("tea")
    run_until(world, lambda: words_played(world))
    say(world, "why is the sky blue", after_s=0.02)
    world.clock.run(100)
    assert rings(world) >= 9 and not world.world.pending
    for _ in range(2):
        say(world, "why is the sky blue")
        world.clock.run(10)
    assert [text.startswith("You missed a reminder") for text in world.played()[-2:]] == [True, False]


def test_between_rings_only_an_answer_to_the_alarm_needs_no_wake_word():
    world = World(ASLEEP).local
    world.world.remind_now("tea")
    run_until(world, lambda: rings(world))
    say(world, "set gauge to 5")
    run_until(world, lambda: rings(world) == 2)
    say(world, "snooze")
    say(world, "set gauge to 6", after_s=5)
    world.clock.run(20)
    assert [call.name for call, _ in world.calls] == ["snooze_alarm"] and rings(world) == 2


def test_the_reminder_of_a_frozen_client_moves_to_the_speaker(world):
    client = world.world.join()
    client.is_frozen = True
    client.request(partial(Turn, Kind.TYPED, "remind 5"))
    world.clock.run(30)
    assert "Reminder: job5." in world.played()


def test_without_a_voice_an_alarm_is_a_tone_and_a_reminder_is_told_later(world):
    tones = []
    audio_out = world.processes["audio_out"]
    handle = audio_out.handle
    audio_out.handle = lambda message: tones.append(message) if isinstance(message, Cue) else handle(message)
    world.kill("tts", noticed_after_s=0.01, loading_s=30)
    world.world.remind_now("tea")
    world.clock.run(10)
    world.tell(events.Interrupt())
    world.clock.run(30)
    assert [tone.name for tone in tones] == ["alarm"] * 3 and "tea" in world.world.skills.notices()[0].words


def test_a_reset_just_after_a_question_holds_nothing_up(world):
    world.request(partial(Turn, Kind.TYPED, "why"))
    world.tell(events.Reset())
    world.clock.run(0.3)
    assert [turn.outcome for turn in world.turns] == [Outcome.INTERRUPTED] and not world.dialogue.open_turns


def test_cancelling_one_reply_too_late_spares_the_question_that_interrupted_it(world):
    say(world, "why is the sky blue")
    run_until(world, lambda: words_played(world))
    (first,) = world.dialogue.open_turns
    say(world, "set gauge to 5", after_s=1.5)
    run_until(world, lambda: any(turn.ended_at and turn is not first for turn in world.dialogue.open_turns))
    world.tell(events.Interrupt(only=first))
    world.clock.run(10)
    assert calls(world) == [{"level": 5}]
