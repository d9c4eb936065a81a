"""The five real processes, hearing Piper. Most of these are faults reported against other assistants."""

import os
import signal
import sys
import time

import numpy as np
import pytest

from benchmarks.acoustics import STORY
from benchmarks.clips import Clip, from_manifest
from benchmarks.endurance import until
from benchmarks.kitchen import Kitchen
from fastvoice import Listener
from fastvoice.dialogue.report import SPANS, as_json
from fastvoice.listening import recordings
from fastvoice.skills.timers.tools import TIMERS
from fastvoice.storage.files import Files
from stages.sound.audio import RATE_HZ, Blocks, to_pcm
from stages.text.words import words
from stages.vad.engines import Silero
from tests.support import ROOT, TINY, hiss, live_pipeline, silence

pytestmark = pytest.mark.models
FRANCE = "What is the capital of France?"
HASTY = {"turn.rule": "fixed", "turn.fixed_ms": 250}
HOME = {"tools.servers.home": {"command": [sys.executable, str(ROOT / "examples/smart_home.py")], "allow": ["turn_*"]}}


@pytest.fixture(scope="module")
def _pipeline():
    with live_pipeline() as live:
        yield live


@pytest.fixture
def live(_pipeline):
    _pipeline.reset()
    Files().write(TIMERS, [])
    return _pipeline


def during_a_story(live, samples):
    saying = live.start(live.requests.say(STORY[:110]))
    live.until_voiced()
    live.speak_over(samples)
    return saying.result()[1]


def test_a_command_from_across_the_kitchen_keeps_its_last_words(live, speak):
    samples = speak("Please set a timer for five minutes.")
    far = Kitchen(None, snr_db=20).place(Clip("timer", "", samples, len(samples) / RATE_HZ))
    assert [call["arguments"] for call in live.hear(far.samples)[-1]["tool_calls"]] == [{"seconds": 300}]


def test_a_spoken_question_is_answered(live, speak):
    (turn,) = live.hear(speak(FRANCE))
    assert (words(turn["transcript"]), turn["interrupted"]) == (words(FRANCE), False)
    assert "Paris" in turn["reply"]
    assert sum(turn["latency_ms"][span] for span in SPANS) == pytest.approx(turn["latency_ms"]["mouth_to_ear"])


def test_the_conversation_is_remembered(live, tmp_path):
    for text in [
        "My dog is called Biscuit.",
        *(f"What is the capital of {land}?" for land in ("Italy", "Japan", "Peru")),
    ]:
        live.ask(text, tmp_path / "out.wav")
    assert "Biscuit" in live.ask("What is my dog called?", tmp_path / "out.wav")["reply"]


def test_a_short_yes_is_a_turn(live, speak):
    assert len(live.hear(speak("Yes."))) == 1


def test_recorded_single_words_are_turns(live, shared):
    for clip in from_manifest(shared / "speech/short/manifest.jsonl"):
        assert live.hear(clip.samples), clip.name


def test_a_soft_start_keeps_its_first_word(live, speak):
    question = speak(FRANCE)
    question[: int(0.6 * RATE_HZ)] *= 0.15
    heard = words(live.hear(question)[-1]["transcript"])
    assert heard[1:] == words(FRANCE)[1:]  # how the soft word is spelt is the recogniser's affair


def test_input_that_stops_mid_word_closes_the_turn(live, speak):
    assert live.hear(speak(FRANCE)[: int(1.3 * RATE_HZ)])[-1]["reply"]


def test_a_breath_then_a_question_gets_one_answer(live, speak):
    breath = hiss(0.4, 0.03) * np.hanning(int(0.4 * RATE_HZ)).astype(np.float32)
    assert len(live.hear(np.concatenate([breath, silence(0.4), speak(FRANCE)]))) == 1


def test_zeros_hiss_and_clicks_get_no_reply_but_thanks_do(live, speak):
    clicks = np.tile(np.pad(np.float32([0.9, -0.9]), (0, 3000)), 8)
    assert live.hear(np.concatenate([silence(1), hiss(2, 0.05), clicks])) == []
    assert live.hear(speak("Thank you."))[-1]["reply"]


def test_recorded_noise_gets_no_reply(live, shared):
    noises = [recordings.read_question(file)[: 4 * RATE_HZ] for file in sorted((shared / "speech/noise").glob("*.wav"))]
    assert live.hear(np.concatenate(noises)) == []


def test_each_recording_is_heard_afresh(live, speak, tmp_path):
    question = speak(FRANCE)
    for samples in 0.3 * question + 0.6, question:
        assert words(live.hear(samples, tmp_path / "out.wav")[-1]["transcript"]) == words(FRANCE)


def test_quiet_speech_is_heard_after_ten_minutes_of_noise(speak):
    silero, noise, question = Silero(), hiss(60, 0.002), 0.05 * speak(FRANCE)
    for _ in range(10):
        silero(noise)
    assert max(map(silero, Blocks(512)(question + noise[: len(question)]))) > 0.9


