"""A simulated kitchen, with the microphone on a counter and the speaker across the room."""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.clips import Clip
from fastvoice.listening import recordings
from fastvoice.wake_words.rooms import clatter, convolved
from stages.sound.audio import RATE_HZ, Samples
from stages.support.errors import BadInput

METRES, SNR_DB = 3, 15
SIZE_M = 6.5, 4, 2.5
MICROPHONE_M = 0.7, 1.5, 0.95
FARTHEST_M = 5.5
REVERBERATION_S = 0.5
SPEECH_LEVEL = 0.03
LEAD_S, TAIL_S = 2, 1.5  # of noise alone
SYNTHETIC_S = 120


def _response(metres: float) -> Samples:
    """By the image method. It begins with the direct sound, so that a clip's times stay true."""
    import pyroomacoustics

    absorption, order = pyroomacoustics.inverse_sabine(REVERBERATION_S, SIZE_M)
    room = pyroomacoustics.ShoeBox(SIZE_M, RATE_HZ, max_order=order, materials=pyroomacoustics.Material(absorption))
    mouth_m = np.add(MICROPHONE_M, (metres, 0.3, 0.6))
    room.add_source(mouth_m)
    room.add_microphone(MICROPHONE_M)
    room.compute_rir()
    travel = float(np.linalg.norm(mouth_m - MICROPHONE_M)) / room.c * RATE_HZ
    return np.asarray(room.rir[0][0][int(travel) :], np.float32)


class Kitchen:
    def __init__(self, noise: Path | None, metres: float = METRES, snr_db: float = SNR_DB) -> None:
        if not 0 < metres <= FARTHEST_M:
            raise BadInput(f"the kitchen has room for {FARTHEST_M} metres")
        self._response = _response(metres)
        if noise:
            sound = np.concatenate(list(recordings.stream(noise)))
        else:
            sound = convolved(clatter(SYNTHETIC_S * RATE_HZ, np.random.default_rng(0)), self._response)
        self._noise = sound * np.float32(SPEECH_LEVEL / sound.std() / 10 ** (snr_db / 20))

    def noise(self, length: int, start: int = 0) -> Samples:
        return np.asarray(self._noise.take(np.arange(start, start + length), mode="wrap"))

    def speech(self, clip: Clip) -> Samples:
        """As it reaches the microphone, without the noise."""
        sound = convolved(np.pad(clip.samples, (0, len(self._response))), self._response)
        return sound * np.float32(SPEECH_LEVEL / sound[: int(clip.speech_end_s * RATE_HZ)].std())

    def place(self, clip: Clip) -> Clip:
        """Each clip gets its own part of the noise, the same in every run."""
        length = int((LEAD_S + clip.speech_end_s + TAIL_S) * RATE_HZ)
        speech = np.pad(self.speech(clip), (LEAD_S * RATE_HZ, length))[:length]
        noise = self.noise(length, start=zlib.crc32(clip.name.encode()))
        return replace(clip, samples=speech + noise, speech_end_s=LEAD_S + clip.speech_end_s)
