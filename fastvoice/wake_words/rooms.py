"""Make one clean recording sound like many people in many rooms."""

import numpy as np
from numpy.random import Generator
from scipy.signal import oaconvolve, resample_poly

from stages.sound.audio import RATE_HZ, Samples

KNOCKS_PER_S = 1.5
DECAY_TO_60_DB = 6.9  # time constants


def convolved(samples: Samples, response: Samples) -> Samples:
    return np.asarray(oaconvolve(samples, response)[: len(samples)], np.float32)


def _coloured(samples: Samples, slope: float) -> Samples:
    """A slope of -0.5 makes white noise pink."""
    frequencies_hz = np.maximum(np.fft.rfftfreq(len(samples), 1 / RATE_HZ), 100)
    sound = np.fft.irfft(np.fft.rfft(samples) * frequencies_hz**slope, len(samples))
    return np.asarray(sound / (sound.std() + 1e-12), np.float32)


def clatter(length: int, random: Generator) -> Samples:
    """A steady hum, with knocks that ring."""
    sound = _coloured(random.standard_normal(length, np.float32), random.uniform(-1, -0.3))
    for start in random.integers(length, size=int(KNOCKS_PER_S * length / RATE_HZ)):
        times_s = np.arange(min(RATE_HZ // 3, length - start)) / RATE_HZ
        tones = np.sin(2 * np.pi * np.outer(random.uniform(300, 6000, 4), times_s)).sum(axis=0)
        knock = (tones + random.standard_normal(len(times_s))) * np.exp(-times_s / random.uniform(0.005, 0.06))
        sound[start : start + len(knock)] += random.uniform(0.5, 4) * knock
    return sound


def as_another_speaker(samples: Samples, random: Generator) -> Samples:
    """Played faster or slower, which moves the pitch and the length of the throat together."""
    return np.asarray(resample_poly(samples, int(random.integers(17, 25)), 20), np.float32)


def in_some_room(samples: Samples, random: Generator) -> Samples:
    reverberation = int(random.uniform(0.1, 0.8) * RATE_HZ)
    response = random.standard_normal(reverberation, np.float32)
    response *= np.exp(-DECAY_TO_60_DB * np.arange(reverberation) / reverberation)
    response[0] = np.linalg.norm(response) * 10 ** (random.uniform(-12, 15) / 20)  # the direct sound
    speech = _coloured(convolved(samples, response), random.uniform(-0.3, 0.4))
    noise = clatter(len(samples), random) * 10 ** (-random.uniform(3, 40) / 20)
    return np.asarray(np.clip((speech + noise) * 10 ** (random.uniform(-42, -20) / 20), -1, 1), np.float32)
