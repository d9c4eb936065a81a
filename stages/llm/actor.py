"""A question in, chunks of the reply out. Between requests it keeps nothing but each conversation's cache."""

from collections import deque
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from stages.actor import BUSY, IDLE, Actor
from stages.floor import State
from stages.language import load_language
from stages.llm.backend import load_backend
from stages.llm.desk import Desk, Request
from stages.llm.rewind import finish
from stages.messages import LOCAL, Message
from stages.messages.health import Problem
from stages.messages.serving import Leave
from stages.seats import Seats


class LlmActor(Actor):
    def load(self) -> None:
        self._problems = deque[str]()
        self._responder = load_backend(self.settings.llm, load_language(), self.wires.bell.ring, self._note_problem)
        self._desks = Seats(self._open_desk, release=Desk.close)

    def _open_desk(self, conversation: int) -> Desk:
        responder = self._responder if conversation == LOCAL else self._responder.for_another_conversation()
        return Desk(responder, self.settings, self.floor(conversation), self.send)

    def handle(self, message: Message) -> None:
        if isinstance(message, Leave):
            self._desks.vacate(message.conversation)
        elif isinstance(message, Request) and (desk := self._desks.get(message.conversation)):
            desk.take(message)

    def is_awaited(self, conversation: int) -> bool:
        return any(desk.is_awaited for held_by, desk in self._desks.items() if held_by == conversation)

    def drop_work(self, conversation: int) -> None:
        """Its cache goes too, since a batch may have been read in part."""
        self._desks.renew(conversation)
        fresh = self._responder.for_another_conversation()
        if conversation == LOCAL:
            self._responder = fresh
        finish(fresh.listen("Hello", may_end=True))  # raises if the model itself is broken

    def _note_problem(self, problem: str) -> None:
        self._problems.append(problem)
        self.wires.bell.ring()

    def step(self) -> float:
        while self._problems:
            self.report(Problem(self._problems.popleft()))
        rest_s = IDLE
        for conversation in self._waiting():
            rest_s = min(rest_s, self.attempt(conversation, partial(self._advance, conversation)))
            if rest_s == BUSY:
                break
        return rest_s

    def _waiting(self) -> list[int]:
        """The conversations that have a request, the most urgent first."""
        ranks = {conversation: desk.rank for conversation, desk in self._desks.items() if desk.request}
        return sorted(ranks, key=ranks.__getitem__)

    def _advance(self, conversation: int) -> float:
        desk = self._desks.get(conversation)
        assert desk
        others = [other for other in self._desks if other is not desk]
        is_alone = not any(other.is_busy for other in others)
        with self._guard(desk, is_alone):
            return desk.step(is_alone)
        return BUSY  # it was overtaken

    def _guard(self, desk: Desk, is_alone: bool) -> AbstractContextManager[None]:
        request = desk.request
        if not request or desk.floor.state(request.epoch) is State.COMMITTED:
            return nullcontext()

        def pause_is_being_transcribed() -> bool:
            return is_alone and not request.epoch and bool(desk.floor.epochs(State.DRAFT))

        return self.abortable(partial(_overtakes, request), gives_way=pause_is_being_transcribed)


def _overtakes(request: Request, newer: Message) -> bool:
    """Reading the history, or the same question, is work that the newer request needs too."""
    if not isinstance(newer, Request):
        return False
    if newer.conversation != request.conversation:
        return bool(newer.epoch) and not request.epoch
    return request.question not in ("", newer.question)
