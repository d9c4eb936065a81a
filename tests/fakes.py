import re

import numpy as np

from stages.llm.engine import Vocabulary

CONTROLS = ["<|end|>", "<|start|>", "<tool_call>", "</tool_call>", "<think>", "</think>"]
PLAIN_TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}<|start|>assistant\n\n"
)


class ByteEngine:
    """One token per byte. Its scores depend on everything in its cache, and it can follow a script."""

    def __init__(self, template=PLAIN_TEMPLATE, trims=True, script="", merged=(), reply_after="<|start|>assistant\n"):
        """Each of `merged` is one ordinary token."""
        self._whole = [*CONTROLS, *merged]
        pieces = [bytes([byte]) for byte in range(256)] + [text.encode() for text in self._whole]
        controls = frozenset(range(256, 256 + len(CONTROLS)))
        self.vocabulary = Vocabulary(pieces, controls, frozenset([256]), template, "", "")
        self.cache, self.tokens_read, self.script = [], 0, script
        self.batches = 0
        self._trims, self._reply_after = trims, reply_after

    def tokenize(self, text):
        parts = re.split(f"({'|'.join(map(re.escape, self._whole))})", text)
        return [n for p in parts for n in ([256 + self._whole.index(p)] if p in self._whole else p.encode())]

    def text(self, tokens):
        return b"".join(self.vocabulary.pieces[token] for token in tokens).decode(errors="ignore")

    def scores(self, tokens):
        scores = np.random.default_rng([len(tokens), *tokens]).random(len(self.vocabulary.pieces), np.float32)
        written = self.text(tokens).rpartition(self._reply_after)[2]
        if self.script.startswith(written):
            scores[[*self.tokenize(self.script[len(written) :]), 256][0]] = 9
        return scores

    def read(self, tokens, after):
        self.tokens_read += len(tokens)
        self.batches += 1
        start, self.cache = len(self.cache), self.cache + list(tokens)
        return [self.scores(self.cache[: start + index + 1]) for index in after]

    def save(self):
        return self.cache

    def restore(self, saved):
        self.cache = saved or []

    def hurry(self, urgent):
        pass

    def cache_bytes(self):
        return len(self.cache)

    def rewind(self, length):
        del self.cache[length if self._trims else 0 :]
        return len(self.cache)
