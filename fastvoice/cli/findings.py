"""What the doctor's checks share."""

from typing import Literal, NamedTuple

import numpy as np

from stages.sound.audio import RATE_HZ, Samples
from stages.support.settings import TtsSettings
from stages.tts.voice import as_heard, load_voice


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str


def synthesise(text: str, settings: TtsSettings) -> Samples:
    return np.pad(as_heard(load_voice(settings, repeatable=True), text), RATE_HZ // 4)
