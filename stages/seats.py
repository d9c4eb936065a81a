"""Each conversation has a seat: a floor in shared memory, and a place in every stage.

A conversation's number names its seat, and is larger than that of any conversation that sat there before. So a late
message can never reach the seat's next holder.
"""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

SEATS = 9  # the local conversation's, and eight for the network

T = TypeVar("T")


class Seats(Generic[T]):
    """What a stage keeps for each conversation. It is made at the first message, so a new process needs no briefing."""

    def __init__(self, create: Callable[[int], T], release: Callable[[T], None] = lambda _: None) -> None:
        self._create = create
        self._release = release
        self._latest = [-1] * SEATS
        self._held: dict[int, T] = {}

    def __iter__(self) -> Iterator[T]:
        return iter(list(self._held.values()))

    def items(self) -> list[tuple[int, T]]:
        return [(self._latest[seat], held) for seat, held in self._held.items()]

    def get(self, conversation: int) -> T | None:
        """None once the conversation is over."""
        seat = conversation % SEATS
        if conversation > self._latest[seat]:
            self.vacate(conversation)
            self._held[seat] = self._create(conversation)
        return self._held.get(seat) if conversation == self._latest[seat] else None

    def renew(self, conversation: int) -> None:
        """Let go of what is kept for it. Its next message starts afresh."""
        seat = conversation % SEATS
        if conversation == self._latest[seat]:
            self.vacate(conversation)
            self._latest[seat] -= 1  # still later than the seat's last holder

    def vacate(self, conversation: int) -> None:
        seat = conversation % SEATS
        if conversation < self._latest[seat]:
            return
        self._latest[seat] = conversation
        if seat in self._held:
            self._release(self._held.pop(seat))
