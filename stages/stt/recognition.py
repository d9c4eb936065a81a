"""What a recogniser heard, and how sure it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from stages.text.words import words


class Recognition(NamedTuple):
    text: str
    scores: Sequence[float] = ()  # log-probabilities of the words' tokens, if the engine gives any


def scored(text: str, tokens: Sequence[str], log_probabilities: Sequence[float]) -> Recognition:
    """Punctuation does not count. The first word counts half, since its chance is shared between its spellings."""
    scores = [score for token, score in zip(tokens, log_probabilities, strict=False) if words(token)]
    return Recognition(text, [scores[0] / 2, *scores[1:]] if scores else [])


def confidence(scores: Sequence[float]) -> float:
    """The geometric mean of the probabilities."""
    return math.exp(sum(scores) / len(scores)) if scores else 1
