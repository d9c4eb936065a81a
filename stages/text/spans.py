"""A small model that points at the words of a passage which answer a question, or at none."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from stages.support.onnx_session import open_session
from stages.support.settings import thread_count

GRAPH_FILE, TOKENIZER_FILE = "reader.onnx", "tokenizer.json"
MOST_TOKENS = 256
LONGEST_ANSWER_TOKENS = 30


class Span(NamedTuple):
    text: str
    probability: float


class SpanModel:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._session = open_session(folder / GRAPH_FILE, thread_count(0))
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._tokenizer.encode_special_tokens = True  # so "</s>" in a document stays text
        self.answer("Warm?", "Start", "Warm up.")

    def is_a_name(self, word: str) -> bool:
        """The vocabulary knows a name better with its capital, even if the question was typed without."""
        lower, capitalised = (self._tokenizer.encode(f" {form}").ids for form in (word.lower(), word.capitalize()))
        return len(capitalised) < len(lower)

    def answer(self, question: str, title: str, text: str) -> Span:
        """The likeliest span. Its probability includes those that overlap it, since people differ on the edges."""
        passage = f"{title}. {text}"
        encoded = self._tokenizer.encode(question, passage)
        in_title = np.array([start <= len(title) for start, _ in encoded.offsets])
        inside = np.array([sequence == 1 for sequence in encoded.sequence_ids])
        scores = self._session.run(None, {"tokens": np.array([encoded.ids])})[0][0]
        pairs = scores[:, :1] + scores[:, 1]  # by start and end
        starts, ends = np.indices(pairs.shape)
        is_a_span = inside[starts] & inside[ends] & (starts <= ends) & (ends - starts < LONGEST_ANSWER_TOKENS)
        is_a_span &= in_title[starts] == in_title[ends]
        means_none = (starts == 0) & (ends == 0)
        chances = softmax(np.where(is_a_span | means_none, pairs, -np.inf)) * is_a_span
        start, end = np.unravel_index(chances.argmax(), chances.shape)
        probability = float(chances[(starts <= end) & (ends >= start)].sum())
        return Span(_whole_words(passage, encoded.offsets[start][0], encoded.offsets[end][1]), probability)


def _whole_words(text: str, start: int, end: int) -> str:
    while start and not text[start - 1].isspace():
        start -= 1
    while end < len(text) and not text[end].isspace():
        end += 1
    return " ".join(text[start:end].split())
