"""A rough description of a voice as the microphone hears it, to tell most other speakers from the one who woke it."""

import numpy as np

from stages.messages.hearing import Likeness
from stages.sound.audio import Samples
from stages.sound.mel import WINDOW, log_mel

BANDS, COEFFICIENTS = 80, 19
SYLLABLES_DB = 15  # below the loudest frames
SHRINKAGE = 0.2  # of the covariance, toward its diagonal
CHANCE_FRAMES = 100  # with fewer, the words matter more than the speaker
SAME_BELOW, OTHER_FROM = 0.09, 0.18  # about 1 % and 8 % of other speakers come nearer
MOST_QUIETER_DB = 12
_COSINES = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(1, COEFFICIENTS + 1)))


class Voiceprint:
    """The level and the cepstra of its syllables."""

    def __init__(self, samples: Samples) -> None:
        mel = log_mel(np.pad(samples, (0, WINDOW)), BANDS).T
        levels_db = 10 * np.log10((10 ** (4 * mel)).sum(axis=1))
        self._level_db = float(np.percentile(levels_db, 95))
        self._cepstra = mel[levels_db >= self._level_db - SYLLABLES_DB] @ _COSINES

    def likeness(self, later: "Voiceprint") -> Likeness:
        """People raise their voices to be heard, so louder is no sign of another speaker."""
        distance = self._distance(later)
        if distance >= OTHER_FROM or self._level_db - later._level_db >= MOST_QUIETER_DB:
            return Likeness.OTHER
        return Likeness.SAME if distance < SAME_BELOW else Likeness.SIMILAR

    def _distance(self, other: "Voiceprint") -> float:
        """Between the two means, against how much each voice varies within itself."""
        ours, theirs = self._cepstra, other._cepstra
        difference = ours.mean(axis=0) - theirs.mean(axis=0)
        deviations = np.vstack([ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)])
        covariance = deviations.T @ deviations / len(deviations)
        covariance = (1 - SHRINKAGE) * covariance + np.diag(SHRINKAGE * covariance.diagonal() + 1e-9)
        squared = difference @ np.linalg.solve(covariance, difference) / COEFFICIENTS
        return float(squared / (1 + CHANCE_FRAMES / len(ours) + CHANCE_FRAMES / len(theirs)))
