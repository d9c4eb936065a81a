"""The direct route: a command that matches a sentence template needs no model."""

import re
from typing import Any

from hassil import Intents, recognize_best

from stages.errors import BadInput
from stages.language.english.durations import in_seconds
from stages.language.english.normal import normalise, spelt_out, without_punctuation
from stages.language.english.politeness import bare, without_fillers
from stages.messages.writing import ToolCall, ToolSpec

LONGEST_COMMAND = 200
_LARGEST = 1_000_000


def _plain(text: str) -> str:
    return " ".join(without_punctuation(normalise(text)))


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    return next((option for option in schema.get("anyOf", []) if option.get("type") != "null"), schema)


def _slot(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """What a parameter's `{slot}` matches follows from its type."""
    if "enum" in schema:
        return {"values": [{"in": _plain(str(value).replace("_", " ")), "out": value} for value in schema["enum"]]}
    if schema.get("type") == "boolean":
        return {"values": [{"in": f"({name}|on|yes)", "out": True}, {"in": "(off|no)", "out": False}]}
    if schema.get("type") in ("integer", "number"):
        return {"range": {"from": -_LARGEST, "to": _LARGEST, "words": False}}
    return {"wildcard": True}


class _Route:
    def __init__(self, tool: ToolSpec) -> None:
        self._name = tool.name
        self._schemas = {name: _without_null(schema) for name, schema in tool.schema.get("properties", {}).items()}
        for template in tool.templates:
            if unknown := set(re.findall(r"{(\w+)}", template)) - set(self._schemas):
                raise BadInput(f"the template {template!r} names {unknown.pop()!r}, which {tool.name} does not take")
        self._intents = Intents.from_dict(
            {
                "language": "en",
                "intents": {tool.name: {"data": [{"sentences": [spelt_out(template) for template in tool.templates]}]}},
                "lists": {name: _slot(name, schema) for name, schema in self._schemas.items()},
            }
        )
        try:
            self.match("warm up")  # templates are parsed at first use
        except Exception as error:
            raise BadInput(f"a template for {tool.name} is malformed: {error}") from error

    def match(self, text: str) -> ToolCall | None:
        found = recognize_best(in_seconds(text) if "seconds" in self._schemas else text, self._intents)
        if not found:
            return None
        arguments: dict[str, Any] = {}
        for name, entity in found.entities.items():
            value, schema = entity.value, self._schemas[name]
            if entity.is_wildcard:
                value = value.strip()
                if len(value) > schema.get("maxLength", _LARGEST) or not re.search(schema.get("pattern", ""), value):
                    return None  # the slot swallowed something else
            arguments[name] = int(value) if schema.get("type") == "integer" else value
        return ToolCall(self._name, arguments)


class DirectRoutes:
    def __init__(self, tools: list[ToolSpec]) -> None:
        self._routes = [_Route(tool) for tool in tools if tool.templates]

    def match(self, text: str) -> ToolCall | None:
        """Without its courtesies, or else as it was said."""
        if len(text) > LONGEST_COMMAND:
            return None
        said = without_fillers(normalise(text))
        forms = dict.fromkeys(" ".join(without_punctuation(form)) for form in (bare(said).text, said))
        forms |= dict.fromkeys(re.sub(r"\bone\b", "1", form) for form in list(forms))
        return next(filter(None, (route.match(form) for form in forms for route in self._routes)), None)
