"""Hearing in noise and reverberation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

from benchmarks.clips import Clip
from benchmarks.kitchen import Kitchen
from fastvoice.cli.room_check import judge
from fastvoice.wake_words.rooms import convolved
from stages.messages.hearing import Likeness
from stages.sound.audio import RATE_HZ
from stages.stt.dereverberation import dereverberated
from stages.stt.recognition import confidence, scored
from stages.vad.double_talk import DoubleTalk
from stages.vad.gate import Gate
from stages.vad.segmenter import FRAME, Event
from stages.vad.voiceprint import Voiceprint
from tests import support
from tests.listening.test_listening import events
from tests.support import hiss, silence

SENTENCE = "Could you tell me how long it takes to boil an egg?"


def pauses(*stretches):
    return [number for number, event in events(*stretches, pause_ms=30) if event is Event.PAUSE]


def test_a_last_word_under_the_noise_is_no_pause():
    assert pauses((100, 0.005, 0), (150, 0.04, 1), (40, 0.006, 0.95), (30, 0.005, 0)) == [299]


def test_speech_with_no_gaps_is_not_taken_for_the_background():
    assert pauses((100, 1e-4, 0), (200, 0.05, 1), (50, 0.02, 1), (30, 1e-4, 0)) == [352]


def test_an_early_pass_is_made_again_if_silero_goes_on_hearing_speech():
    assert len(pauses((100, 1e-5, 0), (50, 0.1, 1), (40, 1e-3, 1), (30, 1e-5, 0))) == 2


def test_clatter_does_not_extend_a_question():
    assert pauses((100, 0.005, 0), (100, 0.04, 1), (15, 0.005, 0), (20, 0.2, 0.3), (30, 0.005, 0)) == [209]


def test_dereverberation_weakens_what_follows_a_word():
    places = np.arange(4 * RATE_HZ)
    words = (0.1 * np.sin(places / 5) * (places % 8000 < 3000)).astype(np.float32)
    response = np.exp(-places[:8000] / 1500) * np.cos(places[:8000] / 5) / 1000  # the room rings at that pitch
    response[0] = 1
    wet = convolved(words, response) + hiss(4, 1e-3)
    dry, in_gaps = dereverberated(wet), places % 8000 > 4000
    assert dry[in_gaps].std() < 0.5 * wet[in_gaps].std() and dry[~in_gaps].std() > 0.5 * words[~in_gaps].std()


@settings(max_examples=20)
@given(st.floats(0, 2), st.sampled_from([0, 1e-6, 0.5]))
def test_any_sound_can_be_dereverberated(length_s, level):
    sound = hiss(length_s, level)
    dry = dereverberated(sound)
    assert dry.shape == sound.shape and dry.dtype == np.float32 and np.isfinite(dry).all()


@pytest.mark.parametrize("distortion", [0, 1])
def test_an_interruptions_first_words_are_restored_unless_the_echo_would_stay(distortion):
    played, other = np.split(hiss(6, 0.1), 2)
    played[int(2.3 * RATE_HZ) :] = 0  # the reply pauses
    voice = (0.05 * np.sin(np.arange(RATE_HZ) / 5)).astype(np.float32)
    heard = 0.5 * np.pad(played, (1500, 0))[: len(played)] + np.pad(voice, (2 * RATE_HZ, 0)) + distortion * other
    double_talk = DoubleTalk()
    for pair in zip(heard.reshape(-1, FRAME), played.reshape(-1, FRAME), strict=True):
        double_talk.keep(*pair)
    restored = double_talk.restore(100)
    assert restored is None if distortion else (restored.ravel() - voice).std() < 0.5 * (heard[-RATE_HZ:] - voice).std()


def test_punctuation_does_not_lower_confidence():
    assert confidence(scored("Go on.", ["Go", " on", "."], [0, 0, -5]).scores) == 1
    assert confidence(scored("Go on.", ["Go", " on", "."], [0, -5, 0]).scores) < 0.1


@pytest.mark.parametrize(("talk_s", "ago_s", "follows_up"), [(1, 0, True), (10, 2, False), (10, 60, True)])
def test_there_are_no_follow_ups_where_others_were_talking(talk_s, ago_s, follows_up):
    gate = Gate(support.settings({"listen.mode": "wake"}).listen, merge_s=0.9)
    for frame in range(100 * talk_s):
        gate.overhear(100 - ago_s - talk_s + frame / 100)
    gate.wake(100)
    gate.turn_ended(102)
    assert gate.admits(105) == follows_up
    gate.invite(110)
    assert gate.admits(111)


@pytest.mark.models
def test_a_voice_fits_itself_but_not_a_deeper_or_a_much_quieter_one(speak):
    voice, follow_up = Voiceprint(speak(SENTENCE)), speak("And please cancel all of my timers.")
    assert voice.likeness(Voiceprint(follow_up)) is voice.likeness(Voiceprint(3 * follow_up)) is not Likeness.OTHER
    assert voice.likeness(Voiceprint(0.1 * follow_up)) is Likeness.OTHER
    assert voice.likeness(Voiceprint(resample_poly(follow_up, 10, 7))) is Likeness.OTHER


@pytest.mark.models
def test_the_doctor_names_what_is_wrong_with_a_room(speak):
    speech = np.pad(speak(SENTENCE), RATE_HZ)
    clip = Clip("", "", speech, len(speech) / RATE_HZ - 1)
    hall = hiss(1.5, 0.01) * np.exp(-np.arange(24_000) / 3500).astype(np.float32)

    def warnings(sound, echo=0.01):
        sound = np.clip(sound + hiss(len(sound) / RATE_HZ + 1, 3e-5)[: len(sound)], -1, 1)
        return [finding.check for finding in judge(hiss(3, echo), sound, "cancel") if finding.verdict != "ok"]

    assert warnings(speech) == warnings(Kitchen(None, snr_db=20).place(clip).samples) == []
    assert warnings(silence(5)) == warnings(0.02 * speech, echo=0) == warnings(30 * speech) == ["level"]
    assert warnings(Kitchen(None, snr_db=5).place(clip).samples) == ["noise"]
    assert warnings(convolved(speech, hall)) == ["room"]
    assert warnings(0.2 * speech, echo=0.2) == ["echo"]


def test_the_wake_word_leaves_with_all_its_tokens_and_no_others():
    tokens = [" Hey", " Jar", "vis", ",", " un", "lock", " it", "."]
    heard = scored("Hey Jarvis, unlock it.", tokens, [-1, -2, -3, 0, -4, -5, -6, 0])
    assert heard.last_words("unlock it.").scores == [[-4, -5], [-6]]
    assert not heard.last_words("").scores
