"""A question in, chunks of the reply out. Between requests it keeps nothing but the model's cache."""

from collections import deque
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

from stages.actor import BUSY, IDLE, Actor
from stages.floor import State
from stages.language import load_language
from stages.llm.backend import POLL_S, ModelFailed, load_backend
from stages.llm.rewind import Steps
from stages.llm.writer import Writer, note_q_end
from stages.messages import Message
from stages.messages.health import Problem
from stages.messages.speaking import Prevoice
from stages.messages.writing import Choose, Chose, Exchange, Read, Write
from stages.tts.chunker import Chunker, Phrase


class LlmActor(Actor):
    def load(self) -> None:
        self._problems = deque[str]()
        self._responder = load_backend(self.settings.llm, load_language(), self.wires.bell.ring, self._note_problem)
        self._request: Read | Write | Choose | None = None
        self._steps: Steps[None] | None = None

    def handle(self, message: Message) -> None:
        match message:
            case Choose():
                self._request = message
                self._steps = self._choose(message)
            case Read():
                self._request = message
                self._steps = self._read(message)
            case Write():
                self._request = message
                self._steps = self._write(message)

    def _note_problem(self, problem: str) -> None:
        self._problems.append(problem)
        self.wires.bell.ring()

    def step(self) -> float:
        while self._problems:
            self.report(Problem(self._problems.popleft()))
        request = self._request
        if not request or not self._steps:
            return IDLE
        floor = self.floors[request.conversation]
        if isinstance(request, Write | Choose) and not floor.is_live(request.epoch):
            self._abandon(request)
            return BUSY
        has_spoken = isinstance(request, Write) and request.times.first_chunk
        self._responder.hurry(floor.is_live(request.epoch) and not has_spoken)
        rest_s = None
        with self._guard(request):
            rest_s = next(self._steps, None)
        if rest_s is None:
            self._steps = None
        return rest_s or BUSY

    def _guard(self, request: Read | Write | Choose) -> AbstractContextManager[None]:
        floor = self.floors[request.conversation]
        if floor.state(request.epoch) is State.COMMITTED:
            return nullcontext()

        def pause_is_being_transcribed() -> bool:
            return not request.epoch and bool(floor.epochs(State.DRAFT))

        return self.abortable(partial(_overtakes, request), gives_way=pause_is_being_transcribed)

    def _abandon(self, request: Write | Choose) -> None:
        """If the user has spoken on, what was begun is still worth finishing as a draft."""
        self._steps = None
        was_dropped = self.floors[request.conversation].state(request.epoch) is State.DROPPED
        if isinstance(request, Write) and was_dropped and self.settings.turn.draft_ahead and not request.opening:
            self.handle(Read(request.history, request.question, draft=True, conversation=request.conversation))

    def _read(self, request: Read) -> Steps[None]:
        self._responder.use_history(request.history)
        if not request.question:
            yield from self._responder.prepare()
            return
        q_end = yield from self._responder.listen(request.question, may_end=False)
        note_q_end(self.floors[request.conversation], request.epoch, q_end)
        if request.draft:
            with suppress(ModelFailed):  # the real reply will say so
                yield from self._draft(request)

    def _draft(self, request: Read) -> Steps[None]:
        """In a batch after the question's own, so that aborting it leaves the question read."""
        yield BUSY
        yield from self._responder.listen(request.question, may_end=True)
        chunker = Chunker(self.settings.tts, load_language())
        reply = self._responder.reply(Exchange(request.question, ""))
        phrases: list[Phrase] = []
        for piece in reply:
            if phrases := list(chunker.feed(piece or "")):
                break
            yield POLL_S if piece is None else BUSY
        self._responder.expect_again(reply)
        for phrase in (phrases or list(chunker.flush()))[:1]:
            self.send("tts", Prevoice(phrase.spoken, conversation=request.conversation))

    def _write(self, request: Write) -> Steps[None]:
        self._responder.use_history(request.history)
        floor = self.floors[request.conversation]
        yield from Writer(request, self._responder, self.settings, load_language(), floor, self.send).write()

    def _choose(self, request: Choose) -> Steps[None]:
        floor = self.floors[request.conversation]
        if floor.state(request.epoch) is State.DRAFT:
            q_end = yield from self._responder.listen(request.question, may_end=False)
            note_q_end(floor, request.epoch, q_end)
        chose = Chose(request.epoch, None, conversation=request.conversation)
        try:
            chose.call = yield from self._responder.choose(request.question, request.tools, request.must_pick)
        except ModelFailed as failure:
            chose.apology = load_language().say(failure.reply)
        self.report(chose)


def _overtakes(request: Read | Write | Choose, newer: Message) -> bool:
    """Reading the history, or the same question, is work that the newer request needs too."""
    return isinstance(newer, Read | Write | Choose) and request.question not in ("", newer.question)
