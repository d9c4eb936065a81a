"""One reply, from the question to its last chunk: speech, tool calls, or both."""

import time
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from stages.floor import Floor, Mark, State
from stages.llm import intent
from stages.llm.chunker import Chunker, Phrase
from stages.llm.claims import CANNOT, asks_to_act, falsely_claims
from stages.llm.responder import Responder
from stages.llm.rewind import Steps
from stages.messages import AnyMessage, Chunk, End, Exchange, Timeline, ToolCall, ToolRequest, ToolSpec
from stages.settings import Settings, cores
from stages.wiring import SUPERVISOR

POLL_S = 0.02
FEW_CORES = 4


class Answer:
    def __init__(
        self,
        epoch: int,
        question: str,
        times: Timeline,
        settings: Settings,
        floor: Floor,
        send: Callable[[str, AnyMessage], None],
    ) -> None:
        self.epoch = self.first_epoch = epoch
        self.exchange, self.times = Exchange(question, ""), times
        self.merged = self.forgotten = False
        self.unconfirmed: ToolCall | None = None
        self.tool_result: ToolCall | None = None
        self.written: list[str] = []
        self.ended = False
        self.waits_s: list[float] = []  # for the voice
        self._settings, self._floor, self._send = settings, floor, send
        self._may_claim = settings.tools.enabled and asks_to_act(question)
        # A claim shows only in a whole sentence, and must be caught before any of it is heard.
        self._chunker = Chunker(replace(settings.tts, flush_words=0) if self._may_claim else settings.tts)

    def end(self) -> None:
        if not self.ended:
            self.ended = True
            self._send("tts", End(self.epoch))

    def until_committed(self) -> Steps[None]:
        while self._floor.state(self.epoch) is State.DRAFT:
            yield POLL_S

    def say(self, text: str) -> Steps[None]:
        self.times.first_token = self.times.first_token or time.monotonic()
        yield from self._voice([*self._chunker.feed(text), *self._chunker.flush()])

    def directly(
        self, call: ToolCall, responder: Responder, tools: dict[str, ToolSpec], confirmed: bool
    ) -> Steps[None]:
        self.times.first_token = time.monotonic()
        done = yield from self._call(call, tools[call.name], confirmed)
        if done and done.result.lstrip().startswith(("{", "[")):  # data, for the model to put in words
            yield from self.by_model(responder, tools)
        elif done:
            yield from self.say(done.result or "Done.")

    def by_model(self, responder: Responder, tools: dict[str, ToolSpec]) -> Steps[None]:
        calls = self.exchange.calls
        while True:
            spoken_before = len(self.written)
            call = yield from self._generate(responder, may_call=len(calls) < self._settings.tools.max_calls)
            if not call or any((call.name, call.arguments) == (made.name, made.arguments) for made in calls):
                break
            if not (yield from self._call(call, tools[call.name], confirmed=False)):
                return
        if calls and len(self.written) == spoken_before:  # the model had nothing to add
            yield from self.say(calls[-1].result or "Done.")

    def _generate(self, responder: Responder, may_call: bool) -> Steps[ToolCall | None]:
        pieces = responder.reply(self.exchange, may_call)
        while True:
            try:
                piece = next(pieces)
            except StopIteration as stop:
                self.times.first_token = self.times.first_token or time.monotonic()
                yield from self._voice_if_true(self._chunker.flush())
                return stop.value  # type: ignore[no-any-return]
            if piece:
                self.times.first_token = self.times.first_token or time.monotonic()
            if not (yield from self._voice_if_true(self._chunker.feed(piece))):
                return None
            yield 0

    def _voice_if_true(self, phrases: Iterable[Phrase]) -> Steps[bool]:
        for phrase in list(phrases):
            if self._may_claim and not self.exchange.calls and falsely_claims(self.exchange.question, phrase.written):
                list(self._chunker.flush())  # nor what followed it
                yield from self.say(CANNOT)
                return False
            yield from self._voice([phrase])
        return True

    def _voice(self, phrases: list[Phrase]) -> Steps[None]:
        for phrase in phrases:
            self.times.first_chunk = self.times.first_chunk or time.monotonic()
            self._send("tts", Chunk(self.epoch, phrase.written, phrase.spoken, self.times))
            self.written.append(phrase.written)
            # On few cores the first chunk gets them all: the user is waiting for nothing else.
            if not self._settings.tts.concurrent or (len(self.written) == 1 and cores() < FEW_CORES):
                started = time.monotonic()
                while (self._floor.noted(self.epoch, Mark.CHUNKS_VOICED) or 0) < len(self.written):
                    yield POLL_S
                self.waits_s.append(time.monotonic() - started)
            yield from self.until_committed()

    def _call(self, call: ToolCall, tool: ToolSpec, confirmed: bool) -> Steps[ToolCall | None]:
        """Returns the call with its result; or says why there is none, and returns None."""
        if tool.confirm and not confirmed:
            self.unconfirmed = call
            yield from self.say(intent.confirmation(call))
            return None
        yield from self.until_committed()
        quiet_at = self.times.speech_end + self._settings.tools.act_after_ms / 1000
        spoken = bool(self.times.pause)
        while self._floor.paused or (tool.changes and spoken and time.monotonic() < quiet_at):
            yield POLL_S
        self.tool_result = None
        self._send(SUPERVISOR, ToolRequest(self.epoch, self.first_epoch, call))
        while (done := self.tool_result) is None:  # the supervisor keeps the time limit
            yield POLL_S
        self.exchange.calls.append(done)
        if not self.written:
            self.times.tools_done = time.monotonic()
        if not done.ok:
            yield from self.say(f"Sorry, {call.name.replace('_', ' ')} failed. {done.result[:200]}")
            return None
        return done
