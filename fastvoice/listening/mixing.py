"""Several channels as one."""

import math

import numpy as np
from numpy.typing import NDArray

from stages.sound.audio import RATE_HZ, Samples


class Mixer:
    """Add channels up so that none cancels another, at the level of the loudest. No channel is ever left out."""

    MEMORY_S = 1.0
    FADE_S = 0.01
    OPPOSED = -0.5  # the correlation with the loudest channel below which a channel is turned over

    def __init__(self, channels: int) -> None:
        self._covariance = np.zeros((channels, channels))
        self._signs = np.ones(channels)
        self._weights: NDArray[np.float64] | None = None

    def __call__(self, block: Samples) -> Samples:
        """`block` has one row for each channel."""
        if len(block) == 1:
            return block.ravel()
        self._observe(block)
        wanted = self._signs * self._gain()
        previous = wanted if self._weights is None else self._weights
        fade = np.exp(-np.arange(1, block.shape[1] + 1) / (self.FADE_S * RATE_HZ))
        weights = wanted[:, None] + np.outer(previous - wanted, fade)  # a sudden change would click
        self._weights = weights[:, -1]
        mixed: Samples = (weights * block).sum(axis=0).astype(np.float32)
        return mixed.clip(-1, 1)

    def _observe(self, block: Samples) -> None:
        centred = block - block.mean(axis=1, keepdims=True)
        self._covariance *= np.exp(-block.shape[1] / (self.MEMORY_S * RATE_HZ))
        self._covariance += centred @ centred.T
        energies = self._covariance.diagonal()
        loudest = energies.argmax()
        correlations = self._covariance[loudest] / np.sqrt(energies * energies[loudest] + 1e-20)
        opposed = correlations * self._signs * self._signs[loudest] < self.OPPOSED
        self._signs[opposed] *= -1

    def _gain(self) -> float:
        average = 1 / len(self._signs)
        energy_of_sum = self._signs @ self._covariance @ self._signs
        if energy_of_sum < 1e-12:
            return average
        matching_loudest = math.sqrt(self._covariance.diagonal().max() / energy_of_sum)
        return min(1, max(average, matching_loudest))
