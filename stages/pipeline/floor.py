"""Who has the floor in one conversation: a few atomic words that every process reads between steps.

Each reply has a number, its epoch. It starts as a draft, and leaves that state by one
compare-and-swap, so when two processes want to move it at once, exactly one wins.
"""

import time
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Self

from ringbuf import CACHE_LINE, Doorbell, Pool, Region

SLOTS = 16
_STATE_BITS = 3
_SCALE = 1_000_000  # marks are stored in millionths

Clock = Callable[[], float]


class State(IntEnum):
    DROPPED = 0  # never heard, remembered or acted on
    DRAFT = 1
    COMMITTED = 2
    CLOSED = 3  # played to its end, or cut short


class Mark(IntEnum):
    """What the stages note about an epoch."""

    DUE = 1  # when the required silence had passed
    COMMITTED = 2
    Q_END = 3
    CHUNKS_VOICED = 4
    SOUND_PENDING = 5  # 1 from when a reply is begun until its first sound is ready
    WORDS = 6  # how many the question has
    CHUNKS_WRITTEN = 7
    SPEED = 8  # as in `Output`
    WHOLE_COMMAND = 9  # 1 if the question is one, with all its values
    CLOSING = 10  # as in `Recognition`


_LIVE = (State.DRAFT, State.COMMITTED)
_STATES = tuple(State)


class Floor:
    BYTES = (SLOTS + 1) * CACHE_LINE

    def __init__(
        self, pool: Pool, region: Region, watchers: Sequence[Doorbell] = (), clock: Clock = time.monotonic
    ) -> None:
        self.clock = clock
        self._words = pool.atomics
        self._watchers = watchers
        self._first_slot = region.offset + CACHE_LINE
        self._counter = pool.atomics.cell_u64(region.offset)
        self._paused_until = pool.atomics.cell_u64(region.offset + 8)

    @classmethod
    def private(cls, clock: Clock = time.monotonic) -> Self:
        """A floor that no other process shares."""
        return cls(Pool.private(cls.BYTES), Region(0, cls.BYTES), clock=clock)

    def open(self) -> int:
        """Start a draft, in a slot that no live reply is using."""
        for attempt in range(2 * SLOTS):
            epoch = self._counter.fetch_add(1) + 1
            _, state = self._load(epoch)
            if attempt >= SLOTS or state not in _LIVE:
                break
        for mark in Mark:
            self._words.store_u64(self._offset(epoch, mark), 0)
        self._words.store_u64(self._offset(epoch), epoch << _STATE_BITS | State.DRAFT)
        return epoch

    def commit(self, epoch: int, due: float) -> bool:
        self._store(epoch, Mark.DUE, due)
        self._store(epoch, Mark.COMMITTED, self.clock())
        return self._move(epoch, State.DRAFT, State.COMMITTED)

    def drop(self, epoch: int) -> bool:
        return self._move(epoch, State.DRAFT, State.DROPPED)

    def close(self, epoch: int) -> None:
        """End the reply, whether it is a draft or committed."""
        if not self.drop(epoch):
            self._move(epoch, State.COMMITTED, State.CLOSED)

    def state(self, epoch: int) -> State:
        holder, state = self._load(epoch)
        return state if holder == epoch else State.DROPPED

    def is_live(self, epoch: int) -> bool:
        return self.state(epoch) in _LIVE

    def epochs(self, *states: State) -> list[int]:
        """Those in one of `states`; by default, the live ones."""
        return [epoch for epoch, state in map(self._load, range(SLOTS)) if state in (states or _LIVE)]

    def note(self, epoch: int, mark: Mark, value: float) -> None:
        if self.is_live(epoch):  # or its slot may be another epoch's by now
            self._store(epoch, mark, value)
            self._announce()

    def note_transcript(self, epoch: int, text: str, closing: float | None) -> None:
        """What the turn rule wants of it. The count goes last, since the rule may be waiting for only that."""
        if closing is not None:
            self.note(epoch, Mark.CLOSING, closing)
        self.note(epoch, Mark.WORDS, len(text.split()))

    def noted(self, epoch: int, mark: Mark) -> float | None:
        word = self._words.load_u64(self._offset(epoch, mark))
        return (word - 1) / _SCALE if word else None

    def pause(self, for_s: float) -> None:
        """Hold playback while the user speaks. It lapses, so a dead VAD cannot silence a reply."""
        self._paused_until.store(int((self.clock() + for_s) * _SCALE))

    def resume(self) -> None:
        self._paused_until.store(0)

    @property
    def paused(self) -> bool:
        return self.clock() * _SCALE < self._paused_until.load()

    def _offset(self, epoch: int, word: int = 0) -> int:
        return self._first_slot + epoch % SLOTS * CACHE_LINE + 8 * word

    def _load(self, slot: int) -> tuple[int, State]:
        holder, state = divmod(self._words.load_u64(self._offset(slot)), 1 << _STATE_BITS)
        return holder, _STATES[state]

    def _store(self, epoch: int, mark: Mark, value: float) -> None:
        self._words.store_u64(self._offset(epoch, mark), round(value * _SCALE) + 1)

    def _move(self, epoch: int, old: State, new: State) -> bool:
        expected = epoch << _STATE_BITS | old
        moved = self._words.cas_u64(self._offset(epoch), expected, epoch << _STATE_BITS | new) == expected
        if moved:
            self._announce()
        return moved

    def _announce(self) -> None:
        for bell in self._watchers:
            bell.ring()
