"""What writes the words of one conversation: a model in this process, or one behind a server."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from stages.llm.engine import load_engine
from stages.llm.rewind import Steps
from stages.messages.writing import Exchange, ToolCall, ToolSpec, Work
from stages.support.errors import FastVoiceError
from stages.support.settings import LlmSettings
from stages.text.language import Language

POLL_S = 0.02


class ModelFailed(FastVoiceError):
    """`reply` names the sentence that tells the user."""

    def __init__(self, reply: str, cause: str) -> None:
        super().__init__(cause)
        self.reply = reply


class Generation:
    """Iterating yields a piece of text for each step, perhaps an empty one; or None while it has to wait."""

    def __init__(self, long_tokens: int, generate: Callable[["Generation"], Iterator[str | None]]) -> None:
        self.tokens: list[int] = []  # a server does not tell them
        self.length = 0  # in tokens
        self.probability = 1.0  # of the latest piece, if that is known
        self.ran_out = False  # of tokens, before the model had finished
        self._long_tokens = long_tokens
        self._generate = generate

    @property
    def is_long(self) -> bool:
        return self.length > self._long_tokens

    def __iter__(self) -> Iterator[str | None]:
        return self._generate(self)


def waited_for(pieces: Iterable[str | None]) -> Iterator[str]:
    """For a caller that has nothing else to do while it waits."""
    for piece in pieces:
        if piece is None:
            time.sleep(POLL_S)
        else:
            yield piece


class Backend(Protocol):
    """A reply or a choice may raise `ModelFailed`. Dropping either half-way cancels it."""

    work: Work

    def for_another_conversation(self) -> "Backend":
        """It shares the model, and nothing that was said."""

    def use_history(self, history: list[Exchange], instructions: str = "") -> None:
        """`instructions` take the place of the system prompt."""

    def prepare(self) -> Steps[None]:
        """Between turns, while nobody waits: read up to the next question."""

    def listen(self, question: str, may_end: bool) -> Steps[float | None]:
        """Read the question so far, and return q_end if it can be known. If it `may_end`, a reply follows at once."""

    def reply(self, exchange: Exchange, recent_replies: Sequence[str] = ()) -> Generation:
        """If it can, it avoids their phrases."""

    def expect_again(self, reply: Generation) -> None:
        """The reply to a longer question will probably begin as this one has."""

    def choose(self, question: str, tools: list[ToolSpec], must_pick: bool) -> Steps[ToolCall | None]: ...

    def hurry(self, urgent: bool) -> None: ...

    def cache_bytes(self) -> int: ...


def load_backend(
    settings: LlmSettings, language: Language, on_news: Callable[[], None], on_problem: Callable[[str], None]
) -> Backend:
    """Both callbacks come from another thread."""
    if settings.url:
        from stages.llm.chat_server import ChatServer
        from stages.llm.remote import RemoteResponder

        return RemoteResponder(ChatServer(settings, on_news, on_problem), settings, language)
    from stages.llm.responder import Responder

    return Responder(load_engine(settings), settings, language)
