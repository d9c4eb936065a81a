"""Find where speech starts, pauses and resumes, in frames of 10 ms.

Silero says whether there is speech, but goes on saying so for about 100 ms after it stops. The
waveform's level says when the last sound really was.
"""

import math
from collections import deque
from enum import Enum, auto

from stages.sound.audio import RATE_HZ, Samples

FRAME = RATE_HZ // 100
FRAME_S = FRAME / RATE_HZ
PRE_ROLL_FRAMES = 50  # Silero can be 400 ms late in noise
RESUME_FRAMES = 3
SURE_PAUSE_FRAMES = 8  # a shorter silence may be a consonant's, and any sound ends it
CLEAR_FRAMES = 12
ABOVE_NOISE_DB, BELOW_PEAK_DB = 8, 32
PEAK_DECAY_DB = 0.03  # per frame
HYSTERESIS = 0.7
HESITATION_FADES = 0.05  # seconds, per second of speech


class Event(Enum):
    START = auto()
    PAUSE = auto()
    RESUME = auto()
    CHECKPOINT = auto()  # a long run without a pause


class Segmenter:
    def __init__(self, threshold: float, pause_ms: int, checkpoint_ms: int = 4000) -> None:
        self._threshold = threshold
        self._pause_frames = pause_ms // 10
        self._checkpoint_frames = checkpoint_ms // 10
        self._levels = deque([-100.0], maxlen=100)
        self._noise_db = -100.0  # the least of those
        self.close()

    def close(self) -> None:
        """End the utterance."""
        self.active = self.paused = False
        self._announced = False  # this silence, as a pause
        self.hesitation_s = 0.0  # the longest pause after clear speech, fading as speech goes on
        self._peak_db = -100.0
        self._silent_frames = self._frames_since_pass = self._sure_frames = 0
        self._voiced_run = self._loud_run = 0  # frames in a row

    @property
    def speaking(self) -> bool:
        return self.active and not self.paused

    @property
    def silence_s(self) -> float:
        return self._silent_frames * FRAME_S

    @property
    def clear(self) -> bool:
        return self._sure_frames >= CLEAR_FRAMES

    @property
    def sound_is_starting(self) -> bool:
        """A sound has just begun, too recently for Silero to have judged it."""
        return 0 < self._loud_run < 10

    def feed(self, frame: Samples, probability: float, start_frames: int = 1) -> Event | None:
        """`start_frames` is how long speech must last to start an utterance."""
        level_db = 10 * math.log10(float(frame @ frame) / len(frame) + 1e-10)
        self._note_level(level_db)
        speech = probability > self._threshold * (HYSTERESIS if self.speaking else 1)
        loud = level_db > max(self._noise_db + ABOVE_NOISE_DB, self._peak_db - BELOW_PEAK_DB)
        self._loud_run = self._loud_run + 1 if loud else 0
        self._voiced_run = self._voiced_run + 1 if speech and (loud or not self.active) else 0
        if not self.active:
            if self._voiced_run < start_frames:
                return None
            self.active = True
            self._peak_db = max(list(self._levels)[-15:])
            return Event.START
        self._sure_frames += probability > 0.8
        self._peak_db = max(self._peak_db - PEAK_DECAY_DB, level_db if speech else -100)
        self._silent_frames += 1
        return self._in_pause() if self.paused else self._in_speech()

    def _note_level(self, level_db: float) -> None:
        least_leaves = len(self._levels) == self._levels.maxlen and self._levels[0] == self._noise_db
        self._levels.append(level_db)
        if level_db <= self._noise_db:
            self._noise_db = level_db
        elif least_leaves:
            self._noise_db = min(self._levels)

    def _in_speech(self) -> Event | None:
        self._frames_since_pass += 1
        self.hesitation_s = max(0, self.hesitation_s - HESITATION_FADES * FRAME_S)
        if self._voiced_run:
            self._silent_frames = 0
        if self._voiced_run and self._announced:
            self._announced = False
            return Event.RESUME
        self.paused = self._silent_frames >= max(self._pause_frames, SURE_PAUSE_FRAMES)
        is_early_pause = self.clear and self._silent_frames >= self._pause_frames
        if self.paused:
            self._frames_since_pass = 0
        if (self.paused or is_early_pause) and not self._announced:
            self._announced = True
            return Event.PAUSE
        if self._frames_since_pass >= self._checkpoint_frames and self._voiced_run:
            self._frames_since_pass = 0
            return Event.CHECKPOINT
        return None

    def _in_pause(self) -> Event | None:
        if self._voiced_run < RESUME_FRAMES:
            return None
        if self.clear:
            self.hesitation_s = max(self.hesitation_s, self.silence_s - RESUME_FRAMES * FRAME_S)
        self.paused = self._announced = False
        self._silent_frames = 0
        return Event.RESUME
