"""How tools and calls are written for a model: in its template's own format, or in a generic one."""

import json
import re
from collections.abc import Callable
from typing import Any

from stages.messages.writing import ToolCall, ToolSpec

_TAG = "<tool_call>"
_HONESTY = "If no tool can do what is asked, say that you cannot do it."
_GENERIC = "To use a tool, reply with JSON only. The tools:"
_SAMPLES = {"boolean": True, "array": [], "object": {}, "string": "Paris"}
# A small model copies examples and ignores instructions. These show when not to call.
_WITHOUT_TOOLS = [
    ("Please fax this letter.", "Sorry, I can't do that."),
    ("In which month does the year begin?", "The year begins in January."),
    ("Which metal do magnets attract?", "Magnets attract iron."),
]


def _signature(tool: ToolSpec) -> str:
    return f"{tool.name}({', '.join(tool.schema.get('properties', {}))}): {tool.description}"


def _example(tool: ToolSpec) -> tuple[str, str]:
    """A request made up from the tool's name and schema, and the call that answers it."""
    arguments, request = {}, re.sub("^get ", "what's the ", tool.name.replace("_", " ")).capitalize()
    for name, schema in tool.schema.get("properties", {}).items():
        if options := schema.get("enum"):
            arguments[name] = options[len(tool.name) % len(options)]
            request += f" {'in the ' * (len(arguments) > 1)}{arguments[name]}"
        elif name in tool.schema.get("required", []):
            number = min(max(40, schema.get("minimum", 0)), schema.get("maximum", 1e9))
            arguments[name] = _SAMPLES.get(str(schema.get("type")), number)
            request += f" to {arguments[name]} {name}"
    return request + ("?" if request.startswith("What") else "."), json.dumps(
        {"name": tool.name, "arguments": arguments}
    )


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
        shown = [] if self.native or not tools else [*map(_example, tools), *_WITHOUT_TOOLS]
        self.examples = [
            {"role": role, "content": plain(text)}
            for pair in shown
            for role, text in zip(("user", "assistant"), pair, strict=True)
        ]
        if tools and self.native:
            functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in tools]
            listed = [{"type": "function", "function": self._disarm(function)} for function in functions]
            self.template_arguments = {"tools": listed, "tools_in_user_message": False}

    def _disarm(self, value: dict[str, Any]) -> Any:
        return json.loads(self._plain(json.dumps(value, ensure_ascii=False)))

    def system_prompt(self, own: str) -> str:
        if not self.tools:
            return own
        guide = [_HONESTY] if self.native else [_GENERIC, *(self._plain(_signature(tool)) for tool in self.tools)]
        return "\n".join([own, *guide]).strip()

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
