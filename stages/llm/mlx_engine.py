"""mlx-lm, with a cache that the caller rewinds."""

from collections.abc import Sequence
from typing import Any

import mlx.core as mx
import mlx_lm
import numpy as np
from mlx_lm.models import cache

from stages.llm.engine import Logits, Vocabulary, vocabulary_of
from stages.support import aborting
from stages.support.settings import LlmSettings

BUFFER_CACHE_BYTES = 256 << 20
WORTH_A_PASS_TOKENS = 24


class _WholeWindowCache(cache.KVCache):  # type: ignore[misc]
    """A sliding window, as in Gemma 3, that hides old tokens but keeps them. mlx-lm's cannot be rewound once full."""

    def __init__(self, window_tokens: int) -> None:
        super().__init__()
        self._window_tokens = window_tokens

    def make_mask(self, length: int, return_array: bool = False, window_size: int | None = None) -> Any:
        return super().make_mask(length, return_array=return_array, window_size=window_size or self._window_tokens)


class MlxEngine:
    def __init__(self, settings: LlmSettings) -> None:
        mx.set_cache_limit(BUFFER_CACHE_BYTES)
        self._model, self._tokenizer, *_ = mlx_lm.load(settings.model)
        self._quantised = settings.kv_q8
        self._clear()
        self.vocabulary = self._describe()

    def _describe(self) -> Vocabulary:
        tokenizer: Any = self._tokenizer
        template = tokenizer.get_chat_template() if tokenizer.chat_template else ""
        endings = [tokenizer.eos_token_id, *tokenizer.eos_token_ids]
        return vocabulary_of(tokenizer.backend_tokenizer, template, tokenizer.bos_token_id, endings)

    def _clear(self) -> None:
        self._cache = [self._in_place_of(layer) for layer in cache.make_prompt_cache(self._model)]
        self._length = 0

    def _in_place_of(self, layer: Any) -> Any:
        if type(layer) is cache.RotatingKVCache and not layer.keep:
            return _WholeWindowCache(layer.max_size)
        if type(layer) is cache.KVCache and self._quantised:  # mlx-lm's own switch waits for thousands of tokens
            return cache.QuantizedKVCache(group_size=32, bits=8)
        return layer

    def tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def read(self, tokens: Sequence[int], after: Sequence[int]) -> list[Logits]:
        aborting.abort_if_overtaken()  # a batch on the GPU is short, and cannot be stopped
        unscored = min(after, default=len(tokens))
        if unscored < WORTH_A_PASS_TOKENS and after:
            unscored = 0
        self._length += len(tokens)
        if unscored:  # MLX is lazy, so asking only for the cache skips the output layer
            self._model(mx.array([list(tokens[:unscored])]), cache=self._cache)
            mx.eval([layer.state for layer in self._cache])
        if not after:
            return []
        padded_scores = self._model(mx.array([list(tokens[unscored:])]), cache=self._cache)
        scores = padded_scores[0, :, : len(self.vocabulary.pieces)]
        mx.eval(scores)
        return [np.array(scores[index - unscored].astype(mx.float32)) for index in after]

    def rewind(self, length: int) -> int:
        if length < self._length:
            if cache.can_trim_prompt_cache(self._cache):
                cache.trim_prompt_cache(self._cache, self._length - length)
                self._length = length
            else:
                self._clear()
        return self._length

    def save(self) -> tuple[list[Any], int]:
        return self._cache, self._length

    def restore(self, saved: tuple[list[Any], int] | None) -> None:
        if saved:
            self._cache, self._length = saved
        else:
            self._clear()

    def hurry(self, urgent: bool) -> None:
        """It runs on the GPU, and takes no core from anything."""

    def cache_bytes(self) -> int:
        return sum(layer.nbytes for layer in self._cache) if self._length else 0
