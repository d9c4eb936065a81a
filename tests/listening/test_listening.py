import numpy as np
import pytest

from benchmarks.turn_fit import Pauses, fitted, save
from fastvoice.dialogue.addressing import is_echo
from fastvoice.understanding.language import load_request_language
from fastvoice.understanding.meaning import Remark
from stages.sound.audio import RATE_HZ
from stages.sound.devices import Device, DeviceError, choose
from stages.stt.cleanup import clean, without_wake_word
from stages.stt.recognition import Recognition
from stages.stt.window import LONGEST, Window
from stages.support.errors import BadInput
from stages.vad.echo import Echo, EchoGuard
from stages.vad.gate import Gate
from stages.vad.segmenter import FRAME, Event, Segmenter
from stages.vad.turn_rule import Evidence, Fit, load_rule
from tests.support import hiss, settings

ENGLISH = load_request_language()


def events(*stretches, pause_ms=120):
    """Each stretch is frames, level and Silero's probability."""
    segmenter = Segmenter(0.5, pause_ms)
    frames = [(hiss(0.01, level), probability) for count, level, probability in stretches for _ in range(count)]
    return [(number, event) for number, frame in enumerate(frames) if (event := segmenter.feed(*frame))]


def test_a_hesitation_is_forgotten_as_speech_goes_on():
    segmenter, hesitations = Segmenter(0.5, pause_ms=80), []
    for count, level, probability in [(20, 1e-4, 0), (50, 0.1, 1), (40, 1e-4, 0), *[(40, 0.1, 1), (2, 1e-4, 1)] * 25]:
        for _ in range(count):
            segmenter.feed(hiss(0.01, level), probability)
        hesitations.append(segmenter.hesitation_s)
    assert max(hesitations) == pytest.approx(0.4, abs=0.03) and hesitations[-1] == 0


def test_a_pause_is_timed_from_the_last_sound_not_from_sileros_tail():
    found = events((20, 1e-4, 0), (50, 0.1, 1), (10, 1e-4, 0.9), (20, 1e-4, 0), (10, 0.1, 1))
    assert found == [(20, Event.START), (81, Event.PAUSE), (102, Event.RESUME)]


def test_long_speech_is_checkpointed():
    assert events(*[(5, 1e-3, 1), (45, 0.1, 1)] * 9) == [(0, Event.START), (405, Event.CHECKPOINT)]


def wait_s(changes, *evidence):
    return load_rule(settings(changes).turn)(Evidence(*evidence))


def test_the_rules():
    published = [wait_s({"turn.rule": "published"}, q_end, 0.9, 0) for q_end in (0, 0.5, 1)]
    assert published == pytest.approx([1.2, 0.75, 0.3])
    assert wait_s({"turn.rule": "fixed"}, 1, 1, 0) == wait_s({}, None, None, 0) == 0.7
    sure = wait_s({}, 0.5, 0.99, 0)
    assert sure < 0.25
    assert min(wait_s({}, 0.001, 0.9, 0), wait_s({}, 0.1, 0.02, 0), wait_s({}, 0.5, 0.99, 0.9)) > 0.45
    assert wait_s({}, 0.1, 0.9, 0, 8) < wait_s({}, 0.1, 0.9, 0, 3) == wait_s({}, 0.1, 0.9, 0, 1)
    assert wait_s({}, 0.5, None, 0) < wait_s({}, 0.001, None, 0)
    assert wait_s({}, None, 0.99, 0) < wait_s({}, None, 0.1, 0)
    assert wait_s({"turn.patience": 2}, 0.5, 0.99, 0) == pytest.approx(2 * sure)


def test_a_whole_command_ends_sooner_unless_it_sounds_unfinished_or_the_room_is_noisy():
    assert wait_s({}, 1, 0.99, 0, 2, False, True) == 0.15 < wait_s({}, 1, 0.99, 0, 2)
    assert min(wait_s({}, 1, 0.05, 0, 2, False, True), wait_s({}, 1, 0.99, 0, 2, True, True)) > 0.3


