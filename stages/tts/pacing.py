"""A voice pads every chunk as if it were a sentence. Keep only the pause that its punctuation asks for."""

from collections.abc import Iterable, Iterator

import numpy as np

from stages.sound.audio import SILENCE, Samples

QUIET = 0.005  # -46 dBFS
ATTACK_S, RELEASE_S = 0.005, 0.03
_PAUSE_S = dict.fromkeys(".?!", 0.2) | dict.fromkeys(",;:", 0.1)


def paced(windows: Iterable[Samples], text: str, rate_hz: int) -> Iterator[Samples]:
    held, started = SILENCE, False  # quiet samples, kept only if more speech follows
    for window in windows:
        held = np.concatenate([held, window])
        loud = np.flatnonzero(np.abs(held) > QUIET)
        if len(loud):
            yield held[0 if started else max(0, loud[0] - int(ATTACK_S * rate_hz)) : loud[-1] + 1]
            held, started = held[loud[-1] + 1 :], True
    release = held[: int(RELEASE_S * rate_hz)]
    yield np.pad(release, (0, 1 + int(_PAUSE_S.get(text[-1:], 0) * rate_hz)))
