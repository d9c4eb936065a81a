"""A lock-free queue of byte strings between one writer and one reader.

Two counters only ever grow: `head` counts bytes written, `tail` bytes consumed. A message exists
once `head` has moved past it, so a side killed mid-message leaves the ring whole.
"""

from atomicshm import ACQUIRE, RELAXED, RELEASE, SEQ_CST

from ringbuf.doorbell import Doorbell
from ringbuf.pool import CACHE_LINE, Pool, Region

_LENGTH_BYTES = 4
_HEADER_BYTES = 3 * CACHE_LINE  # a line for each word, so the two sides never share one


class Ring:
    def __init__(
        self, pool: Pool, region: Region, reader: Doorbell | None = None, writer: Doorbell | None = None
    ) -> None:
        """`reader` is rung for each message; `writer` when space frees up after a refusal."""
        self._head, self._tail, self._writer_waits = (
            pool.atomics.cell_u64(region.offset + line * CACHE_LINE) for line in range(3)
        )
        self._memory, self._start = pool.memory, region.offset + _HEADER_BYTES
        self._capacity = region.size - _HEADER_BYTES
        self._end = self._start + self._capacity
        self._reader, self._writer = reader, writer

    @staticmethod
    def allocate(pool: Pool, capacity: int) -> Region:
        return pool.allocate(_HEADER_BYTES + capacity)

    def write(self, message: bytes) -> bool:
        """Publish a message, or return False if the ring is full. Never blocks or overwrites."""
        size = _LENGTH_BYTES + len(message)
        if size > self._capacity:
            raise ValueError(f"a message of {len(message)} bytes cannot fit a ring of {self._capacity}")
        head = self._head.load(RELAXED)
        # Acquire: our stores must not overtake the reader's copy of the bytes it gave back.
        if head + size - self._tail.load(ACQUIRE) > self._capacity:
            # Sequential consistency: either we see the reader's new tail, or it sees our flag.
            self._writer_waits.store(1, SEQ_CST)
            if head + size - self._tail.load(SEQ_CST) > self._capacity:
                return False
        self._put(head, len(message).to_bytes(_LENGTH_BYTES, "little") + message)
        self._head.store(head + size, RELEASE)  # the bytes must be visible before the new head
        if self._reader:
            self._reader.ring()
        return True

    def read(self) -> bytes | None:
        tail = self._tail.load(RELAXED)
        if self._head.load(ACQUIRE) == tail:  # the copy below must not start before this load
            return None
        length = int.from_bytes(self._get(tail, _LENGTH_BYTES), "little")
        message = self._get(tail + _LENGTH_BYTES, length)
        self._consume(tail + _LENGTH_BYTES + length)
        return message

    def skip(self) -> None:
        """Discard everything written so far. Only the reader may, or its owner while it is dead."""
        self._consume(self._head.load(ACQUIRE))

    def _consume(self, tail: int) -> None:
        self._tail.store(tail, SEQ_CST)
        if self._writer_waits.load(SEQ_CST) and self._writer_waits.exchange(0) and self._writer:
            self._writer.ring()

    def _put(self, position: int, data: bytes) -> None:
        start = self._start + position % self._capacity
        if (room := self._end - start) < len(data):
            self._memory[self._start : self._start + len(data) - room] = data[room:]
            data = data[:room]
        self._memory[start : start + len(data)] = data

    def _get(self, position: int, length: int) -> bytes:
        start = self._start + position % self._capacity
        if (wrapped := start + length - self._end) > 0:
            return self._memory[start : self._end] + self._memory[self._start : self._start + wrapped]
        return self._memory[start : start + length]
