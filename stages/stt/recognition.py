"""What a recogniser heard, and how sure it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from stages.text.words import words

Scores = Sequence[Sequence[float]]  # for each word, the log-probabilities of its tokens


class Recognition(NamedTuple):
    text: str
    scores: Scores = ()  # if the engine gives any
    closing: float | None = None  # the probability of its closing mark and of ending there, if the engine gives one

    def last_words(self, text: str) -> "Recognition":
        """`text` is the end of this one's."""
        return self._replace(text=text, scores=self.scores[max(0, len(self.scores) - len(text.split())) :])


def scored(text: str, tokens: Sequence[str], log_probabilities: Sequence[float]) -> Recognition:
    """Punctuation does not count. The first token counts half, since its chance is shared between its spellings."""
    scores: list[list[float]] = []
    starts_word = True
    for token, score in zip(tokens, log_probabilities, strict=False):
        starts_word |= token.startswith(" ")
        if not words(token):
            continue
        if starts_word:
            scores.append([score if scores else score / 2])
        else:
            scores[-1].append(score)
        starts_word = False
    return Recognition(text, scores)


def confidence(scores: Scores) -> float:
    """The geometric mean of the tokens' probabilities."""
    tokens = [score for word in scores for score in word]
    return math.exp(sum(tokens) / len(tokens)) if tokens else 1
