"""Find where speech starts, pauses and resumes, in frames of 10 ms.

Silero says whether there is speech, but goes on saying so for about 100 ms after it stops. The
waveform's level says when the last sound really was, unless noise could be hiding a soft word.
"""

from collections import deque
from enum import Enum, auto

from stages.sound.audio import RATE_HZ, Samples
from stages.vad.background import SILENT_DB, Background, level_db

FRAME = RATE_HZ // 100
FRAME_S = FRAME / RATE_HZ
PRE_ROLL_FRAMES = 50  # Silero can be 400 ms late in noise
RESUME_FRAMES = 3
SURE_PAUSE_FRAMES = 8  # a shorter silence may be a consonant's, and any sound ends it
PAUSE_FRAMES_IN_NOISE = 10  # the recogniser needs to hear a word die away
CLEAR_FRAMES = 12
ABOVE_NOISE_DB, BELOW_PEAK_DB = 6, 32
HIDES_WORDS_DB = 28  # noise that is this near the peak
SURE = 0.8  # Silero's probability
SILERO_LAG_FRAMES = 20  # if it is still sure after that, the speech has not stopped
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
        self._levels = deque([SILENT_DB], maxlen=15)
        self._background = Background()
        self.close()

    def close(self) -> None:
        """End the utterance."""
        self.active = self.paused = False
        self._announced = False  # this silence, as a pause
        self.hesitation_s = 0.0  # the longest pause after clear speech, fading as speech goes on
        self._peak_db = SILENT_DB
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
    def noisy(self) -> bool:
        return self._peak_db - self._background.level_db < HIDES_WORDS_DB

    @property
    def sound_is_starting(self) -> bool:
        """A sound has just begun, too recently for Silero to have judged it."""
        return 0 < self._loud_run < 10

    def feed(self, frame: Samples, probability: float, start_frames: int = 1) -> Event | None:
        """`start_frames` is how long speech must last to start an utterance."""
        level = level_db(frame)
        self._levels.append(level)
        self._background.hear(level, probability)
        speech = probability > self._threshold * (HYSTERESIS if self.speaking else 1)
        loud = level > max(self._background.level_db + ABOVE_NOISE_DB, self._peak_db - BELOW_PEAK_DB)
        voiced = speech and (loud or not self.active or self._is_soft_speech(probability))
        self._loud_run = self._loud_run + 1 if loud else 0
        self._voiced_run = self._voiced_run + 1 if voiced else 0
        if not self.active:
            if self._voiced_run < start_frames:
                return None
            self.active = True
            self._peak_db = max(self._levels)
            return Event.START
        self._sure_frames += probability > SURE
        self._peak_db = max(self._peak_db - PEAK_DECAY_DB, level if speech else SILENT_DB)
        self._silent_frames += 1
        return self._in_pause() if self.paused else self._in_speech()

    def _is_soft_speech(self, probability: float) -> bool:
        return probability > SURE and (self.noisy or self._silent_frames >= SILERO_LAG_FRAMES)

    def _in_speech(self) -> Event | None:
        self._frames_since_pass += 1
        self.hesitation_s = max(0, self.hesitation_s - HESITATION_FADES * FRAME_S)
        if self._voiced_run:
            self._silent_frames = 0
        if self._voiced_run and self._announced:
            self._announced = False
            return Event.RESUME
        pause_frames = max(self._pause_frames, PAUSE_FRAMES_IN_NOISE) if self.noisy else self._pause_frames
        self.paused = self._silent_frames >= max(pause_frames, SURE_PAUSE_FRAMES)
        is_early_pause = self.clear and self._silent_frames >= pause_frames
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
