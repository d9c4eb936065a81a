"""Typed messages over one process's rings."""

from collections import deque
from collections.abc import Callable

from stages.messages import Message, decode, encode
from stages.pipeline.wiring import Wires
from stages.support.faults import Broken

MOST_WAITING = 4096

Send = Callable[[str, Message], None]  # to the process with this name


class Mailbox:
    def __init__(self, wires: Wires) -> None:
        self._wires = wires
        self._received: list[tuple[str, Message]] = []
        self._waiting = {reader: deque[bytes]() for reader in wires.outboxes}

    def send(self, reader: str, message: Message) -> None:
        """Never blocks: the rings form cycles through the supervisor, which would deadlock."""
        waiting = self._waiting[reader]
        raw = encode(message)
        if waiting or not self._wires.outboxes[reader].write(raw):
            if len(waiting) == MOST_WAITING:
                raise Broken(f"{reader} has stopped reading")
            waiting.append(raw)

    def offer(self, reader: str, message: Message) -> bool:
        """Send it now or not at all."""
        return self._wires.outboxes[reader].write(encode(message))

    def flush(self) -> bool:
        """Retry what full rings refused. True once nothing is waiting."""
        for reader, waiting in self._waiting.items():
            while waiting and self._wires.outboxes[reader].write(waiting[0]):
                waiting.popleft()
        return not any(self._waiting.values())

    def forget(self, reader: str) -> None:
        self._waiting[reader].clear()

    def receive(self) -> list[tuple[str, Message]]:
        received = self.peek()
        self._received = []
        return received

    def peek(self) -> list[tuple[str, Message]]:
        """Every message that is still to be received, with its writer, upstream writers first.

        The rings are emptied in the opposite order, so a message never arrives before the one
        upstream that led to it.
        """
        received: list[tuple[str, Message]] = []
        for writer, ring in reversed(self._wires.inboxes.items()):
            received[:0] = [(writer, decode(raw)) for raw in iter(ring.read, None)]
        self._received += received
        return self._received
