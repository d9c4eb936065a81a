"""Typed messages over one process's rings."""

from collections import deque
from collections.abc import Iterator

from stages.messages import AnyMessage, decode, encode
from stages.wiring import Wires

MOST_WAITING = 4096


class Mailbox:
    def __init__(self, wires: Wires) -> None:
        self._wires = wires
        self._waiting = {reader: deque[bytes]() for reader in wires.outboxes}

    def send(self, reader: str, message: AnyMessage) -> None:
        """Never blocks: llm → tts → audio_out → llm is a cycle, and would deadlock."""
        waiting, raw = self._waiting[reader], encode(message)
        if waiting or not self._wires.outboxes[reader].write(raw):
            if len(waiting) == MOST_WAITING:
                raise RuntimeError(f"{reader} has stopped reading")
            waiting.append(raw)

    def flush(self) -> bool:
        """Retry what full rings refused. True once nothing is waiting."""
        for reader, waiting in self._waiting.items():
            while waiting and self._wires.outboxes[reader].write(waiting[0]):
                waiting.popleft()
        return not any(self._waiting.values())

    def forget(self, reader: str) -> None:
        self._waiting[reader].clear()

    def receive(self) -> Iterator[tuple[str, AnyMessage]]:
        for writer, ring in self._wires.inboxes.items():
            while (raw := ring.read()) is not None:
                yield writer, decode(raw)
