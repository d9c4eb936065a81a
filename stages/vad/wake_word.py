"""Listen for the wake word, with openWakeWord."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from stages.sound.audio import RATE_HZ, Blocks, Samples, to_pcm
from stages.support.onnx_session import open_session

WAKE_BLOCK = 1280
WINDOW_BLOCKS, FEATURES = 16, 96  # what a model is shown
WAKE_LOOKBACK_BLOCKS = 10  # Silero can be 400 ms late
REARM_BLOCKS = 15  # of a low score; it flickers while the word is said
MAYBE_SPEECH = 0.15


class OnnxModel:
    """The library itself runs only `.tflite` files."""

    def __init__(self, file: Path) -> None:
        self._session = open_session(file, threads=1)
        self._window = deque(np.zeros((WINDOW_BLOCKS, FEATURES), np.float32), maxlen=WINDOW_BLOCKS)

    def process_streaming(self, features: Samples) -> Iterable[float]:
        self._window.append(features.ravel())
        (scores,) = self._session.run(None, {self._session.get_inputs()[0].name: np.array([self._window])})
        return [scores.item()]


def load_model(word: str) -> Any:
    if word.endswith(".onnx"):
        return OnnxModel(Path(word))
    from pyopen_wakeword import Model, OpenWakeWord

    return OpenWakeWord.from_model(word) if word.endswith(".tflite") else OpenWakeWord.from_builtin(Model(word))


class WakeWord:
    """It costs twice what all other listening does, so it runs only around what may be speech."""

    def __init__(self, word: str, threshold: float) -> None:
        """`word` is one of the library's own, or the path of an openWakeWord model."""
        from pyopen_wakeword import OpenWakeWordFeatures

        self._model = load_model(word)
        self._features = OpenWakeWordFeatures.from_builtin()
        self._blocks = Blocks(WAKE_BLOCK)
        self._threshold = threshold
        self._blocks_below = REARM_BLOCKS
        self._last_score = 0.0
        self._unheard = deque[Samples](maxlen=WAKE_LOOKBACK_BLOCKS)
        self._since_speech = 0
        self(np.zeros(WAKE_BLOCK, np.float32), 1)  # its first call works through 8 s of silence

    def __call__(self, frame: Samples, speech_probability: float) -> bool:
        """True once for each time the word is said. It catches up by one block a call, so as not to stall the stage."""
        self._unheard.extend(self._blocks(frame))
        self._since_speech = 0 if speech_probability > MAYBE_SPEECH else self._since_speech + len(frame)
        woke = False
        if self._unheard and self._since_speech < RATE_HZ:
            for features in self._features.process_streaming(to_pcm(self._unheard.popleft()).tobytes()):
                for score in self._model.process_streaming(features):
                    woke |= self._has_risen(score)
        elif self._since_speech >= RATE_HZ:
            self._blocks_below = REARM_BLOCKS
        return woke

    def _has_risen(self, score: float) -> bool:
        """Other words can score high too, but seldom for two blocks."""
        is_high = (score + self._last_score) / 2 > self._threshold
        was_armed = self._blocks_below >= REARM_BLOCKS
        self._last_score = score
        self._blocks_below = 0 if is_high else self._blocks_below + 1
        return is_high and was_armed
