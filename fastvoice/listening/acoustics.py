"""What a recording of one sentence shows about the microphone and the room."""

from typing import NamedTuple

import numpy as np

from stages.sound.audio import Blocks, Samples
from stages.vad.background import NO_SPEECH, level_db
from stages.vad.engines import Silero
from stages.vad.segmenter import FRAME, SURE

FEWEST_SPEECH_FRAMES = 50
SMOOTHING_FRAMES, FALL_FRAMES = 3, 10
CLIPS_AT = 0.99


class Acoustics(NamedTuple):
    noise_db: float
    speech_db: float | None = None  # if there was any
    clipped_share: float = 0
    fall_db: float = 0  # how fast a word can die away, in a tenth of a second


def measure(samples: Samples) -> Acoustics:
    silero = Silero()
    frames = Blocks(FRAME)(samples - samples.mean())
    probabilities = np.array([silero(frame) for frame in frames])
    levels_db = np.array([level_db(frame) for frame in frames])
    quiet = levels_db[probabilities < NO_SPEECH]
    noise_db = float(np.median(quiet) if len(quiet) else levels_db.min())
    is_speech = probabilities > SURE
    if is_speech.sum() < FEWEST_SPEECH_FRAMES:
        return Acoustics(noise_db)
    smooth_db = np.convolve(levels_db, np.ones(SMOOTHING_FRAMES) / SMOOTHING_FRAMES, "same")
    falls_db = (smooth_db[:-FALL_FRAMES] - smooth_db[FALL_FRAMES:])[is_speech[:-FALL_FRAMES]]
    speech = frames[is_speech].ravel()
    clipped_share = float((np.abs(speech) > CLIPS_AT).mean())
    return Acoustics(noise_db, level_db(speech), clipped_share, float(np.percentile(falls_db, 97)))
