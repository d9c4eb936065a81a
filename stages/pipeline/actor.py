"""The loop that every stage runs: take messages, do one short step, sleep until rung."""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NoReturn

from stages.messages import Message
from stages.messages.health import Faulted, Raised, Ready
from stages.messages.speaking import Prevoice
from stages.messages.writing import Read
from stages.pipeline.mailbox import Mailbox
from stages.pipeline.wiring import SUPERVISOR, Wires
from stages.support import aborting
from stages.support.faults import Broken, cause_of, trace_of
from stages.support.settings import Settings

HEARTBEAT_S = 0.5
BUSY, IDLE = 0.0, HEARTBEAT_S
MOST_FAULTS, FAULTS_WITHIN_S = 20, 4  # more often than turns come, so it is the stage that is at fault
Guess = Read | Prevoice


class Actor(ABC):
    def __init__(self, name: str, settings: Settings, wires: Wires) -> None:
        self.settings = settings
        self.wires = wires
        self.floor = wires.floor
        self.vitals = wires.vitals[name]
        self._mailbox = Mailbox(wires)
        self.send = self._mailbox.send
        self.offer = self._mailbox.offer
        self._faults_at = deque[float](maxlen=MOST_FAULTS)
        self.load()

    @abstractmethod
    def load(self) -> None:
        """Load the models and warm them."""

    @abstractmethod
    def handle(self, message: Message) -> None: ...

    @abstractmethod
    def step(self) -> float:
        """Do a little work, and return how many seconds the next step can wait."""

    @abstractmethod
    def drop_work(self, conversation: int) -> None:
        """After an exception, forget all that it may have left half done. Raise if no other work could succeed."""

    def is_awaited(self, conversation: int) -> bool:
        """Whether a turn may be waiting for the work in hand."""
        return True

    def is_ready(self) -> bool:
        return True

    def report(self, message: Message) -> None:
        self.send(SUPERVISOR, message)

    def attempt(self, conversation: int, step: Callable[[], float]) -> float:
        """Take one conversation's step. An exception in it costs only that conversation's work."""
        try:
            return step()
        except Exception as error:
            cause = self.note_fault(error)
        self._recover(conversation, cause, self.is_awaited(conversation))
        return BUSY

    def note_fault(self, error: Exception) -> str:
        """Have it logged, and return its cause; or raise, if the process must be replaced."""
        if isinstance(error, Broken):
            raise error
        self.report(Raised(trace_of(error)))
        self._faults_at.append(now := time.monotonic())
        if len(self._faults_at) == MOST_FAULTS and now - self._faults_at[0] < FAULTS_WITHIN_S:
            raise Broken(f"it {cause_of(error)} at every step")
        return cause_of(error)

    def _recover(self, conversation: int, cause: str, is_awaited: bool) -> None:
        """The report goes before whatever dropping the work sends, which could end the turn and start the next.

        A lost guess is not reported: that would fail a turn that can still be answered, and bring the same guess again.
        """
        if is_awaited:
            self.report(Faulted(cause, conversation=conversation))
        self.drop_work(conversation)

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
            self._take(message)
        return self.step() if self._mailbox.flush() else IDLE

    def _take(self, message: Message) -> None:
        try:
            return self.handle(message)
        except Exception as error:
            cause = self.note_fault(error)
        is_awaited = not isinstance(message, Guess) or self.is_awaited(message.conversation)
        self._recover(message.conversation, cause, is_awaited)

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
