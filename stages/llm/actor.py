"""A question in, chunks of the reply out. Between requests it keeps nothing but the model's cache."""

from stages.actor import BUSY, IDLE, Actor
from stages.floor import Mark, State
from stages.language import load_language
from stages.llm.engine import load_engine
from stages.llm.responder import Responder
from stages.llm.rewind import Steps
from stages.llm.writer import Writer
from stages.messages import Message
from stages.messages.writing import Choose, Chose, Read, Write


class LlmActor(Actor):
    def load(self) -> None:
        self._responder = Responder(load_engine(self.settings.llm), self.settings.llm, load_language())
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

    def step(self) -> float:
        request = self._request
        if isinstance(request, Write | Choose) and not self.floors[request.conversation].is_live(request.epoch):
            self._steps = None
        if not self._steps:
            return IDLE
        rest_s = next(self._steps, None)
        if rest_s is None:
            self._steps = None
        return rest_s or BUSY

    def _read(self, request: Read) -> Steps[None]:
        self._responder.use_history(request.history)
        if not request.question:
            yield from self._responder.prepare()
            return
        q_end = yield from self._responder.listen(request.question, may_end=bool(request.epoch))
        self.floors[request.conversation].note(request.epoch, Mark.Q_END, q_end)

    def _write(self, request: Write) -> Steps[None]:
        self._responder.use_history(request.history)
        yield from self._judge_ending(request, request.exchange.question)
        floor = self.floors[request.conversation]
        yield from Writer(request, self._responder, self.settings, load_language(), floor, self.send).write()

    def _choose(self, request: Choose) -> Steps[None]:
        yield from self._judge_ending(request, request.question)
        call = yield from self._responder.choose(request.question, request.tools, request.must_pick)
        self.report(Chose(request.epoch, call, conversation=request.conversation))

    def _judge_ending(self, request: Write | Choose, question: str) -> Steps[None]:
        floor = self.floors[request.conversation]
        if floor.state(request.epoch) is State.DRAFT:
            q_end = yield from self._responder.listen(question, may_end=True)
            floor.note(request.epoch, Mark.Q_END, q_end)
            yield BUSY
