"""Decode a tool call under the tools' JSON schemas, so that it always parses."""

import json
from types import SimpleNamespace
from typing import Any

import llguidance
import numpy as np

from stages.llm.engine import Engine, Logits
from stages.llm.rewind import Reader, Steps
from stages.llm.tool_format import ToolFormat
from stages.messages.writing import ToolCall

MOST_TOKENS = 400
LONGEST_STRING, LARGEST_INTEGER, MOST_ITEMS = 300, 10**12, 16
_STYLE: Any = {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False, "lenient": True}


def _bounded(schema: Any) -> Any:
    """A small model can run on inside a string, a number or a list for ever."""
    if isinstance(schema, list):
        return [_bounded(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    bounds: dict[str, Any] = {
        "string": {"maxLength": LONGEST_STRING},
        "integer": {"minimum": -LARGEST_INTEGER, "maximum": LARGEST_INTEGER},
        "array": {"maxItems": MOST_ITEMS},
        "object": {"additionalProperties": False} if "properties" in schema else {},
    }
    return bounds.get(str(schema.get("type")), {}) | {key: _bounded(value) for key, value in schema.items()}


class _Tokenizer(SimpleNamespace):
    def __call__(self, text: str | bytes) -> list[int]:
        return list(self.tokenize(text if isinstance(text, str) else text.decode(errors="replace")))


def _arguments_rule(name: str, schema: dict[str, Any]) -> str:
    """Members come in any order, and none is forced: a value that the user did not give is asked for later."""
    members = []
    for key, member in schema.get("properties", {}).items():
        known = member if isinstance(member, dict) else {}
        anything: dict[str, Any] = {}
        for value in _bounded(known | {"$defs": schema.get("$defs", {})}), anything:
            rule = f"%json {json.dumps(value | {'x-guidance': _STYLE})}"
            if not llguidance.LLMatcher.validate_grammar(f"start: {rule}"):
                break  # otherwise any value will do, and the call is checked before it runs
        members.append(f"{json.dumps(f'{json.dumps(key)}: ')} {rule}")
    if not members:
        return f'{name}: "{{}}"'
    others = f'(", " {name}_member){{0,{len(members) - 1}}}' if len(members) > 1 else ""
    return f'{name}: "{{" ({name}_member {others})? "}}"\n{name}_member: {" | ".join(members)}'


def _grammar(form: ToolFormat) -> str:
    calls, rules = [], []
    for number, tool in enumerate(form.tools):
        head = json.dumps(f'{{"name": {json.dumps(tool.name)}, "{form.arguments_key}": ')
        calls.append(f"{head} arguments{number}")
        rules.append(_arguments_rule(f"arguments{number}", tool.schema))
    # Qwen3 has one token for the closing braces and the newline after them.
    return "\n".join([f'start: ({" | ".join(calls)}) "}}" "\\n"?', *rules])


class CallDecoder:
    def __init__(self, engine: Engine) -> None:
        vocabulary = engine.vocabulary
        self._pieces = vocabulary.pieces
        # llguidance marks control tokens with 0xFF, and never allows them inside JSON.
        tokens = [b"\xff" + piece if n in vocabulary.control else piece for n, piece in enumerate(vocabulary.pieces)]
        source = _Tokenizer(
            tokens=tokens, eos_token_id=min(vocabulary.endings), bos_token_id=None, tokenize=engine.tokenize
        )
        self._tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(source), slices=[])

    def decode(self, form: ToolFormat, reader: Reader, logits: Logits, room: int) -> Steps[ToolCall | None]:
        """None if the call did not fit in `room` tokens."""
        matcher = llguidance.LLMatcher(self._tokenizer, _grammar(form), log_level=0)
        text = b""
        limit = len(reader.tokens) + min(room, MOST_TOKENS)
        while len(reader.tokens) < limit and not matcher.is_error():
            allowed = np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)] > 0
            tokens = [int(np.where(allowed, logits, -np.inf).argmax())]
            matcher.consume_tokens(tokens)
            tokens += (forced := matcher.compute_ff_tokens())  # read in one batch
            matcher.consume_tokens(forced)
            text += b"".join(self._pieces[token] for token in tokens)
            if matcher.is_accepting():
                call = json.loads(text)
                return ToolCall(call["name"], call[form.arguments_key])
            logits = reader.read(tokens[: limit - len(reader.tokens)])
            yield 0
        return None
