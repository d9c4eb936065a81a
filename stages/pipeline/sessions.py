"""Each conversation has a slot: a floor in shared memory, and a place in every stage.

A conversation's number names its slot, and is larger than that of any conversation that had it before. So a late
message can never reach the slot's next holder.
"""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

SLOTS = 9  # the local conversation's, and eight for the network

T = TypeVar("T")


class Sessions(Generic[T]):
    """What a stage keeps for each conversation. It is made at the first message, so a new process needs no briefing."""

    def __init__(self, create: Callable[[int], T], release: Callable[[T], None] = lambda _: None) -> None:
        self._create = create
        self._release = release
        self._latest = [-1] * SLOTS
        self._held: dict[int, T] = {}

    def __iter__(self) -> Iterator[T]:
        return iter(list(self._held.values()))

    def items(self) -> list[tuple[int, T]]:
        return [(self._latest[slot], held) for slot, held in self._held.items()]

    def get(self, conversation: int) -> T | None:
        """None once the conversation is over."""
        slot = conversation % SLOTS
        if conversation > self._latest[slot]:
            self.vacate(conversation)
            self._held[slot] = self._create(conversation)
        return self._held.get(slot) if conversation == self._latest[slot] else None

    def renew(self, conversation: int) -> None:
        """Let go of what is kept for it. Its next message starts afresh."""
        slot = conversation % SLOTS
        if conversation == self._latest[slot]:
            self.vacate(conversation)
            self._latest[slot] -= 1  # still later than the slot's last holder

    def vacate(self, conversation: int) -> None:
        slot = conversation % SLOTS
        if conversation < self._latest[slot]:
            return
        self._latest[slot] = conversation
        if slot in self._held:
            self._release(self._held.pop(slot))
