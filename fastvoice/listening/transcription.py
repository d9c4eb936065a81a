"""Write down a recording of any length, holding only a few seconds of it at a time."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from stages.audio import RATE_HZ, Blocks, Centring, Samples
from stages.errors import BadInput
from stages.language import load_language
from stages.settings import Settings
from stages.stt.cleanup import clean
from stages.stt.engines import load_recogniser
from stages.stt.window import quietest_point
from stages.vad.engines import Silero
from stages.vad.segmenter import FRAME, PRE_ROLL_FRAMES, Segmenter

PASSAGE_ENDS_AFTER_S = 1
LONG_ENOUGH_FRAMES, LONGEST_FRAMES = 1200, 2400


def _passages(recording: Iterable[Samples], threshold: float) -> Iterator[tuple[Samples, bool]]:
    """Stretches of speech, cut at pauses, each with whether the VAD was sure of it."""
    silero, segmenter, blocks = Silero(), Segmenter(threshold, pause_ms=300), Blocks(FRAME)
    centre = Centring()
    frames = deque[Samples]()
    try:
        for frame in (centre(frame) for samples in recording for frame in blocks(samples)):
            frames.append(frame)
            segmenter.feed(frame, silero(frame))
            if not segmenter.active:
                if len(frames) > PRE_ROLL_FRAMES:
                    frames.popleft()
            elif segmenter.paused and (segmenter.silence_s > PASSAGE_ENDS_AFTER_S or len(frames) > LONG_ENOUGH_FRAMES):
                yield np.concatenate(frames), segmenter.clear
                frames.clear()
                segmenter.close()
            elif len(frames) >= LONGEST_FRAMES:
                keep = len(frames) // 2
                cut = keep + quietest_point(np.concatenate(frames)[keep * FRAME : -RATE_HZ]) // FRAME
                yield np.concatenate([frames.popleft() for _ in range(cut)]), True
    except BadInput:  # what came before the damage still counts
        if segmenter.active:
            yield np.concatenate(frames), segmenter.clear
        raise
    if segmenter.active:
        yield np.concatenate(frames), segmenter.clear


def transcribe(recording: Iterable[Samples], settings: Settings) -> Iterator[str]:
    recogniser = load_recogniser(settings.stt)
    language = load_language()
    for samples, clear in _passages(recording, settings.listen.speech_threshold):
        text = clean(recogniser.transcribe(samples), language)
        if text and (clear or not language.is_often_invented(text)):
            yield text
