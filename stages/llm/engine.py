"""What the LLM stage needs from a language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from stages.support.settings import LlmSettings

BATCH_TOKENS = 64  # the most in one read; between reads the stage looks for newer work

Logits = NDArray[np.float32]


@dataclass(frozen=True)
class Vocabulary:
    pieces: list[bytes]  # by token
    control: frozenset[int]  # tokens that text must never turn into
    endings: frozenset[int]  # tokens that end the model's turn
    template: str  # the model's own Jinja chat template
    bos: str
    eos: str


def vocabulary_of(tokenizer: Any, template: str, bos: int | None, endings: Sequence[int]) -> Vocabulary:
    """Of a `tokenizers.Tokenizer`. The first of `endings` is the template's."""
    import llguidance

    # llguidance knows the bytes of every token, whatever the tokenizer's family.
    table = llguidance.LLTokenizer(tokenizer.to_str(), eos_token=endings[0], slices=[])
    pieces = [table.decode_bytes([token]) for token in range(table.vocab_size)]
    added = {token: str(text) for token, text in tokenizer.get_added_tokens_decoder().items() if str(text).strip()}
    for token, text in added.items():
        pieces[token] = text.encode()
    texts = ("" if token is None else pieces[token].decode() for token in (bos, endings[0]))
    return Vocabulary(pieces, frozenset(added), frozenset(endings), template, *texts)


class Engine(Protocol):
    vocabulary: Vocabulary

    def tokenize(self, text: str) -> list[int]:
        """Control tokens in `text` are recognised."""

    def read(self, tokens: Sequence[int], after: Sequence[int]) -> list[Logits]:
        """Append one batch to the KV cache. Returns the next token's scores `after` each of these indices."""

    def rewind(self, length: int) -> int:
        """Keep at most the first `length` tokens, and return how many were kept."""

    def save(self) -> object:
        """The cache, for `restore`. Nothing may be read in between."""

    def restore(self, saved: Any) -> None:
        """None gives an empty cache."""

    def hurry(self, urgent: bool) -> None:
        """While the user waits for nothing else, it may use every core."""

    def cache_bytes(self) -> int: ...


def load_engine(settings: LlmSettings) -> Engine:
    if settings.engine == "mlx-lm":
        from stages.llm.mlx_engine import MlxEngine

        return MlxEngine(settings)
    if settings.engine == "onnxruntime":
        from stages.llm.onnx_engine import OnnxEngine

        return OnnxEngine(settings)
    from stages.llm.llama_engine import LlamaEngine

    return LlamaEngine(settings)
