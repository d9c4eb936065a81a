"""A conversation with one model: read the question as it grows, then write the reply."""

import codecs
import time
from collections.abc import Generator

import numpy as np

from stages.errors import BadInput
from stages.llm.engine import Engine, Logits
from stages.llm.prompt import Prompt
from stages.llm.rewind import Reader, SentenceEnd, Steps, T, common_length, finish, left_open
from stages.messages import Exchange, ToolCall, ToolSpec, Work
from stages.settings import LlmSettings

SPARE_TURNS = 2  # dropping a turn means reading the rest again, so drop a few at a time
SPARE_TOKENS = 200  # kept free for the next question
TOO_LONG = "That is too long for me to read."
NO_CALL = "Sorry, I could not work out how to do that."


class Responder:
    def __init__(self, engine: Engine, settings: LlmSettings) -> None:
        self.engine, self._settings = engine, settings
        self.history: list[Exchange] = []
        self.spoke_at = time.time()  # on the wall clock, which runs while a laptop sleeps
        self.work = Work()
        self._reader = Reader(engine)
        self._q_end = SentenceEnd(engine.vocabulary)
        self._random = np.random.default_rng()
        self._budget = settings.context_tokens - settings.max_tokens
        self.use_tools([])
        finish(self._reader.seek(self._prompt.open([], "Hello")))

    def use_tools(self, tools: list[ToolSpec]) -> None:
        self._prompt = Prompt(self.engine, self._settings.system_prompt, tools)
        if len(self._prompt.closed([], Exchange("", ""))) >= self._budget:
            raise BadInput("the system prompt, tools and llm.max_tokens leave no room; raise llm.context_tokens")
        if tools:
            from stages.llm.grammar import CallDecoder

            self._calls = CallDecoder(self.engine, self._prompt.tool_format)

    def remember(self, exchange: Exchange) -> None:
        self.history.append(exchange)
        self.spoke_at = time.time()

    @property
    def expired(self) -> bool:
        return bool(self.history) and 0 < self._settings.forget_after_s < time.time() - self.spoke_at

    def prepare(self) -> Steps[None]:
        """Between turns, while nobody waits: drop old turns, and read up to the next question."""
        keep = 0 if self.expired else self._settings.history_turns
        if len(self.history) > (keep and keep + SPARE_TURNS):
            del self.history[: len(self.history) - keep]
        while len(opening := self._prompt.open(self.history, "")) > self._budget - SPARE_TOKENS and self.history:
            del self.history[0]
        if self._settings.cache_system_prompt:
            yield from self._reader.seek(opening)
        else:
            self._reader.rewind(0)

    def listen(self, question: str, may_end: bool) -> Steps[float]:
        """Read the question so far, and return q_end. If it `may_end` here, read the template's closing too."""
        tokens = self._prompt.open(self.history, left_open(question))
        if len(tokens) > self._budget:
            return 1.0
        start = common_length(tokens, self._prompt.open(self.history, ""))
        if not self._settings.rewind:
            self._reader.rewind(start)
        cached = common_length(tokens, self._reader.tokens)
        self.work.context_tokens += max(0, start - cached)
        self.work.question_tokens = len(tokens) - start
        self.work.read_tokens += len(tokens) - max(start, cached)
        closed = self._prompt.closed(self.history, Exchange(question, "")) if may_end else tokens
        whole = closed if closed[: len(tokens)] == tokens else tokens
        self.work.draft_tokens += len(whole) - len(tokens)
        return self._q_end((yield from self._reader.seek(whole, passing=len(tokens))))

    def reply(self, exchange: Exchange, may_call: bool = False) -> Generator[str, None, ToolCall | None]:
        """Yield a piece of text per step, perhaps empty. If the model calls a tool, return the call."""
        while len(prompt := self._prompt.closed(self.history, exchange)) > self._budget and self.history:
            del self.history[0]
        if len(prompt) > self._budget:
            yield TOO_LONG
            return None
        vocabulary, form = self.engine.vocabulary, self._prompt.tool_format
        text, first = codecs.getincrementaldecoder("utf-8")("ignore"), True
        self.work.draft_tokens += len(prompt) - common_length(prompt, self._reader.tokens)
        logits = yield from _silently(self._reader.seek(prompt))
        for _ in range(self._settings.max_tokens):
            token = self._choose(logits)
            piece = vocabulary.pieces[token]
            if token in vocabulary.endings:
                break
            if form.starts_call(piece, first):
                call = (yield from _silently(self._decode_call())) if may_call else None
                if may_call and not call:
                    yield f"\n{NO_CALL}"
                return call
            first = first and not piece.strip()
            yield text.decode(piece)
            started = time.monotonic()
            logits = self._reader.read([token])
            self.work.generating_s += time.monotonic() - started
            self.work.reply_tokens += 1
        return None

    def _decode_call(self) -> Steps[ToolCall | None]:
        opening = self.engine.tokenize(self._prompt.tool_format.opening)
        room = self._settings.context_tokens - len(self._reader.tokens) - len(opening)
        if room <= 0:
            return None
        logits = yield from self._reader.seek(self._reader.tokens + opening)
        return (yield from self._calls.decode(self._reader, logits, room))

    def _choose(self, logits: Logits) -> int:
        if temperature := self._settings.temperature:
            return int((logits / temperature + self._random.gumbel(size=len(logits))).argmax())
        return int(logits.argmax())


def _silently(steps: Steps[T]) -> Generator[str, None, T]:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        yield ""
