"""How tools and calls are written for a model: in its template's own format, or in a generic one."""

import json
from collections.abc import Callable
from typing import Any

from stages.messages import Exchange, ToolCall, ToolSpec

_TAG = "<tool_call>"
_HONESTY = "If no tool can do what is asked, say that you cannot do it."
_GENERIC = (
    "Answer questions yourself. Only when one of these tools is needed, reply with just "
    '{"name": ..., "arguments": {...}}:'
)


def _signature(tool: ToolSpec) -> str:
    def describe(name: str, schema: dict[str, Any]) -> str:
        return f"{name}: {'|'.join(map(str, schema['enum']))}" if "enum" in schema else name

    parameters = ", ".join(describe(*item) for item in tool.schema.get("properties", {}).items())
    return f"- {tool.name}({parameters}): {tool.description}"


class ToolFormat:
    def __init__(self, template: str, tools: list[ToolSpec], plain: Callable[[str], str]) -> None:
        """`plain` disarms control tokens: a server's descriptions and results are data too."""
        self.tools, self._plain = tools, plain
        tagged = _TAG in template and "tools" in template and "<function=" not in template  # Qwen3, Hermes
        bare = "tools" in template and '"parameters": ' in template  # Llama 3
        self.native = tagged or bare
        self.opening = f"{_TAG}\n" if tagged else ""
        self.arguments_key = "parameters" if bare and not tagged else "arguments"
        self.template_arguments: dict[str, Any] = {}
        self.examples: list[Exchange] = []
        if tools and self.native:
            functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in tools]
            listed = [{"type": "function", "function": self._disarm(function)} for function in functions]
            self.template_arguments = {"tools": listed, "tools_in_user_message": False}

    def _disarm(self, value: dict[str, Any]) -> Any:
        return json.loads(self._plain(json.dumps(value, ensure_ascii=False)))

    def system_prompt(self, own: str) -> str:
        if not self.tools:
            return own
        listing = [] if self.native else [_GENERIC, *(self._plain(_signature(tool)) for tool in self.tools)]
        return "\n".join(filter(None, [own, *listing, _HONESTY]))

    def turns(self, call: ToolCall) -> list[dict[str, Any]]:
        function = self._disarm({"name": call.name, "arguments": call.arguments})
        result = self._plain(call.result if call.ok else f"Failed: {call.result}")
        if self.native:
            return [
                {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": function}]},
                {"role": "tool", "content": result},
            ]
        return [
            {"role": "assistant", "content": json.dumps(function, ensure_ascii=False)},
            {"role": "user", "content": f"Tool result: {result}"},
        ]

    def starts_call(self, piece: bytes, first: bool) -> bool:
        """One token decides, so an ordinary reply is never held back."""
        piece = piece.strip()
        if piece.startswith((_TAG.encode(), b"<|python_tag|>", b'{"')):
            return bool(self.tools)
        return bool(self.tools) and first and piece.startswith(b"{")
