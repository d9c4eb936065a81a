"""llama.cpp, through its C interface."""

import ctypes
import os
import weakref
from collections.abc import Sequence

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from stages.llm.engine import BATCH_TOKENS, Logits, Vocabulary
from stages.support import aborting
from stages.support.errors import BadInput, FastVoiceError
from stages.support.settings import LlmSettings, thread_count

_BYTES = ctypes.POINTER(ctypes.c_uint8)
_NO_CALLBACK = llama.ggml_abort_callback()


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _stay_quiet(level: int, text: bytes, user_data: object) -> None:
    pass


class LlamaEngine:
    def __init__(self, settings: LlmSettings) -> None:
        llama.llama_log_set(_stay_quiet, ctypes.c_void_p())
        llama.llama_backend_init()
        model = llama.llama_model_load_from_file(os.fsencode(settings.model), llama.llama_model_default_params())
        if not model:
            raise BadInput(f"llama.cpp cannot load {settings.model}; check that it is a whole GGUF file")
        options = llama.llama_context_default_params()
        options.n_ctx = settings.context_tokens
        options.n_batch = options.n_ubatch = BATCH_TOKENS
        if settings.kv_q8:
            options.type_k = options.type_v = llama.GGML_TYPE_Q8_0
            options.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_ENABLED  # required by quantised values
        elif not llama.llama_supports_gpu_offload():  # on a CPU it is slower once there is history
            options.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        context = llama.llama_init_from_model(model, options)
        if not context:
            raise FastVoiceError("llama.cpp cannot make a cache; lower llm.context_tokens or set llm.kv_q8=false")
        weakref.finalize(self, llama.llama_model_free, model)
        weakref.finalize(self, llama.llama_free, context)
        self._context, self._memory = context, llama.llama_get_memory(context)
        self._threads = settings.threads
        self.hurry(False)
        self._vocab = llama.llama_model_get_vocab(model)
        self.vocabulary = self._describe(llama.llama_model_chat_template(model, None))

    def _describe(self, template: bytes | None) -> Vocabulary:
        vocab, buffer, spell = self._vocab, ctypes.create_string_buffer(1024), llama.llama_token_to_piece
        tokens = range(llama.llama_vocab_n_tokens(vocab))
        pieces = [ctypes.string_at(buffer, max(0, spell(vocab, n, buffer, len(buffer), 0, True))) for n in tokens]
        marked = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED
        control = frozenset(n for n in tokens if llama.llama_vocab_get_attr(vocab, n) & marked and pieces[n].strip())
        endings = frozenset(n for n in control if llama.llama_vocab_is_eog(vocab, n))
        ends = llama.llama_vocab_bos(vocab), llama.llama_vocab_eos(vocab)
        bos, eos = (pieces[token].decode(errors="ignore") if token >= 0 else "" for token in ends)
        return Vocabulary(pieces, control, endings, (template or b"").decode(), bos, eos)

    def tokenize(self, text: str) -> list[int]:
        raw = text.encode(errors="replace")
        tokens = (llama.llama_token * (len(raw) + 8))()
        return list(tokens[: llama.llama_tokenize(self._vocab, raw, len(raw), tokens, len(tokens), False, True)])

    def read(self, tokens: Sequence[int], after: Sequence[int]) -> list[Logits]:
        array = (llama.llama_token * len(tokens))(*tokens)
        wanted = (ctypes.c_int8 * len(tokens))(*(index in after for index in range(len(tokens))))
        batch = llama.llama_batch_get_one(array, len(tokens))
        batch.logits = wanted
        self._decode(batch)
        rows = (llama.llama_get_logits_ith(self._context, index) for index in after)
        return [np.ctypeslib.as_array(row, (len(self.vocabulary.pieces),)).copy() for row in rows]

    def _decode(self, batch: llama.llama_batch) -> None:
        """An aborted batch leaves nothing in the cache."""
        with aborting.watched() as signals:
            # It is called after every operation, which is too dear for work that nothing can overtake.
            consult = llama.ggml_abort_callback(lambda _: signals.must_stop())
            llama.llama_set_abort_callback(self._context, consult if aborting.may_be_aborted() else _NO_CALLBACK, None)
            if status := llama.llama_decode(self._context, batch):
                raise RuntimeError(f"llama_decode returned {status}")

    def hurry(self, urgent: bool) -> None:
        """Its threads spin while they wait for each other, so one that shares a core with a model stalls them all."""
        threads = thread_count(self._threads, spare=0 if urgent else 1)
        llama.llama_set_n_threads(self._context, threads, threads)

    def rewind(self, length: int) -> int:
        if llama.llama_memory_seq_rm(self._memory, 0, length, -1):
            return length
        llama.llama_memory_clear(self._memory, True)  # recurrent layers cannot step back
        return 0

    def save(self) -> NDArray[np.uint8]:
        saved = np.empty(self.cache_bytes(), np.uint8)
        llama.llama_state_seq_get_data(self._context, saved.ctypes.data_as(_BYTES), len(saved), 0)
        return saved

    def restore(self, saved: NDArray[np.uint8] | None) -> None:
        self.rewind(0)
        if saved is None:
            return
        if not llama.llama_state_seq_set_data(self._context, saved.ctypes.data_as(_BYTES), len(saved), 0):
            raise RuntimeError("llama.cpp could not take back a saved cache")

    def cache_bytes(self) -> int:
        return int(llama.llama_state_seq_get_size(self._context, 0))
