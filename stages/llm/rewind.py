"""Rewind-Listen: keep the KV cache equal to the latest prompt by reading only what changed."""

import re
from collections.abc import Generator
from typing import TypeVar

import numpy as np

from stages.llm.engine import Engine, Logits, Vocabulary

STEP_TOKENS = 32  # between these the stage looks for newer work
_CLOSES_SENTENCE = re.compile(rb"[.?!](?![A-Za-z0-9])")

T = TypeVar("T")
Steps = Generator[float, None, T]  # yields how long the next step can wait, in seconds


def finish(steps: Steps[T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]


def left_open(text: str) -> str:
    """A recogniser closes every transcript, finished or not. The model must judge that itself."""
    return text.rstrip(" .?!,;:…-")


def common_length(first: list[int], second: list[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


class Reader:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.tokens: list[int] = []  # what the cache holds
        self.tokens_read = 0
        self._logits: Logits | None = None

    def seek(self, tokens: list[int]) -> Steps[Logits]:
        """Make the cache hold exactly `tokens`, and return the scores for the next one."""
        if tokens != self.tokens or self._logits is None:
            # Scores exist only for the last token read, so that one is always read again.
            self.rewind(min(common_length(self.tokens, tokens), len(tokens) - 1))
            while len(tokens) - len(self.tokens) > STEP_TOKENS:
                self.read(tokens[len(self.tokens) :][:STEP_TOKENS])
                yield 0
            return self.read(tokens[len(self.tokens) :])
        return self._logits

    def read(self, tokens: list[int]) -> Logits:
        self._logits = self._engine.read(tokens)
        self.tokens += tokens
        self.tokens_read += len(tokens)
        return self._logits

    def rewind(self, length: int) -> None:
        if length < len(self.tokens):
            del self.tokens[self._engine.rewind(length) :]
            self._logits = None


class SentenceEnd:
    """q_end: the probability that the next token closes the sentence."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        closing = {token for token, piece in enumerate(vocabulary.pieces) if _CLOSES_SENTENCE.match(piece)}
        self._tokens = np.array(sorted(closing | vocabulary.endings))

    def __call__(self, logits: Logits) -> float:
        weights = np.exp(logits - logits.max())
        return min(1.0, float(weights[self._tokens].sum() / weights.sum()))
