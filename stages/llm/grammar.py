"""Decode a tool call under the tools' JSON schemas, so that it always parses."""

import json
from types import SimpleNamespace
from typing import Any

import llguidance
import numpy as np

from stages.llm.engine import Engine, Logits
from stages.llm.rewind import Reader, Steps
from stages.llm.tool_format import ToolFormat
from stages.messages.writing import ToolCall, ToolSpec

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


class CallDecoder:
    def __init__(self, engine: Engine, form: ToolFormat) -> None:
        vocabulary = engine.vocabulary
        self._pieces, self._key = vocabulary.pieces, form.arguments_key
        # llguidance marks control tokens with 0xFF, and never allows them inside JSON.
        tokens = [b"\xff" + piece if n in vocabulary.control else piece for n, piece in enumerate(vocabulary.pieces)]
        source = _Tokenizer(
            tokens=tokens, eos_token_id=min(vocabulary.endings), bos_token_id=None, tokenize=engine.tokenize
        )
        self._tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(source), slices=[])
        calls = "\n".join(f"call{n}: {self._rule(tool)}" for n, tool in enumerate(form.tools))
        choice = " | ".join(f"call{n}" for n in range(len(form.tools)))
        self._matcher = llguidance.LLMatcher(self._tokenizer, f"start: {choice}\n{calls}", log_level=0)

    def _rule(self, tool: ToolSpec) -> str:
        head = json.dumps(f'{{"name": {json.dumps(tool.name)}, "{self._key}": ')
        for schema in _bounded({"properties": {}} | tool.schema), {"type": "object"}:
            arguments = f"%json {json.dumps(schema | {'x-guidance': _STYLE})}"
            if not llguidance.LLMatcher.validate_grammar(f"start: {arguments}"):
                break  # otherwise any object will do, and the call is checked before it runs
        return f'{head} {arguments} "}}"'

    def decode(self, reader: Reader, logits: Logits, room: int) -> Steps[ToolCall | None]:
        """None if the call did not fit in `room` tokens."""
        matcher, text = self._matcher, b""
        matcher.reset()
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
                return ToolCall(call["name"], call[self._key])
            logits = reader.read(tokens[: limit - len(reader.tokens)])
            yield 0
        return None