def test_the_recognisers_doubt_lengthens_the_wait_unless_the_fit_never_knew_it(tmp_path):
    sure, doubtful = (Evidence(0.1, 0.5, 0, closing=closing) for closing in (0.99, 0.1))
    assert wait_s({}, *sure) < wait_s({}, *doubtful) / 2
    save(Fit({"words+sound": [-5, 4, 0.4, 0.4]}, doubt_s=1.5, per_hesitation=0), tmp_path / "fit.json")
    own = {"turn.fit": str(tmp_path / "fit.json")}
    assert wait_s(own, *sure) == wait_s(own, *doubtful) == wait_s(own, 0.1, 0.5, 0)


def test_a_fit_learns_which_evidence_matters_and_can_be_loaded(tmp_path):
    chance = np.random.default_rng(0)

    def clip(pause_s):
        inner = [Evidence(chance.uniform(0, 0.02), chance.random(), 0)] * bool(pause_s)
        return Pauses(inner, Evidence(chance.uniform(0.1, 0.5), chance.random(), pause_s), pause_s)

    save(fit := fitted([clip(pause_s) for pause_s in [0, 0.5] * 100]), tmp_path / "fit.json")
    *_, of_words, of_sound = fit.weights["words+sound"]
    assert of_words > 5 * abs(of_sound)
    own = {"turn.fit": str(tmp_path / "fit.json")}
    assert wait_s(own, 0.3, 0.5, 0) < 0.3 < 0.9 < wait_s(own, 0.005, 0.5, 0)
    with pytest.raises(BadInput, match=r"turn\.fit"):
        wait_s({"turn.fit": str(tmp_path / "none.json")}, 1, 1, 0)


def test_an_early_pause_is_taken_back_by_any_sound():
    found = events((20, 1e-4, 0), (50, 0.1, 1), (5, 1e-4, 1), (1, 0.1, 1), (20, 1e-4, 0), pause_ms=30)
    assert found == [(20, Event.START), (72, Event.PAUSE), (75, Event.RESUME), (78, Event.PAUSE)]


def test_a_television_cannot_hold_the_gate_open():
    gate, now, admitted = Gate(settings({"listen.mode": "wake"}).listen, merge_s=0.9), 100.0, 0
    assert not gate.admits(now)
    gate.wake(now)
    while gate.admits(now := now + 0.5) and admitted < 50:
        gate.turn_ended(now)
        admitted += 1
    assert admitted == 4  # the question, two follow-ups, and the rest of the last one


def test_the_follow_up_window_starts_when_the_reply_ends():
    gate = Gate(settings({"listen.mode": "wake"}).listen, merge_s=0.9)
    gate.wake(100)
    gate.turn_ended(102)
    for now in range(102, 121):
        gate.replying(now)
    assert gate.admits(125) and not gate.admits(127)


@pytest.mark.parametrize("only_at_pauses", [True, False])
def test_a_pass_costs_the_same_two_minutes_in(only_at_pauses):
    class Counter:
        longest = 0

        def transcribe(self, samples):
            self.longest = max(self.longest, len(samples))
            return Recognition(" ".join(str(int(mark)) for mark in samples[samples > 0]))

    recogniser = Counter()
    window = Window(recogniser, ENGLISH, freeze_after_s=4)
    for second in range(1, 121):
        window.extend(np.pad(np.float32([second]), (0, RATE_HZ - 1)))
        text = window.transcribe(window.length, at_pause=only_at_pauses).text
    assert text.split() == [str(second) for second in range(1, 121)]
    assert recogniser.longest <= (LONGEST if only_at_pauses else 5 * RATE_HZ)


@pytest.mark.parametrize("whole", ["Remind me to call the bank at nine.", "Remind me to call. The bank at nine."])
def test_freezing_neither_adds_nor_loses_the_end_of_a_sentence(whole):
    class Script:
        texts = iter([whole, "Remind me to call.", "The bank at nine."])

        def transcribe(self, samples):
            return Recognition(next(self.texts))

    window = Window(Script(), ENGLISH, freeze_after_s=4)
    window.extend(np.concatenate([hiss(3, 0.1), hiss(0.2, 1e-4), hiss(1.3, 0.1)]))
    assert [window.transcribe(length, at_pause=False).text for length in (4 * RATE_HZ, window.length)] == [whole] * 2


@pytest.mark.parametrize(
    ("heard", "kept"),
    [
        ("[BLANK_AUDIO]", ""),
        ("(birds chirping) ♪♪", ""),
        ("Thanks for watching!", ""),
        ("Thank you.", "Thank you."),
        ("Go on. Go on. Go on. Go on. Go on.", "Go on."),
        ("No, no, call 5 5 5 5", "No, no, call 5 5 5 5"),
        ("five five five five two", "five five five five two"),
        ("so " * 20, "so"),
    ],
)
def test_inventions_are_removed(heard, kept):
    assert clean(heard, ENGLISH) == kept


