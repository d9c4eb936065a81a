"""A short-time Fourier transform that can be undone."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from stages.sound.audio import Samples

HOP = 256
_TAPER = np.sqrt(np.hanning(2 * HOP + 1)[:-1]).astype(np.float32)

Spectra = NDArray[np.complex64]  # by frequency, then time


def to_spectra(samples: Samples) -> Spectra:
    frames = sliding_window_view(np.pad(samples, (HOP, 2 * HOP)), 2 * HOP)[::HOP]
    return np.asarray(np.fft.rfft(frames * _TAPER).T, np.complex64)


def from_spectra(spectra: Spectra, length: int) -> Samples:
    frames = np.fft.irfft(spectra.T) * _TAPER
    return np.asarray((frames[:-1, HOP:] + frames[1:, :HOP]).ravel()[:length], np.float32)
