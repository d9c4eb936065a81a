"""Bring back the first words of an interruption.

The echo canceller mutes whatever it hears while the speaker plays, the user included. That keeps the assistant from
interrupting itself, but the recogniser needs those words. So afterwards the echo is only subtracted from them.
"""

from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stages.sound.audio import RATE_HZ, Samples
from stages.sound.spectra import from_spectra, to_spectra
from stages.vad.segmenter import FRAME

KEPT_FRAMES = 350
LEARNING_FRAMES = 150  # before the interruption
LONGEST_DELAY = RATE_HZ // 2
TAPS, TAPS_AHEAD = 12, 1  # hops of the room's response
SHRINKAGE = 1e-3
MOST_LEFT = 0.7  # of the echo and noise, against the interruption


def _delay(heard: Samples, played: Samples) -> int:
    size = 2 * len(heard)
    cross = np.fft.rfft(heard, size) * np.fft.rfft(played, size).conj()
    return int(np.fft.irfft(cross / (np.abs(cross) + 1e-9))[:LONGEST_DELAY].argmax())


def without_echo(heard: Samples, played: Samples) -> Samples:
    """At each frequency, less whatever least squares can explain by what was played."""
    aligned = np.pad(played, (_delay(heard, played), 0))[: len(heard)]
    spectra = to_spectra(heard)[..., None]
    padded = np.pad(to_spectra(aligned), [(0, 0), (TAPS - 1 - TAPS_AHEAD, TAPS_AHEAD)])
    sources = np.ascontiguousarray(sliding_window_view(padded, TAPS, axis=1))
    adjoint = sources.conj().transpose(0, 2, 1)
    gram = adjoint @ sources
    ridge = (SHRINKAGE * gram[:, :1, :1].real + 1e-9) * np.eye(TAPS, dtype=np.float32)
    echo = sources @ np.linalg.solve(gram + ridge, adjoint @ spectra)
    return from_spectra((spectra - echo)[..., 0], len(heard))


class DoubleTalk:
    def __init__(self) -> None:
        self._pairs = deque[tuple[Samples, Samples]](maxlen=KEPT_FRAMES)

    def keep(self, heard: Samples, played: Samples) -> None:
        self._pairs.append((heard, played))

    def restore(self, count: int) -> Samples | None:
        """The last frames, one in each row. None if too much echo would be left in them, as from a loud speaker."""
        pairs = list(self._pairs)[-count - LEARNING_FRAMES :]
        if len(pairs) <= count:
            return None
        heard, played = map(np.concatenate, zip(*pairs, strict=True))
        before, during = np.split(without_echo(heard - heard.mean(), played), [-count * FRAME])
        return during.reshape(count, FRAME) if before.std() < MOST_LEFT * during.std() else None
