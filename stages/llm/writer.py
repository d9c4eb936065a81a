"""Write one reply, and hand it to the voice chunk by chunk."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from stages.floor import Floor, Mark, State
from stages.language import Language
from stages.llm.responder import Responder
from stages.llm.rewind import Steps
from stages.mailbox import Send
from stages.messages.speaking import Chunk, End
from stages.messages.writing import Chose, ToolCall, Write, Wrote
from stages.settings import Settings, cores
from stages.tts.chunker import Chunker, Phrase
from stages.wiring import SUPERVISOR

POLL_S = 0.02
FEW_CORES = 4


class Writer:
    def __init__(
        self, request: Write, responder: Responder, settings: Settings, language: Language, floor: Floor, send: Send
    ) -> None:
        self._request = request
        self._times = request.times
        self._responder = responder
        self._settings = settings
        self._language = language
        self._floor = floor
        self._send = send
        self._written: list[str] = []
        exchange = request.exchange
        self._may_claim = settings.tools.enabled and not exchange.calls and language.asks_to_act(exchange.question)
        # A claim shows only in a whole sentence, and must be caught before any of it is heard.
        self._chunker = Chunker(replace(settings.tts, flush_words=0) if self._may_claim else settings.tts, language)

    def write(self) -> Steps[None]:
        request = self._request
        call = yield from self._generate()
        made = request.exchange.calls
        if call and not self._written and not any(map(call.repeats, made)):
            self._send(SUPERVISOR, Chose(request.epoch, call, self._times, conversation=request.conversation))
            return
        if made and not self._written:  # the model had nothing to add
            yield from self._voice(self._chunker.split(made[-1].result or self._language.say("dialogue.done")))
        self._responder.work.cache_bytes = self._responder.engine.cache_bytes()
        self._report()
        self._send("tts", End(request.epoch, conversation=request.conversation))

    def _generate(self) -> Steps[ToolCall | None]:
        pieces = self._responder.reply(self._request.exchange, self._request.may_call)
        while True:
            try:
                piece = next(pieces)
            except StopIteration as stop:
                self._times.first_token = self._times.first_token or time.monotonic()
                yield from self._voice_if_true(self._chunker.flush())
                return stop.value  # type: ignore[no-any-return]
            if piece:
                self._times.first_token = self._times.first_token or time.monotonic()
            if not (yield from self._voice_if_true(self._chunker.feed(piece))):
                return None
            yield 0

    def _voice_if_true(self, phrases: Iterable[Phrase]) -> Steps[bool]:
        for phrase in list(phrases):
            if self._may_claim and self._language.falsely_claims(self._request.exchange.question, phrase.written):
                list(self._chunker.flush())  # nor what followed it
                yield from self._voice(self._chunker.split(self._language.say("dialogue.cannot")))
                return False
            yield from self._voice([phrase])
        return True

    def _voice(self, phrases: list[Phrase]) -> Steps[None]:
        request = self._request
        for phrase in phrases:
            self._times.first_chunk = self._times.first_chunk or time.monotonic()
            self._written.append(phrase.written)
            self._report()
            self._send("tts", Chunk(request.epoch, *phrase, self._times, conversation=request.conversation))
            # On few cores the first chunk gets them all: the user is waiting for nothing else.
            first_on_few_cores = len(self._written) == 1 and cores() < FEW_CORES
            if first_on_few_cores or not self._settings.tts.concurrent:
                yield from self._until_voiced()
            while self._floor.state(request.epoch) is State.DRAFT:
                yield POLL_S

    def _until_voiced(self) -> Steps[None]:
        started = time.monotonic()
        while (self._floor.noted(self._request.epoch, Mark.CHUNKS_VOICED) or 0) < len(self._written):
            yield POLL_S
        self._responder.work.blocked_s += time.monotonic() - started
        self._responder.work.chunks_awaited += 1

    def _report(self) -> None:
        request = self._request
        work = replace(self._responder.work, chunks=len(self._written))
        self._send(SUPERVISOR, Wrote(request.epoch, " ".join(self._written), work, conversation=request.conversation))
