"""One conversation's use of the model: its latest request, carried out a step at a time."""

from contextlib import suppress

from stages.llm.backend import POLL_S, Backend, ModelFailed
from stages.llm.rewind import Steps
from stages.llm.writer import Writer, note_q_end
from stages.messages.speaking import Prevoice
from stages.messages.writing import Choose, Chose, Exchange, Read, Write
from stages.pipeline.actor import BUSY
from stages.pipeline.floor import Floor, Mark, State
from stages.pipeline.mailbox import Send
from stages.pipeline.wiring import SUPERVISOR
from stages.support.settings import Settings, has_few_cores
from stages.text.chunker import Chunker, Phrase
from stages.text.language import load_language

Request = Read | Write | Choose
READING_AHEAD = 1e6  # as a rank: after all that somebody waits for


class LlmSession:
    def __init__(self, responder: Backend, settings: Settings, floor: Floor, send: Send) -> None:
        self.request: Request | None = None  # until it is done
        self.floor = floor
        self._responder = responder
        self._settings = settings
        self._send = send

    def take(self, request: Request) -> None:
        self.request = request
        match request:
            case Choose():
                self._steps = self._choose(request)
            case Read():
                self._steps = self._read(request)
            case Write():
                self._steps = self._write(request)

    def close(self) -> None:
        """Unfinished steps refer to this session, and would keep its cache until some later collection."""
        if self.request:
            self._steps.close()

    @property
    def rank(self) -> float:
        """The lowest goes first, so a first chunk goes before anyone's later ones."""
        if not self.request or not self.request.epoch:
            return READING_AHEAD
        return self.floor.noted(self.request.epoch, Mark.CHUNKS_WRITTEN) or 0

    @property
    def is_busy(self) -> bool:
        """Some stage is at work for this conversation."""
        return bool(self.request or self.floor.paused or self.floor.epochs())

    @property
    def is_awaited(self) -> bool:
        return isinstance(self.request, Write | Choose) and self.floor.is_live(self.request.epoch)

    def step(self, is_alone: bool) -> float:
        request = self.request
        assert request
        is_live = self.floor.is_live(request.epoch)
        if isinstance(request, Write | Choose) and not is_live:
            self._abandon(request)
            return BUSY
        if isinstance(request, Read) and not is_alone and has_few_cores():
            request.draft = False  # a guess would take a core from somebody's real reply
        self._responder.hurry(is_alone and is_live and not self.rank)
        rest_s = next(self._steps, None)
        if rest_s is None:
            self.request = None
        return rest_s or BUSY

    def _abandon(self, request: Write | Choose) -> None:
        """If the user has spoken on, what was begun is still worth finishing as a draft."""
        self.request = None
        self._steps.close()
        was_dropped = self.floor.state(request.epoch) is State.DROPPED
        if isinstance(request, Write) and was_dropped and self._settings.turn.draft_ahead and not request.opening:
            draft = Read(request.history, request.question, draft=True, instructions=request.instructions)
            draft.recent_replies = request.recent_replies
            draft.conversation = request.conversation
            self.take(draft)

    def _read(self, request: Read) -> Steps[None]:
        self._responder.use_history(request.history, request.instructions)
        if not request.question:
            yield from self._responder.prepare()
            return
        q_end = yield from self._responder.listen(request.question, may_end=bool(request.epoch and request.draft))
        note_q_end(self.floor, request.epoch, q_end)
        if request.draft:
            with suppress(ModelFailed):  # the real reply will say so
                yield from self._draft(request)

    def _draft(self, request: Read) -> Steps[None]:
        """In a batch after the question's own, so that aborting it leaves the question read."""
        yield BUSY
        yield from self._responder.listen(request.question, may_end=True)
        chunker = Chunker(self._settings.tts, load_language())
        reply = self._responder.reply(Exchange(request.question, ""), request.recent_replies)
        phrases: list[Phrase] = []
        for piece in reply:
            if phrases := list(chunker.feed(piece or "")):
                break
            yield POLL_S if piece is None else BUSY
        self._responder.expect_again(reply)
        for phrase in (phrases or list(chunker.flush()))[:1]:
            self._send("tts", Prevoice(phrase.spoken, conversation=request.conversation))

    def _write(self, request: Write) -> Steps[None]:
        self._responder.use_history(request.history, request.instructions)
        yield from Writer(request, self._responder, self._settings, load_language(), self.floor, self._send).write()

    def _choose(self, request: Choose) -> Steps[None]:
        if self.floor.state(request.epoch) is State.DRAFT:
            q_end = yield from self._responder.listen(request.question, may_end=False)
            note_q_end(self.floor, request.epoch, q_end)
        chose = Chose(request.epoch, None, conversation=request.conversation)
        try:
            chose.call = yield from self._responder.choose(request.question, request.tools, request.must_pick)
        except ModelFailed as failure:
            chose.apology = load_language().say(failure.reply)
        self._send(SUPERVISOR, chose)
