"""How words sound, by espeak."""

from collections.abc import Callable
from typing import Any

from stages.sound.audio import RATE_HZ


def phonemiser(espeak_voice: str) -> Callable[[str], list[list[str]]]:
    """Through a Piper voice without a model, because those share one espeak.

    Starting espeak a second time in a process can corrupt its table of phonemes, and then every voice talks gibberish.
    """
    from piper import PhonemeType, PiperConfig, PiperVoice

    config = PiperConfig(
        num_symbols=0,
        num_speakers=1,
        sample_rate=RATE_HZ,
        espeak_voice=espeak_voice,
        phoneme_id_map={},
        phoneme_type=PhonemeType.ESPEAK,
    )
    no_session: Any = None
    return PiperVoice(config=config, session=no_session).phonemize
