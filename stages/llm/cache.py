"""Each conversation has its own KV cache. The engine holds one at a time, and the others wait in memory."""

import weakref
from collections.abc import Sequence
from typing import Self

from stages.llm.engine import Engine, Logits


class Cache:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._saved: object = None
        self._holder = weakref.WeakSet([self])  # shared; a conversation that has ended drops out

    def another(self) -> Self:
        """An empty one, in the same engine."""
        other = type(self)(self._engine)
        other._holder = self._holder
        return other

    def read(self, tokens: Sequence[int], after: Sequence[int]) -> list[Logits]:
        self._claim()
        return self._engine.read(tokens, after)

    def rewind(self, length: int) -> int:
        self._claim()
        return self._engine.rewind(length)

    def _claim(self) -> None:
        if self in self._holder:
            return
        for holder in self._holder:
            holder._saved = self._engine.save()
        self._holder.clear()  # first, so that a failed restore leaves nobody with another's tokens
        self._engine.restore(self._saved)
        self._saved = None
        self._holder.add(self)
