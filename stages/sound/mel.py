"""Log-mel spectrograms: Whisper's, which Smart Turn shares, and NeMo's."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stages.sound.audio import RATE_HZ, Samples

WINDOW, HOP = 400, 160
NEMO_FFT, PRE_EMPHASIS = 512, 0.97
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


@functools.cache
def _filters(bands: int, size: int = WINDOW) -> Samples:
    """Triangles of equal area on Slaney's scale: linear to 1 kHz, logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / step, bands + 2)
    edges_hz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins_hz = np.fft.rfftfreq(size, 1 / RATE_HZ)
    triangles = [np.interp(bins_hz, edge, [0, 2 / (edge[2] - edge[0]), 0]) for edge in sliding_window_view(edges_hz, 3)]
    return np.array(triangles, np.float32)


def log_mel(samples: Samples, bands: int = 80) -> Samples:
    """Shape (bands, one frame per 10 ms)."""
    frames = sliding_window_view(np.pad(samples, WINDOW // 2, "reflect"), WINDOW)[::HOP][:-1]
    spectrum = np.fft.rfft(frames * _HANN)
    level = np.log10(np.maximum(_filters(bands) @ (spectrum.real**2 + spectrum.imag**2).T, 1e-10))
    return np.asarray((np.maximum(level, level.max() - 8) + 4) / 4, np.float32)


def nemo_log_mel(samples: Samples, bands: int) -> Samples:
    """Shape (bands, one frame per 10 ms)."""
    emphasised = np.append(samples[:1], samples[1:] - PRE_EMPHASIS * samples[:-1])
    frames = sliding_window_view(np.pad(emphasised, WINDOW // 2), WINDOW)[::HOP][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW), NEMO_FFT)) ** 2
    return np.asarray(np.log(_filters(bands, NEMO_FFT) @ power.T + 2**-24), np.float32)
