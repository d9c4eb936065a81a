"""A conversation with one model: read the question as it grows, then write the reply."""

import codecs
import time
from collections.abc import Generator

import numpy as np

from stages.errors import BadInput
from stages.language import Language
from stages.language.words import left_open
from stages.llm.engine import Engine, Logits
from stages.llm.prompt import Prompt
from stages.llm.rewind import Reader, SentenceEnd, Steps, T, common_length, finish
from stages.messages.writing import Exchange, ToolCall, ToolSpec, Work
from stages.settings import LlmSettings

SPARE_TOKENS = 200  # kept free for the next question


class Responder:
    def __init__(self, engine: Engine, settings: LlmSettings, language: Language) -> None:
        self.engine = engine
        self.work = Work()
        self._settings = settings
        self._language = language
        self._given_history: list[Exchange] = []
        self._history: list[Exchange] = []  # as much of it as fits
        self._reader = Reader(engine)
        self._q_end = SentenceEnd(engine.vocabulary)
        self._random = np.random.default_rng()
        self._budget = settings.context_tokens - settings.max_tokens
        self.use_tools([])
        finish(self._reader.seek(self._prompt.open([], "")))

    def use_tools(self, tools: list[ToolSpec]) -> None:
        self._prompt = Prompt(self.engine, self._settings.system_prompt, tools)
        if len(self._prompt.closed([], Exchange("", ""))) >= self._budget:
            raise BadInput("the system prompt, tools and llm.max_tokens leave no room; raise llm.context_tokens")
        if tools:
            from stages.llm.grammar import CallDecoder

            self._calls = CallDecoder(self.engine, self._prompt.tool_format)

    def use_history(self, history: list[Exchange]) -> None:
        if history == self._given_history:
            return
        self._given_history = list(history)
        self._history = list(history)
        while self._history and len(self._prompt.open(self._history, "")) > self._budget - SPARE_TOKENS:
            del self._history[0]

    def prepare(self) -> Steps[None]:
        """Between turns, while nobody waits: read up to the next question."""
        self.work = Work()
        if self._settings.cache_system_prompt:
            yield from self._reader.seek(self._prompt.open(self._history, ""))
        else:
            self._reader.rewind(0)

    def listen(self, question: str, may_end: bool) -> Steps[float]:
        """Read the question so far, and return q_end. If it `may_end` here, read the template's closing too."""
        tokens = self._prompt.open(self._history, left_open(question))
        if len(tokens) > self._budget:
            return 1.0
        start = common_length(tokens, self._prompt.open(self._history, ""))
        if not self._settings.rewind:
            self._reader.rewind(start)
        cached = common_length(tokens, self._reader.tokens)
        self.work.context_tokens += max(0, start - cached)
        self.work.question_tokens = len(tokens) - start
        self.work.read_tokens += len(tokens) - max(start, cached)
        closed = self._prompt.closed(self._history, Exchange(question, "")) if may_end else tokens
        whole = closed if closed[: len(tokens)] == tokens else tokens
        self.work.draft_tokens += len(whole) - len(tokens)
        return self._q_end((yield from self._reader.seek(whole, scored_after=len(tokens))))

    def reply(self, exchange: Exchange, may_call: bool = False) -> Generator[str, None, ToolCall | None]:
        """Yield a piece of text per step, perhaps empty. If the model calls a tool, return the call."""
        while len(prompt := self._prompt.closed(self._history, exchange)) > self._budget and self._history:
            del self._history[0]
        if len(prompt) > self._budget:
            yield self._language.say("dialogue.too_long")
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
                    yield "\n" + self._language.say("dialogue.no_call")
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
