"""Train a small network on openWakeWord's features, and write it as one of openWakeWord's ONNX models."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from fastvoice.models.onnx_graph import FLOAT, Graph
from fastvoice.wake_words.rooms import as_another_speaker, in_some_room
from fastvoice.wake_words.speaking import Spoken
from stages.sound.audio import RATE_HZ, Blocks, Samples, to_pcm
from stages.vad.wake_word import WAKE_BLOCK, WINDOW_BLOCKS

VERSION = 1
ROUNDS = 4  # each recording is heard in as many rooms
PER_ROOM = 4  # recordings
WAKES_AFTER_S = 0.05, 0.35  # the end of the word
UNDECIDED_S = -0.15, 0.8  # a window that ends in this part teaches nothing else
HIDDEN, EPOCHS, SHRINKAGE = 128, 12, 0.3
CAUTION = 4.0  # log-odds. In a real room, the wake word is far rarer than among the examples

Labels = NDArray[np.bool_]


def _scenes(spoken: Sequence[Spoken], random: Generator) -> Iterator[tuple[Samples, list[int]]]:
    """A few recordings in one room, and where each wake word among them ends."""
    order = np.concatenate([random.permutation(len(spoken)) for _ in range(ROUNDS)])
    for chosen in np.array_split(order, len(order) // PER_ROOM):
        parts, ends = [], []
        for samples, is_wake_word in map(spoken.__getitem__, chosen):
            gap_s = random.choice([random.uniform(0.05, 0.3), random.uniform(0.5, 1.5)])
            parts += [np.zeros(int(gap_s * RATE_HZ), np.float32), as_another_speaker(samples, random)]
            ends += [sum(map(len, parts))] * is_wake_word
        yield in_some_room(np.pad(np.concatenate(parts), (0, RATE_HZ // 2)), random), ends


class Examples:
    def __init__(self, random: Generator) -> None:
        from pyopen_wakeword import OpenWakeWordFeatures

        self._random = random
        self._features = OpenWakeWordFeatures.from_builtin()
        self._embeddings: list[Samples] = []
        self._since_end_s: list[NDArray[np.float64]] = []

    def add(self, spoken: Sequence[Spoken]) -> None:
        for sound, ends in _scenes(spoken, self._random):
            blocks = Blocks(WAKE_BLOCK)(sound)
            self._embeddings += [self._embedding(block) for block in blocks]
            since = WAKE_BLOCK * np.arange(1, len(blocks) + 1)[:, None] - np.array([*ends, np.inf])
            self._since_end_s += list(since / RATE_HZ)

    def windows(self) -> tuple[Samples, Labels]:
        def ending_within(earliest_s: float, latest_s: float) -> Labels:
            found = [((earliest_s < since_s) & (since_s < latest_s)).any() for since_s in self._since_end_s]
            return np.array(found[WINDOW_BLOCKS - 1 :])

        wakes = ending_within(*WAKES_AFTER_S)
        kept = wakes | ~ending_within(*UNDECIDED_S)
        windows = sliding_window_view(np.array(self._embeddings), WINDOW_BLOCKS, axis=0).transpose(0, 2, 1)
        return windows[kept].reshape(kept.sum(), -1), wakes[kept]

    def _embedding(self, block: Samples) -> Samples:
        *_, latest = self._features.process_streaming(to_pcm(block).tobytes())
        return np.asarray(latest).ravel()


def trained(windows: Samples, wakes: Labels) -> bytes:
    mean, spread = windows.mean(axis=0), windows.std(axis=0)
    network: Any = MLPClassifier((HIDDEN,), alpha=SHRINKAGE, max_iter=EPOCHS, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((windows - mean) / spread, wakes)
    (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
    g = Graph()
    scaled = g("Div", g("Sub", g("Flatten", g.input("features", FLOAT, 3)), mean), spread)
    hidden = g("Relu", g("Gemm", scaled, first, first_bias))
    g.output("probability", g("Sigmoid", g("Gemm", hidden, second, second_bias - np.float32(CAUTION))), 2)
    return g.serialise({"version": VERSION})
