"""How loud the room is when nobody speaks."""

import math
import statistics
from collections import deque

from stages.sound.audio import Samples

SILENT_DB = -100.0
NO_SPEECH = 0.2  # Silero's probability
FRAMES, REVIEW_EVERY = 150, 10


def level_db(samples: Samples) -> float:
    return 10 * math.log10(float(samples @ samples) / len(samples) + 10 ** (SILENT_DB / 10))


class Background:
    """Speech cannot raise it. In a room that reverberates, even the gaps between words are far above the noise."""

    def __init__(self) -> None:
        self.level_db = SILENT_DB
        self._levels = deque[float](maxlen=FRAMES)
        self._count = 0

    def hear(self, level_db: float, probability: float) -> None:
        if probability > NO_SPEECH and level_db > self.level_db:
            return
        self._levels.append(level_db)
        self._count += 1
        if self._count % REVIEW_EVERY == 0:
            self.level_db = statistics.median(self._levels)  # which clatter does not move
