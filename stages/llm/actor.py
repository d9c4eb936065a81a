"""A question in, chunks of the reply out. Between requests it keeps nothing but the model's cache."""

from stages.actor import BUSY, IDLE, Actor
from stages.floor import Mark, State
from stages.language import load_language
from stages.llm.engine import load_engine
from stages.llm.responder import Responder
from stages.llm.rewind import Steps
from stages.llm.writer import Writer
from stages.messages import Message
from stages.messages.writing import Read, Toolbox, Write


class LlmActor(Actor):
    def load(self) -> None:
        self._responder = Responder(load_engine(self.settings.llm), self.settings.llm, load_language())
        self._request: Read | Write | None = None
        self._steps: Steps[None] | None = None

    def handle(self, message: Message) -> None:
        match message:
            case Toolbox():
                self._responder.use_tools(message.tools)
            case Read():
                self._request = message
                self._steps = self._read(message)
            case Write():
                self._request = message
                self._steps = self._write(message)

    def step(self) -> float:
        request = self._request
        if isinstance(request, Write) and not self.floors[request.conversation].is_live(request.epoch):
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
        floor = self.floors[request.conversation]
        self._responder.use_history(request.history)
        if floor.state(request.epoch) is State.DRAFT:
            q_end = yield from self._responder.listen(request.exchange.question, may_end=True)
            floor.note(request.epoch, Mark.Q_END, q_end)
            yield BUSY
        yield from Writer(request, self._responder, self.settings, load_language(), floor, self.send).write()
