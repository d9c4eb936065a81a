import numpy as np
import pytest

from benchmarks.clips import read_rows
from fastvoice import config
from fastvoice.listening import recordings
from fastvoice.models import locate
from fastvoice.tools.skills import lists
from fastvoice.tools.vocabulary import expected_words
from stages.audio import RATE_HZ, Blocks, levelled
from stages.language import load_language
from stages.language.words import words
from stages.messages.writing import ToolSpec
from stages.stt.engines import load_recogniser
from stages.stt.vocabulary import Vocabulary
from stages.vad.engines import Silero, WakeWord
from stages.vad.segmenter import FRAME
from tests.support import built_in_skills, hiss, settings

ENGLISH = load_language()


def test_english_gets_the_english_whisper():
    assert settings({"profile": "tiny"}).stt.model == "openai/whisper-tiny.en"
    assert settings({"profile": "tiny", "stt.language": "de"}).stt.model == "openai/whisper-tiny"
    assert settings({"profile": "tiny", "stt.language": "de", "stt.model": "mine"}).stt.model == "mine"


def test_quiet_and_loud_speech_reach_the_recogniser_at_one_level():
    quiet, loud = (levelled(hiss(1, level)).std() for level in (0.005, 0.2))
    assert quiet == pytest.approx(loud, rel=0.01)
    assert not levelled(hiss(1, 0)).any() and levelled(hiss(1, 1e-5)).std() < 1e-3


def test_the_vocabulary_holds_what_this_user_can_say(home):
    lists.add_to_list(["halloumi"])
    dim = ToolSpec("dim_lamp", "", {"properties": {"room": {"enum": ["sun_room"]}}})
    assert {"halloumi", "sun room", "dim lamp"} <= set(expected_words([*built_in_skills().specs, dim], ENGLISH).names)
    assert not expected_words([], ENGLISH).sentences


def test_of_many_names_the_nearest_are_shown():
    vocabulary = Vocabulary(ENGLISH, own=[], names=["conservatory", *(f"socket {n}" for n in range(500))])
    prompt = vocabulary.prompt_for("Turn on the conserve a tree.")
    assert prompt.endswith("conservatory.") and len(prompt) < 150


def test_a_recogniser_without_prompts_gets_near_misses_respelt():
    vocabulary = Vocabulary(ENGLISH, own=["Zigbee"], names=["garage door", "office"])
    assert vocabulary.respelt("Is the zig bee hub by the garbage door?") == "Is the Zigbee hub by the garage door?"
    assert vocabulary.respelt("Who is the officer?") == "Who is the officer?"


@pytest.mark.models
def test_an_expected_name_is_heard_but_not_in_noise_or_in_other_questions(tiny, speak):
    plain, expecting = (load_recogniser(config.changed(tiny.stt, {"vocabulary": v})) for v in ([], ["Kasimir"]))
    request, other = speak("Please ask Kasimir about it."), speak("What is the capital of France?")
    assert "kasimir" in words(expecting.transcribe(request))
    assert "kasimir" not in words(plain.transcribe(request))
    for sound in other, hiss(2, 0.05):
        assert expecting.transcribe(sound) == plain.transcribe(sound)


@pytest.mark.models
def test_multilingual_whisper_keeps_the_last_words(tiny, speak):
    folder, _ = locate.recogniser("openai/whisper-base", "auto")
    recogniser = load_recogniser(config.changed(tiny.stt, {"model": str(folder)}))
    for text in "open garage door", "lock back door", "what time is it":
        assert words(recogniser.transcribe(speak(text)[: -RATE_HZ // 6])) == words(text)


@pytest.mark.models
def test_each_wake_word_wakes_once(shared):
    detector = WakeWord("alexa", 0.5)
    for row in read_rows(shared / "speech/wake/manifest.jsonl"):
        silero, samples = Silero(), recordings.read_question(shared / "speech/wake" / row["file"])
        frames = Blocks(FRAME)(np.pad(samples, 2 * RATE_HZ))
        assert sum(detector(frame, silero(frame)) for frame in frames) == 1, row["file"]
