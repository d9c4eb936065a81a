"""A conversation with one model: read the question as it grows, then write the reply."""

import codecs
import copy
import time
from collections.abc import Generator, Iterator, Sequence
from functools import partial

import numpy as np

from stages.llm.backend import Generation
from stages.llm.cache import Cache
from stages.llm.engine import Engine, Logits
from stages.llm.expectations import expectations
from stages.llm.grammar import CallDecoder
from stages.llm.prompt import Prompt
from stages.llm.repeats import Repeats
from stages.llm.rewind import Reader, SentenceEnd, Steps, T, common_length, finish
from stages.messages.writing import Exchange, ToolCall, ToolSpec, Work
from stages.support.errors import BadInput
from stages.support.settings import LlmSettings
from stages.text.language import Language
from stages.text.words import left_open

SPARE_TOKENS = 200  # kept free for the next question
MOST_CHOOSING_TOKENS = 1500
MOST_GUESSED_TOKENS = 12


class Responder:
    def __init__(self, engine: Engine, settings: LlmSettings, language: Language) -> None:
        self.engine = engine
        self._settings = settings
        self._language = language
        self._q_end = SentenceEnd(engine.vocabulary)
        self._call_decoder = CallDecoder(engine)
        self._random = np.random.default_rng()
        self._budget = settings.context_tokens - settings.max_tokens
        self._usual_prompt = Prompt(engine, settings.system_prompt, [], language)
        self._begin_conversation(Cache(engine))
        if len(self._prompt.closed([], Exchange("", ""))) >= self._budget:
            raise BadInput("the system prompt and llm.max_tokens leave no room; raise llm.context_tokens")
        finish(self._reader.seek(self._prompt.open([], "")))

    def _begin_conversation(self, cache: Cache) -> None:
        self.work = Work()
        self._cache = cache
        self._reader = Reader(cache)
        self._instructions = ""
        self._prompt = self._usual_prompt
        self._given_history: list[Exchange] = []
        self._history: list[Exchange] = []  # as much of it as fits
        self._guess: list[int] = []  # how the last draft for this question began

    def for_another_conversation(self) -> "Responder":
        other = copy.copy(self)
        other._begin_conversation(self._cache.another())
        return other

    def use_history(self, history: list[Exchange], instructions: str = "") -> None:
        if instructions != self._instructions:
            self._instructions = instructions
            self._prompt = Prompt(self.engine, instructions or self._settings.system_prompt, [], self._language)
        elif history == self._given_history:
            return
        self._given_history = list(history)
        self._history = list(history)
        while self._history and len(self._prompt.open(self._history, "")) > self._budget - SPARE_TOKENS:
            del self._history[0]

    def prepare(self) -> Steps[None]:
        self.work = Work()
        self._guess = []
        tokens = self._prompt.open(self._history, "")
        if self._settings.cache_system_prompt and len(tokens) <= self._budget:
            yield from self._reader.seek(tokens)
        else:
            self._reader.rewind(0)

    def listen(self, question: str, may_end: bool) -> Steps[float]:
        """Read the question so far, and return q_end.

        If it `may_end` here, the same batch holds the template's closing and the last draft's tokens.
        The reply then costs nothing for as long as the model still agrees with that draft.
        """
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
        if may_end and closed[: len(tokens)] == tokens and len(closed) + len(self._guess) <= self._budget:
            whole = closed + self._guess
            self.work.draft_tokens += len(whole) - max(len(tokens), common_length(whole, self._reader.tokens))
            yield from self._reader.seek(whole, also_after=[len(tokens), *range(len(closed), len(whole))])
        return self._q_end((yield from self._reader.scores_after(tokens, keeping_from=len(tokens))))

    def expect_again(self, reply: Generation) -> None:
        self._guess = reply.tokens[:-1][:MOST_GUESSED_TOKENS]  # the last is only ever predicted

    def reply(self, exchange: Exchange, recent_replies: Sequence[str] = ()) -> Generation:
        repeats = Repeats(recent_replies, expectations(exchange, self._settings.max_sentences, self._language))
        return Generation(self._settings.max_tokens, partial(self._generate, exchange, repeats))

    def choose(self, question: str, tools: list[ToolSpec], must_pick: bool) -> Steps[ToolCall | None]:
        """The model sees only these tools and the question. Unless it `must_pick`, its first token decides."""
        while tools:
            prompt = Prompt(self.engine, self._settings.system_prompt, tools, self._language)
            tokens = prompt.closed([], Exchange(question, ""))
            if len(tokens) <= min(self._budget, MOST_CHOOSING_TOKENS):
                break
            tools = tools[:-1]
        else:
            return None
        logits = yield from self._reader.seek(tokens)
        form = prompt.tool_format
        if not must_pick and not form.starts_call(self.engine.vocabulary.pieces[int(logits.argmax())]):
            return None
        logits = yield from self._reader.seek(tokens + self.engine.tokenize(form.opening))
        room = self._settings.context_tokens - len(self._reader.tokens)
        return (yield from self._call_decoder.decode(form, self._reader, logits, room))

    def hurry(self, urgent: bool) -> None:
        self.engine.hurry(urgent)

    def cache_bytes(self) -> int:
        return self.engine.cache_bytes()

    def _generate(self, exchange: Exchange, repeats: Repeats, reply: Generation) -> Iterator[str]:
        while len(prompt := self._prompt.closed(self._history, exchange)) > self._budget and self._history:
            del self._history[0]
        if len(prompt) > self._budget:
            yield self._language.say("dialogue.too_long")
            return
        vocabulary = self.engine.vocabulary
        text = codecs.getincrementaldecoder("utf-8")("ignore")
        self.work.draft_tokens += len(prompt) - common_length(prompt, self._reader.tokens)
        logits = yield from _silently(self._reader.scores_after(prompt, keeping_from=0))
        if exchange.reply:  # it has been asked to go on, so it may not end at once
            logits = logits.copy()
            logits[list(vocabulary.endings)] = -np.inf
        most_tokens = min(2 * self._settings.max_tokens, self._settings.context_tokens - len(prompt))
        written = exchange.reply
        while (token := self._pick(logits, written, repeats)) not in vocabulary.endings:
            if len(reply.tokens) == most_tokens:
                reply.ran_out = True
                return
            reply.tokens.append(token)
            reply.length += 1
            reply.probability = float(1 / np.exp(logits - logits[token]).sum())
            piece = text.decode(vocabulary.pieces[token])
            written += piece
            yield piece
            logits = self._next_scores(prompt, reply.tokens)

    def _next_scores(self, prompt: list[int], written: list[int]) -> Logits:
        tokens = prompt + written
        if (scores := self._reader.known(tokens)) is not None:
            return scores
        started = time.monotonic()
        may_be_guessed = len(written) <= MOST_GUESSED_TOKENS
        scores = finish(self._reader.scores_after(tokens, keeping_from=0 if may_be_guessed else len(tokens)))
        self.work.generating_s += time.monotonic() - started
        self.work.reply_tokens += 1
        return scores

    def _pick(self, logits: Logits, written: str, repeats: Repeats) -> int:
        scores = logits.copy()
        if temperature := self._settings.temperature:
            scores += temperature * self._random.gumbel(size=len(logits))
        while True:
            token = int(scores.argmax())
            if not repeats.ends_in_one(written + self.engine.vocabulary.pieces[token].decode(errors="replace")):
                return token
            scores[token] = -np.inf


def _silently(steps: Steps[T]) -> Generator[str, None, T]:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        yield ""
