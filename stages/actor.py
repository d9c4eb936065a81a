"""The loop that every stage runs: take messages, do one short step, sleep until rung."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NoReturn

from stages import aborting
from stages.mailbox import Mailbox
from stages.messages import Message
from stages.messages.health import Ready
from stages.settings import Settings
from stages.wiring import SUPERVISOR, Wires

HEARTBEAT_S = 0.5
BUSY, IDLE = 0.0, HEARTBEAT_S


class Actor(ABC):
    def __init__(self, name: str, settings: Settings, wires: Wires) -> None:
        self.settings = settings
        self.wires = wires
        self.floor = wires.floor
        self.vitals = wires.vitals[name]
        self._mailbox = Mailbox(wires)
        self.send = self._mailbox.send
        self.offer = self._mailbox.offer
        self.load()

    @abstractmethod
    def load(self) -> None:
        """Load the models and warm them."""

    @abstractmethod
    def handle(self, message: Message) -> None: ...

    @abstractmethod
    def step(self) -> float:
        """Do a little work, and return how many seconds the next step can wait."""

    def is_ready(self) -> bool:
        return True

    def report(self, message: Message) -> None:
        self.send(SUPERVISOR, message)

    def abortable(
        self, overtakes: Callable[[Message], bool], gives_way: aborting.Check = aborting.never
    ) -> AbstractContextManager[None]:
        """Leave the block, even from inside a model, when a message arrives that `overtakes` its work.

        While `gives_way`, and until any message arrives, the model leaves its core to others.
        """
        if not self.settings.turn.abort:
            return nullcontext()
        peek = self._mailbox.peek
        return aborting.abortable(
            lambda: any(overtakes(message) for _, message in peek()), lambda: gives_way() and not peek()
        )

    def cycle(self) -> float:
        self.vitals.beats.fetch_add(1)
        for _, message in self._mailbox.receive():
            self.handle(message)
        return self.step() if self._mailbox.flush() else IDLE

    def run(self) -> NoReturn:
        starting = True
        while True:
            rest_s = self.cycle()
            if rest_s == BUSY:
                continue
            if starting and self.is_ready():  # the supervisor's first commands are part of starting
                starting = False
                self.report(Ready())
            self.wires.bell.wait(min(rest_s, HEARTBEAT_S))
