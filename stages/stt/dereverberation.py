"""Take a room's late reflections out of speech, by weighted prediction error."""

from nara_wpe.wpe import wpe

from stages.sound.audio import RATE_HZ, Samples
from stages.sound.spectra import HOP, from_spectra, to_spectra

DELAY, TAPS = 2, 12  # in hops
SHORTEST = RATE_HZ  # from less, it would learn the speech as well as the room


def dereverberated(samples: Samples) -> Samples:
    if len(samples) < SHORTEST:
        return samples
    one_microphone = to_spectra(samples)[:, None]
    dry = from_spectra(wpe(one_microphone, TAPS, DELAY, iterations=1, psd_context=1)[:, 0], len(samples))
    dry[: 2 * HOP] = samples[: 2 * HOP]  # by which Whisper knows a growing question again
    return dry
