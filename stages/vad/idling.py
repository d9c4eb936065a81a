"""Save the work of listening while a room's level stays the same, as it does for most of a day."""

from collections import deque

from stages.vad.background import Background, level_db
from stages.vad.segmenter import ABOVE_NOISE_DB, PRE_ROLL_FRAMES
from stages.vad.sources import Frame

STEADY_FRAMES = 600  # before any is held back


class Idling:
    def __init__(self) -> None:
        self._background = Background()
        self._held = deque[Frame](maxlen=PRE_ROLL_FRAMES)
        self._steady_frames = 0

    @property
    def is_idle(self) -> bool:
        return self._steady_frames >= STEADY_FRAMES

    def due(self, frame: Frame, may_idle: bool) -> list[Frame]:
        """The frames to be heard now. A sound brings those just before it too, which may hold its soft start."""
        level = level_db(frame.samples)
        self._background.hear(level, probability=0)
        is_steady = may_idle and level < self._background.level_db + ABOVE_NOISE_DB
        self._steady_frames = self._steady_frames + 1 if is_steady else 0
        self._held.append(frame)
        if self.is_idle:
            return []
        frames = list(self._held)
        self._held.clear()
        return frames
