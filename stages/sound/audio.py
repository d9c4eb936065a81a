"""Samples, and the conversions that several stages share."""

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 16_000  # of everything that listens
Samples = NDArray[np.float32]  # mono, between -1 and 1
SILENCE: Samples = np.zeros(0, np.float32)
SPEECH_LEVEL, MOST_GAIN = 0.14, 50
_LEVEL_FRAME = RATE_HZ // 50


def from_bytes(raw: bytes) -> Samples:
    return np.frombuffer(raw, np.float32)


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    return (np.clip(samples, -1, 1) * 32767).astype(np.int16)


def levelled(samples: Samples) -> Samples:
    """With its louder syllables at the level that recognisers were trained on. Parakeet on MLX is deaf to much less."""
    frames = samples[: len(samples) - len(samples) % _LEVEL_FRAME].reshape(-1, _LEVEL_FRAME)
    if not len(frames):
        return samples
    loud = float(np.percentile(frames.std(axis=1), 95))
    gain = min(SPEECH_LEVEL / max(loud, 1e-9), MOST_GAIN, 1 / max(float(np.abs(samples).max()), 1e-9))
    return samples * np.float32(gain)


class Resampler:
    """FFmpeg's streaming resampler, which holds back 1 ms. soxr holds back 20 to 40."""

    def __init__(self, from_hz: int, to_hz: int) -> None:
        import av

        self.from_hz = from_hz
        self._frame = av.AudioFrame.from_ndarray
        self._resampler = av.AudioResampler("flt", "mono", to_hz)

    def __call__(self, samples: Samples) -> Samples:
        if not len(samples):
            return samples
        frame = self._frame(samples[None], "flt", "mono")
        frame.sample_rate = self.from_hz
        return np.concatenate([SILENCE, *(out.to_ndarray()[0] for out in self._resampler.resample(frame))])


class Centring:
    """Remove a constant offset, which hides speech from both Silero and a measure of level."""

    FOLLOW = 0.02  # of the difference, at each block

    def __init__(self) -> None:
        self._offset: float | None = None

    def __call__(self, block: Samples) -> Samples:
        mean = float(block.sum()) / len(block)
        if self._offset is None or not block.any():
            self._offset = mean
        self._offset += self.FOLLOW * (mean - self._offset)
        return block - np.float32(self._offset)


class Blocks:
    """Regroup a stream into blocks of one size."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.rest = SILENCE

    def __call__(self, samples: Samples) -> Samples:
        """One complete block per row."""
        joined = np.concatenate([self.rest, samples])
        whole = len(joined) - len(joined) % self._size
        self.rest = joined[whole:]
        return joined[:whole].reshape(-1, self._size)
