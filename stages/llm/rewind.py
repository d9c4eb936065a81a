"""Rewind-Listen: keep the KV cache equal to the latest prompt by reading only what changed."""

import re
from collections.abc import Generator, Iterable
from typing import TypeVar

import numpy as np

from stages.llm.cache import Cache
from stages.llm.engine import BATCH_TOKENS, Engine, Logits, Vocabulary

_CLOSES_SENTENCE = re.compile(rb"[.?!](?![A-Za-z0-9])")

T = TypeVar("T")
Steps = Generator[float, None, T]  # yields how long the next step can wait, in seconds


def finish(steps: Steps[T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]


def common_length(first: list[int], second: list[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


class Reader:
    def __init__(self, cache: Cache | Engine) -> None:
        self._cache = cache
        self.tokens: list[int] = []  # what the cache holds
        self._scores: dict[int, Logits] = {}  # for the next token, by the length of the prefix

    def seek(self, tokens: list[int], also_after: Iterable[int] = ()) -> Steps[Logits]:
        """Make the cache hold exactly `tokens`, and return the scores for the next one.

        The scores `also_after` these numbers of tokens are kept for `known`. One batch yields them all,
        and a batch costs far less than its tokens would one by one.
        """
        lengths = {len(tokens), *also_after}
        self.rewind(common_length(self.tokens, tokens))
        if unknown := lengths - self._scores.keys():
            self.rewind(min(unknown) - 1)  # scores come only from reading the token before
        self._scores = {length: scores for length, scores in self._scores.items() if length in lengths}
        while batch := tokens[len(self.tokens) :][:BATCH_TOKENS]:
            start = len(self.tokens)
            within = sorted(length for length in lengths if start < length <= start + len(batch))
            rows = self._cache.read(batch, [length - start - 1 for length in within])
            self._scores.update(zip(within, rows, strict=True))
            self.tokens += batch
            if len(self.tokens) < len(tokens):
                yield 0
        return self._scores[len(tokens)]

    def known(self, tokens: list[int]) -> Logits | None:
        """The scores after `tokens`, if reading further has yielded them already."""
        return self._scores.get(len(tokens)) if self.tokens[: len(tokens)] == tokens else None

    def scores_after(self, tokens: list[int], keeping_from: int) -> Steps[Logits]:
        """It reads nothing if they are known. Those already known from `keeping_from` tokens on stay known."""
        if (scores := self.known(tokens)) is not None:
            return scores
        shared = common_length(self.tokens, tokens)
        return (yield from self.seek(tokens, [length for length in self._scores if keeping_from <= length <= shared]))

    def read(self, tokens: list[int]) -> Logits:
        return finish(self.seek(self.tokens + tokens))

    def rewind(self, length: int) -> None:
        if length < len(self.tokens):
            del self.tokens[self._cache.rewind(length) :]
            self._scores = {kept: scores for kept, scores in self._scores.items() if kept <= len(self.tokens)}


class SentenceEnd:
    """q_end: the probability that the next token closes the sentence."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        closing = {token for token, piece in enumerate(vocabulary.pieces) if _CLOSES_SENTENCE.match(piece)}
        self._tokens = np.array(sorted(closing | vocabulary.endings))

    def __call__(self, logits: Logits) -> float:
        weights = np.exp(logits - logits.max())
        return min(1.0, float(weights[self._tokens].sum() / weights.sum()))
