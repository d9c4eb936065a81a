"""What every voice does, and which engine speaks for a folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from stages.sound.audio import RATE_HZ, Resampler, Samples
from stages.support.settings import TtsSettings

LOUDNESS_RMS = 0.09  # of every voice at volume 1, when it reads `CALIBRATION`
CALIBRATION = "How loud is this voice when it speaks a whole sentence?"
KOKORO_MANIFEST = "kokoro.json"  # marks a folder as a Kokoro voice


class Voice(Protocol):
    """`volume` and `speed` may be changed at any time, and apply to sound that is not yet made."""

    rate_hz: int
    volume: float
    speed: float

    def speak(self, text: str) -> Iterator[Samples]:
        """Windows of float32 sound between -1 and 1, each as soon as it is ready."""


def load_voice(settings: TtsSettings, repeatable: bool = False) -> Voice:
    """A `repeatable` voice lacks the randomness that makes each reading a little different."""
    from stages.tts.kokoro import Kokoro
    from stages.tts.piper import Piper

    if (Path(settings.voice) / KOKORO_MANIFEST).exists():
        return Kokoro(settings)  # its graph has no randomness
    return Piper(settings, repeatable)


def as_heard(voice: Voice, text: str) -> Samples:
    """All of it, at the rate at which fastvoice listens."""
    return Resampler(voice.rate_hz, RATE_HZ)(np.concatenate(list(voice.speak(text))))


def bounded(phonemes: list[str], most: int) -> Iterator[list[str]]:
    """Runs of at most `most` phonemes, cut between words where there are any."""
    while len(phonemes) > most:
        spaces = [index for index in range(1, most) if phonemes[index] == " "]
        cut = spaces[-1] if spaces else most
        yield phonemes[:cut]
        phonemes = phonemes[cut:]
    if phonemes:
        yield phonemes
