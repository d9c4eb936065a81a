"""Sentence embeddings: how near two texts are in meaning."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stages.support.onnx_session import open_session

MODEL_FILE, TOKENIZER_FILE = "onnx/model_quantized.onnx", "tokenizer.json"
MOST_TOKENS = 64
RECENT_TEXTS = 4

Vectors = NDArray[np.float32]


class Meanings:
    """With no model, nothing is near anything."""

    def __init__(self, folder: str, most_tokens: int = MOST_TOKENS) -> None:
        self._session = open_session(Path(folder) / MODEL_FILE, threads=1) if folder else None
        self._known: dict[str, Vectors] = {}
        self.of = functools.lru_cache(RECENT_TEXTS)(self._embed)  # several rules ask about one clause
        if folder:
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(str(Path(folder) / TOKENIZER_FILE))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(most_tokens)

    def _embed(self, text: str) -> Vectors:
        """A vector of length 1."""
        if not self._session:
            return np.zeros(1, np.float32)
        tokens = np.array([self._tokenizer.encode(text).ids])
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))

    def of_fixed(self, texts: Sequence[str]) -> Vectors:
        """One row each. These are kept, so they must not be the user's words."""
        for text in texts:
            if text not in self._known:
                self._known[text] = self.of(text)
        return np.array([self._known[text] for text in texts])
