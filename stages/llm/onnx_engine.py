"""A converted checkpoint on ONNX Runtime, whose integer kernels read a batch on a CPU sooner than llama.cpp does."""

import mmap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from stages.llm.engine import Logits, Vocabulary, vocabulary_of
from stages.support import aborting
from stages.support.onnx_session import open_session, stoppable
from stages.support.settings import LlmSettings, thread_count

GRAPH_FILE, SPECIAL_FILE = "model.onnx", "special.json"


class Special(msgspec.Struct):
    """What a checkpoint says of its tokens, besides its tokenizer."""

    template: str
    bos: int | None
    endings: list[int]


class OnnxEngine:
    def __init__(self, settings: LlmSettings) -> None:
        from tokenizers import Tokenizer

        folder = Path(settings.model)
        self._tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
        special = msgspec.json.decode((folder / SPECIAL_FILE).read_bytes(), type=Special)
        self.vocabulary: Vocabulary = vocabulary_of(self._tokenizer, special.template, special.bos, special.endings)
        self._session = open_session(folder / GRAPH_FILE, thread_count(settings.threads))
        self._binding = self._session.io_binding()
        about = self._session.get_modelmeta().custom_metadata_map
        self._scores = int(about["scores"])  # in a row, which may be padded
        head_width = int(about["head_width"])
        self._bind_cache((2 * int(about["layers"]), 1, int(about["kv_heads"]), settings.context_tokens, head_width))
        self._bind_angles(float(about["rope_theta"]), settings.context_tokens, head_width)
        self._length = 0

    def _bind_cache(self, shape: tuple[int, ...]) -> None:
        """The graph writes into it in place. Its pages take memory only once a token reaches them."""
        memory = mmap.mmap(-1, 4 * int(np.prod(shape)), mmap.MAP_PRIVATE)
        self._cache = np.frombuffer(memory, np.float32).reshape(shape)
        for index, part in enumerate(self._cache):
            place = "cpu", 0, np.float32, part.shape, part.ctypes.data
            self._binding.bind_input(f"past{index}", *place)
            self._binding.bind_output(f"present{index}", *place)

    def _bind_angles(self, theta: float, tokens: int, head_width: int) -> None:
        angles = np.outer(np.arange(tokens), theta ** -(np.arange(0, head_width, 2) / head_width))
        self._binding.bind_cpu_input("cos", np.cos(angles).astype(np.float32))
        self._binding.bind_cpu_input("sin", np.sin(angles).astype(np.float32))

    def tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids)

    def read(self, tokens: Sequence[int], after: Sequence[int]) -> list[Logits]:
        scored = np.array(after or [0])
        logits = np.empty((1, len(scored), self._scores), np.float32)
        self._binding.bind_cpu_input("tokens", np.array([tokens]))
        self._binding.bind_cpu_input("length", np.array([self._length + len(tokens)], np.int32))
        self._binding.bind_cpu_input("scored", scored)
        self._binding.bind_output("logits", "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
        aborting.giving_way(self._run)
        self._length += len(tokens)
        return list(logits[0, : len(after), : len(self.vocabulary.pieces)])

    def _run(self) -> None:
        with stoppable() as options:
            self._session.run_with_iobinding(self._binding, options)

    def rewind(self, length: int) -> int:
        self._length = min(self._length, length)
        return self._length

    def save(self) -> NDArray[np.float32]:
        return self._cache[..., : self._length, :].copy()

    def restore(self, saved: NDArray[np.float32] | None) -> None:
        self._length = 0 if saved is None else saved.shape[-2]
        if saved is not None:
            self._cache[..., : self._length, :] = saved

    def hurry(self, urgent: bool) -> None:
        """Its threads share out the work as they come, so one that has lost its core holds up little."""

    def cache_bytes(self) -> int:
        return self._cache[..., : self._length, :].nbytes