def test_an_acknowledgement_or_a_cough_lets_the_reply_go_on(live, speak):
    cough = hiss(0.25, 0.3) * np.exp(-np.linspace(0, 5, RATE_HZ // 4, dtype=np.float32))
    assert not during_a_story(live, np.concatenate([cough, silence(0.5), speak("Yeah.")]))
    assert not live.turns


def test_an_interruption_becomes_the_next_turn_whole(live, speak):
    sentence = "Actually I would like to know the name of the capital of France."
    assert during_a_story(live, speak(sentence))
    until(lambda: live.turns and not live.turns[-1]["interrupted"])
    assert words(live.turns[-1]["transcript"]) == words(sentence)


def test_never_mind_ends_the_reply_with_no_answer(live, speak):
    assert during_a_story(live, speak("Never mind."))
    until(lambda: live.turns)
    assert (live.turns[0]["reply"], live.history) == ("", [])


def test_history_holds_only_what_was_played(live):
    asking = live.start(live.requests.ask("Why is the sky blue?"))
    live.until_voiced()
    time.sleep(1.5)  # some of it plays
    live.interrupt()
    cut = asking.result()
    assert cut.played.interrupted and cut.reply.written.startswith(cut.played.text)
    assert [exchange.reply for exchange in live.history] == [cut.played.text] * bool(cut.played.text)


def test_the_voice_gets_louder_and_slower(live, tmp_path):
    def said():
        live.start(live.requests.say(STORY[:100], tmp_path / "out.wav")).result()
        return recordings.read_question(tmp_path / "out.wav")

    before = said()
    for _ in range(2):
        live.ask("Louder, and speak more slowly.", tmp_path / "out.wav")
    after = said()
    live.ask("Go back to normal speed and set the volume to 7.", tmp_path / "out.wav")
    assert after.std() > 1.25 * before.std() and len(after) > 1.1 * len(before)


def test_an_answer_straight_after_the_last_word_is_heard(live, speak):
    answer = speak("Yeah.")[RATE_HZ // 7 :]
    live.ask("What time is it?")
    live.speak_over(answer)
    until(lambda: len(live.turns) == 2)


def test_playback_resumes_after_the_model_stalls(live):
    asking = live.start(live.requests.ask("Why is the sky blue?"))
    live.until_voiced()
    os.kill(live.pid("llm"), signal.SIGSTOP)
    time.sleep(2)
    os.kill(live.pid("llm"), signal.SIGCONT)
    turn = as_json(asking.result())
    assert not turn["interrupted"] and len(turn["reply"].split()) > 5 and "error" not in str(live.events)


def test_only_emoji_finishes_in_silence(live):
    assert live.start(live.requests.say("😀🎉")).result() == ([], False)


def test_a_timer_rings_until_it_is_told_to_stop(live, speak):
    assert live.ask("Set a timer for 1 second.")["tool_calls"][0]["arguments"] == {"seconds": 1}
    live.assistant.rings_alarms = lambda: True
    until(lambda: live.assistant.dialogues[0].context.ringing)  # its first ring is over
    live.until_replying()
    live.speak_over(speak("Be quiet."))
    until(lambda: len(live.turns) == 2)
    for _ in range(60):
        time.sleep(0.1)
        assert not live.floor.epochs(), live.turns
    assert {"event": "timer", "name": "", "seconds": 1} in live.events and not Files().read(TIMERS)


def test_going_on_after_the_tool_ran_sets_one_timer(home, speak):
    with live_pipeline(HASTY) as live:
        turns = live.hear(speak("Set a timer for three hours | and ten minutes.", 1.8))
    assert [call["arguments"]["seconds"] for turn in turns for call in turn["tool_calls"]] == [10800, 11400]
    assert [timer.seconds for timer in Files().read(TIMERS)] == [11400]


def test_confirmation_and_failure_are_spoken(home):
    changes = {"tools.confirm": ["set_timer"]}
    with live_pipeline(HOME | changes) as live:

        def ask(text):
            return live.ask(text, home / "out.wav")

        assert ask("Set a timer for 5 minutes")["reply"].endswith("?")
        assert not ask("No.")["tool_calls"] and not Files().read(TIMERS)
        ask("Set a timer for 5 minutes")
        assert ask("Yes, please.")["reply"] == "Timer set for 5 minutes."
        assert ask("Turn on the office fan")["reply"] == "Sorry, turn on failed: there is no fan in the office."
    assert len(Files().read(TIMERS)) == 1


def test_the_reply_is_the_same_with_speculation_on_and_off(home, speak):
    question, turns = speak("Why is the | sky blue?"), []
    for speculate in True, False:
        with live_pipeline({"turn.speculate": speculate, "turn.rule": "fixed", "turn.fixed_ms": 1500}) as live:
            turns += live.hear(question)
    assert turns[0]["reply"] == turns[1]["reply"] and not turns[1]["draft_ready"]


def test_the_listener(home, speak):
    listener, question = Listener(settings=TINY), speak(FRANCE)
    listener.start()
    ended = [listener.feed(to_pcm(frame)) for frame in Blocks(320)(np.pad(question, (0, 2 * RATE_HZ)))]
    assert ended.index(True) * 320 > len(question) - RATE_HZ // 4
    assert "Paris" in "".join(listener.finish())
    listener.start()
    assert not listener.feed(silence(3)) and not list(listener.finish())
