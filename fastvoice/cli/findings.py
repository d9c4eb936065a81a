"""What the doctor's checks share."""

from typing import Literal, NamedTuple

import numpy as np

from stages.sound.audio import RATE_HZ, Resampler, Samples
from stages.support.settings import TtsSettings
from stages.tts.voice import load_voice


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str


def synthesise(text: str, settings: TtsSettings) -> Samples:
    voice = load_voice(settings, repeatable=True)
    return np.pad(Resampler(voice.rate_hz, RATE_HZ)(np.concatenate(list(voice.speak(text)))), RATE_HZ // 4)
