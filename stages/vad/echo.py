"""Keep the assistant from hearing itself."""

from collections import deque
from enum import Enum, auto

import numpy as np

from stages.sound.audio import RATE_HZ, SILENCE, Resampler, Samples
from stages.vad.double_talk import DoubleTalk
from stages.vad.segmenter import FRAME

AUDIBLE = 1e-3
CANCEL_TAIL_FRAMES = 100
MUTE_TAIL_FRAMES = 40
CONVERGED_AFTER_FRAMES = 300
MOST_BACKLOG = 3 * FRAME
GAUGING_FRAMES = range(30, 1000)  # of sound played; by the first, an echo has had time to arrive
FAINT_ECHO, ABOVE_ECHO = 0.1, 4  # -20 dB and 12 dB
MAY_BE_VOICE_FRAMES = 50  # the latest, which must not raise the level that they are judged by
VOICE_TAIL_FRAMES = 20
NOTHING_PLAYED: Samples = np.zeros(FRAME, np.float32)


class Echo(Enum):
    """What a frame may hold of the assistant's own voice."""

    NONE = auto()
    CANCELLED = auto()
    LEAKING = auto()  # the canceller is still learning the room, or has lost its place


class EchoGauge:
    """In a room with little or no echo, tells when the microphone is too loud to be hearing that.

    The canceller assumes a loud echo until it has measured one. With headphones it never does, and
    for its first ten seconds of sound it would mute whoever speaks over the reply.
    """

    def __init__(self) -> None:
        self._levels: list[tuple[float, float]] = []  # heard and played, while there was sound
        self._lately_played = deque[float](maxlen=CANCEL_TAIL_FRAMES)
        self._frames_since_voice = VOICE_TAIL_FRAMES

    def hears_voice(self, frame: Samples, far: Samples) -> bool:
        if len(self._levels) >= GAUGING_FRAMES.stop:
            return False
        heard, played = float(frame.std()), float(far.std())
        self._lately_played.append(played)
        if played > AUDIBLE:
            self._levels.append((heard, played))
        self._frames_since_voice += 1
        if len(self._levels) in GAUGING_FRAMES:
            earlier = self._levels[: max(GAUGING_FRAMES.start, len(self._levels) - MAY_BE_VOICE_FRAMES)]
            usually_heard, usually_played = np.percentile(earlier, 75, axis=0)
            gain = usually_heard / usually_played
            if gain < FAINT_ECHO and heard > ABOVE_ECHO * gain * max(usually_played, *self._lately_played):
                self._frames_since_voice = 0
        return self._frames_since_voice < VOICE_TAIL_FRAMES


class EchoGuard:
    """Pairs each 10 ms of microphone with the next 10 ms that was played.

    A block is reported before it leaves the speaker, so its echo never arrives first, unless
    reports have piled up. A backlog that lasts is therefore dropped.
    """

    def __init__(self, mode: str) -> None:
        from pywebrtc_audio import EchoCanceller

        self.double_talk = DoubleTalk()
        self._mode = mode
        self._canceller = EchoCanceller(RATE_HZ)
        self._gauge = EchoGauge()
        self._resampler: Resampler | None = None
        self._played = SILENCE
        self._backlogs: list[int] = []
        self._frames_since_sound = CANCEL_TAIL_FRAMES
        self._frames_learnt = 0

    @property
    def echo(self) -> Echo:
        if self._mode != "cancel" or self._frames_since_sound >= MUTE_TAIL_FRAMES:
            return Echo.NONE
        return Echo.LEAKING if self._frames_learnt < CONVERGED_AFTER_FRAMES else Echo.CANCELLED

    def lose_sound(self) -> None:
        """Some was dropped on either side, which moves the echo's delay."""
        self._frames_learnt = 0

    def played(self, samples: Samples, rate_hz: int) -> None:
        if not self._resampler or self._resampler.from_hz != rate_hz:
            self._resampler = Resampler(rate_hz, RATE_HZ)
        self._played = np.concatenate([self._played, self._resampler(samples)])[-2 * RATE_HZ :]

    def restart(self) -> None:
        """The microphone has just opened: what was played before cannot echo in it."""
        self._played, self._frames_learnt, self._gauge = SILENCE, 0, EchoGauge()

    def __call__(self, frame: Samples) -> Samples:
        far = self._next_played()
        self.double_talk.keep(frame, far)
        sounding = far is not NOTHING_PLAYED and bool(np.abs(far).max() > AUDIBLE)
        self._frames_since_sound = 0 if sounding else self._frames_since_sound + 1
        self._frames_learnt += sounding
        if self._mode == "half-duplex" and self._frames_since_sound < MUTE_TAIL_FRAMES:
            return np.zeros_like(frame)
        if self._mode == "cancel" and self._frames_since_sound < CANCEL_TAIL_FRAMES:
            cancelled = self._canceller.process(frame, far)
            return frame if self._gauge.hears_voice(frame, far) else cancelled
        return frame

    def _next_played(self) -> Samples:
        self._backlogs.append(len(self._played))
        if len(self._backlogs) == 50:
            if (lasting := min(self._backlogs)) > MOST_BACKLOG + FRAME:
                self._played = self._played[lasting - 2 * FRAME :]
                self.lose_sound()
            self._backlogs.clear()
        if len(self._played) < FRAME:
            if not self._frames_since_sound:  # the report is late
                self.lose_sound()
            return NOTHING_PLAYED
        far, self._played = self._played[:FRAME], self._played[FRAME:]
        return far
