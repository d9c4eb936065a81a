"""Sound in which a frame is one sample, whose value names the word being said.

A recogniser can therefore write down exactly the words that reached it, and no others.
"""

import itertools

import numpy as np

from stages.stt.recognition import Recognition

WORDS = [
    "",
    *"why is the sky blue set gauge to in office please do not stop yeah yes unlock door tune start timer dim".split(),
]
WORDS += "remember forget all undo remind cancel it snooze".split()
WORDS += map(str, range(100))
QUIET = np.float32([1e-4])
WORD_FRAMES = 8
_SOUNDS = {word: np.float32([0.1 + number / 1000]) for number, word in enumerate(WORDS)}


def frames_of(words, pauses_s):
    """The empty word is a noise. `pauses_s` has the silence after each word."""
    frames = []
    for word, pause_s in zip(words, pauses_s, strict=True):
        frames += [_SOUNDS[word]] * WORD_FRAMES + [QUIET] * max(1, round(100 * pause_s))
    return frames


class Recogniser:
    def transcribe(self, samples):
        values = (value for value, _ in itertools.groupby(samples.tolist()))
        return Recognition(" ".join(WORDS[round((value - 0.1) * 1000)] for value in values if value > 0.05))
