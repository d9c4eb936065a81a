"""The direct route: a command that matches a sentence template needs no model."""

import re
from typing import Any

from hassil import Intents, recognize_best
from text_to_num import alpha2digit

from stages.errors import BadInput
from stages.messages.writing import ToolCall, ToolSpec

_UNIT_S = {"hour": 3600, "minute": 60, "second": 1}
_SHARES = {"half": 1 / 2, "quarter": 1 / 4}
_PART = r"(\d+(?:\.\d+)?)( and a half)? (hour|minute|second)s?\b( and a half)?"
_DURATION = re.compile(rf"{_PART}(?: (?:and )?{_PART})*")
_COURTESY = re.compile(
    r"^(?:(?:hey|ok|okay|please|now|(?:can|could|would|will) you) )+|(?: (?:please|thanks|thank you))+$"
)
_LARGEST = 1_000_000


def normalise(text: str) -> str:
    """Lower case, digits and no punctuation, however the recogniser wrote it."""
    text = re.sub(r"(?<=\w)-(?=[a-z])", " ", text.lower().replace("’", "'").replace("%", " percent"))
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    text = " ".join(re.findall(r"-?\d+(?:\.\d+)?|[^\W\d]+(?:'\w+)?", text))
    # "second" must stay a unit: "thirty second timer" is not the 32nd timer.
    text = "second".join(alpha2digit(part, "en", threshold=0) for part in text.split("second"))
    return _COURTESY.sub("", text)


def in_seconds(text: str) -> str:
    """Rewrite each duration, such as "an hour and a half", as "5400 seconds"."""

    def total(duration: re.Match[str]) -> str:
        parts = re.findall(_PART, duration[0])
        seconds = sum(
            (float(count) + bool(before or after) / 2) * _UNIT_S[unit] for count, before, unit, after in parts
        )
        return f"{round(seconds)} seconds"

    text = re.sub(
        r"(?<!and a )\b(?:(\d+) |a )?(half|quarter)s? (?:of )?(?:an? )?(hour|minute)\b",
        lambda match: f"{int(match[1] or 1) * _SHARES[match[2]]} {match[3]}",
        text,
    )
    return _DURATION.sub(total, re.sub(r"\ban? (?=(?:hour|minute|second)\b)", "1 ", text))


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    return next((option for option in schema.get("anyOf", []) if option.get("type") != "null"), schema)


def _slot(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """What a parameter's `{slot}` matches follows from its type."""
    if "enum" in schema:
        return {"values": [{"in": normalise(str(value).replace("_", " ")), "out": value} for value in schema["enum"]]}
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
                "intents": {tool.name: {"data": [{"sentences": tool.templates}]}},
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
        said = normalise(text)
        return next(filter(None, (route.match(said) for route in self._routes)), None) if len(said) < 200 else None
