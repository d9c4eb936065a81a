"""Transcribe a growing utterance at a cost that does not grow: freeze older words, and cut there."""

import numpy as np

from stages.audio import RATE_HZ, SILENCE, Samples
from stages.language import Language
from stages.stt.cleanup import clean
from stages.stt.engines import Recogniser

FREEZE_AFTER = 6 * RATE_HZ
LONGEST = 14 * RATE_HZ
_QUIET = RATE_HZ // 10


def quietest_point(samples: Samples) -> int:
    """The middle of the quietest 100 ms."""
    energy = np.cumsum(np.square(samples, dtype=np.float64))
    return int((energy[_QUIET:] - energy[:-_QUIET]).argmin()) + _QUIET // 2


class Window:
    def __init__(self, recogniser: Recogniser, language: Language) -> None:
        self._recogniser = recogniser
        self._language = language
        self._frozen: list[str] = []
        self._parts = [SILENCE]
        self._cut = 0  # samples dropped from the front
        self.length = 0

    def extend(self, samples: Samples) -> None:
        self._parts.append(samples)
        self.length += len(samples)

    def transcribe(self, length: int, at_pause: bool) -> str:
        """The text of the utterance's first `length` samples."""
        self._parts = [np.concatenate(self._parts)]
        while length - self._cut > LONGEST:  # no pause came
            point = LONGEST // 2 + quietest_point(self._parts[0][LONGEST // 2 : LONGEST - RATE_HZ])
            self._freeze(point, self._recognise(point))
        size = length - self._cut
        text = self._recognise(size)
        whole = " ".join(filter(None, [*self._frozen, text]))
        if at_pause and size > FREEZE_AFTER:
            self._freeze(size, text)
        return whole

    def _recognise(self, size: int) -> str:
        return clean(self._recogniser.transcribe(self._parts[0][:size]), self._language)

    def _freeze(self, size: int, text: str) -> None:
        self._frozen.append(text)
        self._parts[0] = self._parts[0][size:]
        self._cut += size
