"""Short tones."""

import numpy as np

from stages.sound.audio import Samples

# Pitches in Hz, seconds for each, and loudness.
_CUES = {
    "wake": ((660, 880), 0.06, 0.06),
    "error": ((440, 330), 0.12, 0.08),
    "alarm": ((880, 0, 880, 0, 880, 0), 0.12, 0.3),
}


def tone(name: str, rate_hz: int) -> Samples:
    pitches_hz, note_s, level = _CUES[name]
    times = np.arange(int(note_s * rate_hz)) / rate_hz
    notes = [level * np.hanning(len(times)) * np.sin(2 * np.pi * pitch * times) for pitch in pitches_hz]
    return np.concatenate(notes).astype(np.float32)