@pytest.mark.parametrize("opening", ["Hey Jarvis,", "Hey, Jervis.", "So hey Charvis", "Jarvis,", ""])
def test_the_wake_word_is_not_part_of_the_question(opening):
    assert without_wake_word(f"{opening} what time is it?".strip(), "hey_jarvis") == "what time is it?"


@pytest.mark.parametrize(
    ("remark", "examples", "others"),
    [
        (
            Remark.ACKNOWLEDGES,
            ["Mm-hmm.", "mhm", "Uh-huh", "Yeah, okay.", "All right.", "Go on.", "Yes.", "Great!"],
            ["No.", "Yeah, but why?", "Mum"],
        ),
        (
            Remark.STOPS,
            ["Stop!", "Never mind.", "Okay, stop it please."],
            ["Stop the timer.", "Where is the bus stop?"],
        ),
    ],
)
def test_what_short_phrases_mean(remark, examples, others):
    assert [text for text in examples + others if remark in ENGLISH.remark(text)] == examples


def test_joining_and_echo():
    assert ENGLISH.joined("Turn off the lights.", "In the office.") == "Turn off the lights in the office."
    assert ENGLISH.joined("Set a timer.", "What is a pangolin?") == "Set a timer, what is a pangolin?"
    assert is_echo("capital of France", "The capital of France is Paris.")
    assert not is_echo("What about Spain?", "The capital of France is Paris.")


def test_half_duplex_is_deaf_only_while_it_speaks():
    guard, frame = EchoGuard("half-duplex"), hiss(0.01, 0.1)
    guard.played(hiss(0.1, 0.1), RATE_HZ)
    passed = [guard(frame).any() for _ in range(70)]
    assert not any(passed[:40]) and all(passed[55:])


@pytest.mark.models
def test_echo_is_cancelled_across_rates(speak):
    guard, played = (
        EchoGuard("cancel"),
        np.resize(speak("Every morning he rowed far out to mend his nets."), 8 * RATE_HZ),
    )
    at_48_khz = np.interp(np.arange(3 * len(played)) / 3, np.arange(len(played)), played).astype(np.float32)
    echo, left = 0.2 * np.pad(played, (RATE_HZ // 12, 0)), []
    for start in range(0, len(played), FRAME):
        guard.played(at_48_khz[3 * start : 3 * (start + FRAME)], 48_000)
        left.append(guard(echo[start : start + FRAME]))
    assert np.std(left[-300:]) < 0.05 * echo.std()
    assert guard.echo is Echo.CANCELLED
    guard.lose_sound()
    assert guard.echo is Echo.LEAKING


@pytest.mark.models
@pytest.mark.parametrize(("after_s", "for_s"), [(2, 1), (0.5, 0.5)])
def test_with_headphones_a_voice_over_an_early_reply_is_not_muted(speak, after_s, for_s):
    reply = speak("Every morning he rowed far out to mend his nets.")
    played = np.resize(reply[np.argmax(abs(reply) > 0.01) :], int((after_s + for_s) * RATE_HZ))
    voice = 0.3 * speak("With a little bit of almond milk.")[RATE_HZ // 2 :][: int(for_s * RATE_HZ)]
    microphone = hiss(after_s + for_s, 2e-4) + np.pad(voice, (int(after_s * RATE_HZ), 0))
    guard, left = EchoGuard("cancel"), []
    for start in range(0, len(played), FRAME):
        guard.played(played[start : start + FRAME], RATE_HZ)
        left.append(guard(microphone[start : start + FRAME]))
    assert np.std(left[-int(100 * for_s) :]) > 0.9 * voice.std()


def test_choosing_a_microphone():
    headset, built_in = (
        Device(0, "AirPods Pro", "input", 24_000, True),
        Device(1, "MacBook Air Microphone", "input", 48_000, False),
    )
    assert choose([headset, built_in], "input", "default") == built_in
    assert choose([headset, built_in], "input", "airpods") == choose([headset], "input", "default") == headset
    with pytest.raises(DeviceError, match="no output device"):
        choose([headset], "output", "default")
