"""Each voice on its own: how soon it sounds, and whether it keeps ahead of the loudspeaker."""

import functools
import sys
import time

from benchmarks.bench import Bench, Experiment, Row
from fastvoice import config, models
from fastvoice.models import hub
from stages.tts.pacing import paced
from stages.tts.voice import Voice, load_voice

VOICES = ("en_US-ljspeech-medium", "en_GB-cori-high", "kokoro:af_heart")
REPLIES = (  # cut as the chunker would: three words, and then seven at most
    ("The capital of", "France is Paris, on the river Seine."),
    ("Your timer is", "set for ten minutes from now."),
    ("Water boils at", "one hundred degrees at sea level."),
)


def _time_reply(voice: Voice, chunks: tuple[str, ...]) -> Row:
    """The real-time factor is the time spent over the length of the sound: above 1, a reply has gaps."""
    started, ready_s, samples = time.perf_counter(), [], 0
    for chunk in chunks:
        for window in paced(voice.speak(chunk), chunk, voice.rate_hz):
            ready_s.append(time.perf_counter() - started)
            samples += len(window)
    return {"first_sound_ms": 1000 * ready_s[0], "real_time_factor": ready_s[-1] / (samples / voice.rate_hz)}


async def _measure(bench: Bench) -> None:
    settings = {}
    for name in dict.fromkeys([*VOICES, bench.flags({}).get("tts.voice", VOICES[0])]):
        configured = config.load(None, config.nest(bench.flags({"tts.voice": name})))
        try:
            settings[name] = models.prepare(configured, ["tts"]).settings.tts
        except hub.Unavailable as error:
            print(f"voices: left out: {error}", file=sys.stderr)
    loaded = functools.cache(lambda name: load_voice(settings[name]))  # loading speaks once, which is the warm-up
    for name, _, rows in bench.trials(settings):
        rows += [_time_reply(loaded(name), chunks) for chunks in REPLIES]


EXPERIMENTS = {
    "voices": Experiment(
        "Voices, from a three-word chunk to its first sound", _measure, ("first_sound_ms",), ("real_time_factor",)
    )
}
