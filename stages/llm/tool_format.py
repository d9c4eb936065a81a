"""How tools and calls are written for a model: in its template's own format, or in a generic one."""

import json
from collections.abc import Callable
from typing import Any

from stages.messages.writing import ToolCall, ToolSpec
from stages.text.language import Language

_TAG = "<tool_call>"
_SAMPLES = {"boolean": True, "array": [], "object": {}, "string": "Paris"}


def _signature(tool: ToolSpec) -> str:
    return f"{tool.name}({', '.join(tool.schema.get('properties', {}))}): {tool.description}"


def _example(tool: ToolSpec, language: Language) -> tuple[str, str]:
    """A request made up from the tool's name and schema, and the call that answers it."""
    arguments = {}
    for name, schema in tool.schema.get("properties", {}).items():
        if not isinstance(schema, dict):
            continue
        if options := schema.get("enum"):
            arguments[name] = options[0]
        elif name in tool.schema.get("required", []):
            arguments[name] = _SAMPLES.get(str(schema.get("type")), schema.get("minimum", 2))
    request = language.say("prompt.example", name=tool.name, values=arguments.values())
    return request, json.dumps({"name": tool.name, "arguments": arguments})


def with_instructions(system_prompt: str, tools: list[ToolSpec]) -> str:
    """What the servers of these tools say about using them."""
    return "\n".join(dict.fromkeys([system_prompt, *(tool.instructions for tool in tools)])).strip()


class ToolFormat:
    def __init__(self, template: str, tools: list[ToolSpec], plain: Callable[[str], str], language: Language) -> None:
        """`plain` disarms control tokens: a server's descriptions and results are data too."""
        self.tools = tools
        self._plain = plain
        self._say = language.say
        tagged = _TAG in template and "tools" in template and "<function=" not in template  # Qwen3, Hermes
        bare = "tools" in template and '"parameters": ' in template  # Llama 3
        self.native = tagged or bare
        self.opening = f"{_TAG}\n" if tagged else ""
        self.arguments_key = "parameters" if bare and not tagged else "arguments"
        self.template_arguments: dict[str, Any] = {}
        shown = [] if self.native else [_example(tool, language) for tool in tools]
        if shown:  # a small model copies examples and ignores instructions, so show it when not to call
            shown.insert(0, (self._say("prompt.no_tool_request"), self._say("prompt.no_tool_reply")))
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
        signatures = (self._plain(_signature(tool)) for tool in self.tools)
        guide = [self._say("prompt.honesty")] if self.native else [self._say("prompt.tools"), *signatures]
        return "\n".join([self._plain(with_instructions(own, self.tools)), *guide]).strip()

    def turns(self, call: ToolCall) -> list[dict[str, Any]]:
        function = self._disarm({"name": call.name, "arguments": call.arguments})
        result = self._plain(call.result)
        if self.native:
            return [
                {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": function}]},
                {"role": "tool", "content": result},
            ]
        return [
            {"role": "assistant", "content": json.dumps(function, ensure_ascii=False)},
            {"role": "user", "content": self._say("prompt.result", result=result)},
        ]

    def starts_call(self, first_piece: bytes) -> bool:
        return first_piece.strip().startswith((_TAG.encode(), b"<|python_tag|>", b"{"))
