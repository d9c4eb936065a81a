"""A question in, chunks of the reply out. Between requests it keeps nothing but each conversation's cache."""

from collections import deque
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from stages.llm.backend import load_backend
from stages.llm.rewind import finish
from stages.llm.session import LlmSession, Request
from stages.messages import LOCAL, Message
from stages.messages.health import Problem
from stages.messages.serving import Leave
from stages.pipeline.actor import BUSY, IDLE, Actor
from stages.pipeline.floor import State
from stages.pipeline.sessions import Sessions
from stages.text.language import load_language


class LlmActor(Actor):
    def load(self) -> None:
        self._problems = deque[str]()
        self._responder = load_backend(self.settings.llm, load_language(), self.wires.bell.ring, self._note_problem)
        load_language().grammar.warm_up()
        load_language().replies.warm_up()
        self._sessions = Sessions(self._open_session, release=LlmSession.close)

    def _open_session(self, conversation: int) -> LlmSession:
        responder = self._responder if conversation == LOCAL else self._responder.for_another_conversation()
        return LlmSession(responder, self.settings, self.floor(conversation), self.send)

    def handle(self, message: Message) -> None:
        if isinstance(message, Leave):
            self._sessions.vacate(message.conversation)
        elif isinstance(message, Request) and (session := self._sessions.get(message.conversation)):
            session.take(message)

    def is_awaited(self, conversation: int) -> bool:
        return any(session.is_awaited for held_by, session in self._sessions.items() if held_by == conversation)

    def drop_work(self, conversation: int) -> None:
        """Its cache goes too, since a batch may have been read in part."""
        self._sessions.renew(conversation)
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
        ranks = {conversation: session.rank for conversation, session in self._sessions.items() if session.request}
        return sorted(ranks, key=ranks.__getitem__)

    def _advance(self, conversation: int) -> float:
        session = self._sessions.get(conversation)
        assert session
        others = [other for other in self._sessions if other is not session]
        is_alone = not any(other.is_busy for other in others)
        with self._guard(session, is_alone):
            return session.step(is_alone)
        return BUSY  # it was overtaken

    def _guard(self, session: LlmSession, is_alone: bool) -> AbstractContextManager[None]:
        request = session.request
        if not request or session.floor.state(request.epoch) is State.COMMITTED:
            return nullcontext()

        def pause_is_being_transcribed() -> bool:
            return is_alone and not request.epoch and bool(session.floor.epochs(State.DRAFT))

        return self.abortable(partial(_overtakes, request), gives_way=pause_is_being_transcribed)


def _overtakes(request: Request, newer: Message) -> bool:
    """Reading the history, or the same question, is work that the newer request needs too."""
    if not isinstance(newer, Request):
        return False
    if newer.conversation != request.conversation:
        return bool(newer.epoch) and not request.epoch
    return request.question not in ("", newer.question)
