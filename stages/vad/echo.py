"""Keep the assistant from hearing itself."""

import numpy as np

from stages.audio import RATE_HZ, SILENCE, Resampler, Samples
from stages.vad.segmenter import FRAME

AUDIBLE = 1e-3
CANCEL_TAIL_FRAMES = 100
MUTE_TAIL_FRAMES = 40
CONVERGED_AFTER_FRAMES = 300
MOST_BACKLOG = 3 * FRAME


class EchoGuard:
    """Pairs each 10 ms of microphone with the next 10 ms that was played.

    A block is reported before it leaves the speaker, so its echo never arrives first, unless
    reports have piled up. A backlog that lasts is therefore dropped.
    """

    def __init__(self, mode: str) -> None:
        from pywebrtc_audio import EchoCanceller

        self._mode = mode
        self._canceller = EchoCanceller(RATE_HZ)
        self._resampler: Resampler | None = None
        self._played = SILENCE
        self._backlogs: list[int] = []
        self._frames_since_sound = CANCEL_TAIL_FRAMES
        self._frames_learnt = 0

    @property
    def converging(self) -> bool:
        """Some echo may still get through."""
        echoing = self._mode == "cancel" and self._frames_since_sound < MUTE_TAIL_FRAMES
        return echoing and self._frames_learnt < CONVERGED_AFTER_FRAMES

    def played(self, samples: Samples, rate_hz: int) -> None:
        if not self._resampler or self._resampler.from_hz != rate_hz:
            self._resampler = Resampler(rate_hz, RATE_HZ)
        self._played = np.concatenate([self._played, self._resampler(samples)])[-2 * RATE_HZ :]

    def restart(self) -> None:
        """The microphone has just opened: what was played before cannot echo in it."""
        self._played, self._frames_learnt = SILENCE, 0

    def __call__(self, frame: Samples) -> Samples:
        far = self._next_played()
        sounding = bool(np.abs(far).max() > AUDIBLE)
        self._frames_since_sound = 0 if sounding else self._frames_since_sound + 1
        self._frames_learnt += sounding
        if self._mode == "half-duplex" and self._frames_since_sound < MUTE_TAIL_FRAMES:
            return np.zeros_like(frame)
        if self._mode == "cancel" and self._frames_since_sound < CANCEL_TAIL_FRAMES:
            return self._canceller.process(frame, far)
        return frame

    def _next_played(self) -> Samples:
        self._backlogs.append(len(self._played))
        if len(self._backlogs) == 50:
            if (lasting := min(self._backlogs)) > MOST_BACKLOG + FRAME:
                self._played = self._played[lasting - 2 * FRAME :]
            self._backlogs.clear()
        if len(self._played) < FRAME:
            return np.zeros(FRAME, np.float32)
        far, self._played = self._played[:FRAME], self._played[FRAME:]
        return far
