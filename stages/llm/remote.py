"""A conversation with a model behind an OpenAI-compatible server."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec

from stages.llm.backend import POLL_S, Generation, ModelFailed
from stages.llm.chat_api import WITH_PROBABILITIES, Body, Function, Refused
from stages.llm.chat_server import ChatServer
from stages.llm.rewind import Steps
from stages.llm.tool_format import with_instructions
from stages.messages.writing import Exchange, ToolCall, ToolSpec, Work
from stages.support.settings import LlmSettings
from stages.text.language import Language
from stages.text.markup import Visible

REASONING_TOKENS = 2000  # some models cannot be told not to reason, and a server counts that too
MOST_TOKENS_BEFORE_CALL = 50
MOST_CALL_TOKENS = 400
CHARS_PER_TOKEN = 3
# A server's control tokens are unknown, but all are written in one of these ways.
_LIKE_CONTROL = re.compile(r"<(?=[|｜/\w][^<>\s]*>)|\[(?=/?[A-Z_]{3,}\])")

Turns = list[dict[str, Any]]


def plain(text: str) -> str:
    return _LIKE_CONTROL.sub(r"\g<0> ", text)


class RemoteResponder:
    def __init__(self, server: ChatServer, settings: LlmSettings, language: Language) -> None:
        self.work = Work()
        self._server = server
        self._settings = settings
        self._language = language
        self._history: list[Exchange] = []
        self._system_prompt = settings.system_prompt

    def for_another_conversation(self) -> "RemoteResponder":
        return RemoteResponder(self._server, self._settings, self._language)

    def use_history(self, history: list[Exchange], instructions: str = "") -> None:
        self._system_prompt = instructions or self._settings.system_prompt
        self._history = list(history)
        room = CHARS_PER_TOKEN * (self._settings.context_tokens - self._settings.max_tokens)
        while sum(len(past.question) + len(past.reply) for past in self._history) > room:
            del self._history[0]

    def prepare(self) -> Steps[None]:
        self.work = Work()
        if self._settings.cache_system_prompt:
            self._server.warm(self._chat(Exchange("?", "")))
        yield 0

    def listen(self, question: str, may_end: bool) -> Steps[None]:
        if not may_end:
            self._server.warm(self._chat(Exchange(question, "")))
        yield 0

    def reply(self, exchange: Exchange, recent_replies: Sequence[str] = ()) -> Generation:
        return Generation(self._settings.max_tokens, partial(self._generate, exchange))

    def expect_again(self, reply: Generation) -> None:
        """A server cannot be given a guess to check."""

    def choose(self, question: str, tools: list[ToolSpec], must_pick: bool) -> Steps[ToolCall | None]:
        try:
            return (yield from self._first_call(self._choice(question, tools, must_pick)))
        except Refused:  # its model knows no tools, but can still talk
            return None

    def hurry(self, urgent: bool) -> None:
        """Its cores are its own."""

    def cache_bytes(self) -> int:
        return 0

    def _generate(self, exchange: Exchange, reply: Generation) -> Iterator[str | None]:
        most_tokens = 2 * self._settings.max_tokens
        visible = Visible()
        written = ""
        last_at = 0.0
        body = self._chat(exchange) | {"max_tokens": most_tokens + REASONING_TOKENS}
        for delta in self._server.complete(body | WITH_PROBABILITIES if self._settings.least_probability else body):
            if not delta:
                yield None
            elif reply.length == most_tokens:
                reply.ran_out = True
                return
            elif text := visible.feed(delta.content or ""):
                written += text
                reply.length += 1
                reply.probability = delta.probability
                last_at = self._count_token(last_at)
                yield text
        yield (rest := visible.flush())
        if not (written + rest).strip() and not exchange.calls:
            raise ModelFailed("model.empty", "the model server's reply was empty")

    def _count_token(self, last_at: float) -> float:
        now = time.monotonic()
        if last_at:
            self.work.reply_tokens += 1
            self.work.generating_s += now - last_at
        return now

    def _first_call(self, body: Body) -> Steps[ToolCall | None]:
        visible = Visible()
        said_tokens = 0
        parts: list[Function] = []
        for delta in self._server.complete(body):
            if not delta:
                yield POLL_S
                continue
            said_tokens += bool(visible.feed(delta.content or ""))
            parts += [part.function for part in delta.tool_calls or [] if not part.index]
            may_be_whole = parts and "}" in (parts[-1].arguments or "")
            if may_be_whole and _arguments(parts) is not None:  # some servers make the model go on calling
                break
            if len(parts) > MOST_CALL_TOKENS or (not parts and said_tokens > MOST_TOKENS_BEFORE_CALL):
                return None
        name = next((part.name for part in parts if part.name), "")
        arguments = _arguments(parts) if any(part.arguments for part in parts) else {}
        is_offered = any(tool["function"]["name"] == name for tool in body["tools"])
        return ToolCall(name, arguments) if is_offered and arguments is not None else None

    def _choice(self, question: str, tools: list[ToolSpec], must_pick: bool) -> Body:
        system = f"{with_instructions(self._settings.system_prompt, tools)}\n{self._language.say('prompt.honesty')}"
        functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in tools]
        return {
            "messages": [_turn("system", system), _turn("user", question)],
            "tools": [{"type": "function", "function": _plain_json(function)} for function in functions],
            "tool_choice": "required" if must_pick else "auto",
            "temperature": 0,
            "max_tokens": REASONING_TOKENS,
        }

    def _chat(self, exchange: Exchange) -> Body:
        turns = [_turn("system", self._system_prompt)] if self._system_prompt else []
        for past in self._history:
            turns += [_turn("user", past.question), _turn("assistant", past.reply)]
        turns.append(_turn("user", exchange.question))
        for number, call in enumerate(exchange.calls):
            turns += _call_turns(call, f"call{number:05}")  # Mistral's template wants nine characters
        if exchange.reply:  # few servers can continue a reply
            turns += [_turn("assistant", exchange.reply), _turn("user", self._language.say("prompt.go_on"))]
        return {"messages": turns, "temperature": self._settings.temperature}


def _arguments(parts: list[Function]) -> dict[str, Any] | None:
    """None unless they are whole."""
    try:
        return msgspec.json.decode("".join(part.arguments or "" for part in parts), type=dict)
    except msgspec.DecodeError:
        return None


def _turn(role: str, content: str) -> dict[str, Any]:
    return {"role": role, "content": plain(content)}


def _plain_json(value: object) -> Any:
    return json.loads(plain(json.dumps(value, ensure_ascii=False)))


def _call_turns(call: ToolCall, call_id: str) -> Turns:
    function = {"name": call.name, "arguments": plain(json.dumps(call.arguments, ensure_ascii=False))}
    asked = _turn("assistant", "") | {"tool_calls": [{"id": call_id, "type": "function", "function": function}]}
    return [asked, _turn("tool", call.result) | {"tool_call_id": call_id}]
