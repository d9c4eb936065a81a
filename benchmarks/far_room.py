"""Hearing across a kitchen: questions, the wake word, and other people's talk in the follow-up window."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Experiment, Row, measures, word_error_percent
from benchmarks.clips import Clip, Speaker
from benchmarks.kitchen import LEAD_S, METRES, SNR_DB, Kitchen
from fastvoice.dialogue.turn import Turn
from stages.messages.hearing import Likeness
from stages.sound.audio import RATE_HZ, Blocks, Samples
from stages.support.errors import BadInput
from stages.vad.engines import Silero
from stages.vad.segmenter import FRAME
from stages.vad.voiceprint import Voiceprint
from stages.vad.wake_word import WakeWord

PLACES = {
    f"{metres} m, {snr_db} dB": (metres, snr_db)
    for metres, snr_db in [(1, SNR_DB), (METRES, SNR_DB), (5, SNR_DB), (METRES, 20), (METRES, 10), (METRES, 5)]
}
VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
SAYINGS = 20  # of the wake word, by each voice
TALK_MINUTES, QUICK_TALK_MINUTES = 30, 1
FIRST_SHARE = 0.6  # of a clip, which stands for the question that woke it
SHORTEST_TO_SPLIT_S = 3


def _outcome(clip: Clip, turns: list[Turn]) -> Row:
    row: Row = measures(turns) | {"said": clip.text, "heard": " ".join(turn.text for turn in turns if not turn.merged)}
    called = [call.name for turn in turns for call in turn.calls]
    right = called[-1:] == [clip.tool] if clip.tool else clip.is_answered_by(row.get("reply", ""))
    asked_again = any(turn.reply.plan.asks_again for turn in turns)
    return row | {"called": called, "right": right, "asked_again": asked_again, "cut_off": len(turns) > 1}


async def _far_room(bench: Bench) -> None:
    clips = [clip for clip in bench.near_clips if clip.text]
    for name, _, rows in bench.trials(PLACES, runs=1):
        kitchen = Kitchen(bench.options.noise, *PLACES[name])
        async with bench.pipeline({"tools.enabled": True}) as pipeline:
            for clip in clips:
                pipeline.assistant.reset()
                rows.append(_outcome(clip, await pipeline.hear(kitchen.place(clip))))
        rows[-1]["word_error_percent"] = word_error_percent([r["said"] for r in rows], [r["heard"] for r in rows])


def count_wakes(detector: WakeWord, samples: Samples) -> int:
    silero = Silero()
    return sum(detector(frame, silero(frame)) for frame in Blocks(FRAME)(samples))


def _talk(bench: Bench, clips: list[Clip]) -> Iterator[Samples]:
    """One clip after another, each time round at another distance."""
    left_s = 60.0 * (QUICK_TALK_MINUTES if bench.options.quick else TALK_MINUTES)
    for metres in np.resize([METRES, 1, 5, 2, 4], 1000):
        kitchen = Kitchen(bench.options.noise, metres)
        for clip in clips:
            if left_s <= 0:
                return
            yield (samples := kitchen.place(replace(clip, name=f"{clip.name} {left_s}")).samples)
            left_s -= len(samples) / RATE_HZ


async def _wake(bench: Bench) -> None:
    """A clip whose text is the wake word is to be caught. All others are talk."""
    listen = bench.prepare({"listen.mode": "wake"}).settings.listen
    detector, phrase = WakeWord(listen.wake_word, listen.wake_threshold), Path(listen.wake_word).stem.replace("_", " ")
    recorded = [clip for clip in bench.near_clips if clip.text == phrase]
    for name, _, rows in bench.trials([*VOICES, *["recordings"] * bool(recorded), "talk"], runs=1):
        if name == "talk":
            talk = _talk(bench, [clip for clip in bench.near_clips if clip.text != phrase])
            counts = [(count_wakes(detector, samples), len(samples) / RATE_HZ / 60) for samples in talk]
            rows.append(dict(zip(("false_wakes", "minutes"), np.sum(counts, axis=0).tolist(), strict=True)))
            continue
        if name in VOICES:  # Piper never says it the same way twice
            speak = Speaker(bench.prepare({"tts.voice": name}).settings.tts, repeatable=False)
            clips = [speak(text) for text in [f"{phrase}.", f"{phrase}, what time is it?"] * (SAYINGS // 2)]
        else:
            clips = recorded * SAYINGS
        for number, clip in enumerate(clips):
            rows.append(
                {"woke": count_wakes(detector, bench.kitchen.place(replace(clip, name=str(number))).samples) > 0}
            )


def _halves(clip: Clip, lead_s: float) -> tuple[Voiceprint, Voiceprint]:
    speech = clip.samples[int(lead_s * RATE_HZ) : int(clip.speech_end_s * RATE_HZ)]
    cut = int(FIRST_SHARE * len(speech))
    return Voiceprint(speech[:cut]), Voiceprint(speech[cut:])


async def _follow_ups(bench: Bench) -> None:
    """The end of a clip stands for a follow-up: to its own start, and to the start of every other clip."""
    clips = [clip for clip in bench.near_clips if clip.speech_end_s > SHORTEST_TO_SPLIT_S]
    if len(clips) < 2:
        raise BadInput(f"`follow-ups` needs --clips of over {SHORTEST_TO_SPLIT_S} s, by different people")
    halves = {
        "near": [_halves(clip, 0) for clip in clips],
        "far": [_halves(bench.kitchen.place(clip), LEAD_S) for clip in clips],
    }
    variants = {f"{whose}, {place}": (whose, place) for place in halves for whose in ("same clip", "another clip")}
    for name, _, rows in bench.trials(variants, runs=1):
        whose, place = variants[name]
        own = halves[place]
        pairs = own if whose == "same clip" else [(one[0], other[1]) for one, other in permutations(own, 2)]
        found = [first.likeness(later) for first, later in pairs]
        rows += [{"let_in": each is not Likeness.OTHER, "trusted": each is Likeness.SAME} for each in found]


EXPERIMENTS = {
    "far-room": Experiment(
        "Across a kitchen",
        _far_room,
        ("mouth_to_ear",),
        means=("word_error_percent", "right", "asked_again", "cut_off", "unanswered"),
    ),
    "wake": Experiment("The wake word, across a kitchen", _wake, means=("woke", "false_wakes", "minutes")),
    "follow-ups": Experiment("Whose follow-ups are let in", _follow_ups, means=("let_in", "trusted")),
}
