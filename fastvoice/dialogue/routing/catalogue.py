"""What can be learnt about the user's tools from their names, descriptions and schemas."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from fastvoice.dialogue.routing.meanings import Meanings, Vectors
from stages.language import Language
from stages.language.meaning import Clause, Role, Sense, Word
from stages.messages.writing import ToolSpec

Stems = tuple[str, ...]
TELLING = (Role.CONTENT, Role.NUMBER)


def spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\W]+", " ", name)


def unprefixed(name: str) -> str:
    return name.rpartition("__")[2] or name


def goes_by(name: str, pattern: str) -> bool:
    """A setting may leave out a tool's prefix, as in `HassTurnOn` for `intent__HassTurnOn`."""
    return fnmatchcase(name, pattern) or fnmatchcase(unprefixed(name), pattern)


def holds(words: tuple[Word, ...], stems: Stems) -> bool:
    return f" {' '.join(stems)} " in f" {' '.join(word.stem for word in words)} "


@dataclass
class Parameter:
    name: str
    schema: dict[str, Any]
    required: bool
    stems: set[str]
    values: dict[Stems, Any] = field(default_factory=dict)  # that have names: an enum's, or named numbers

    @property
    def kind(self) -> str:
        return "enum" if "enum" in self.schema else str(self.schema.get("type"))

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("integer", "number")

    def accepts(self, value: Any) -> bool:
        if self.is_numeric:
            whole = self.kind == "number" or value == int(value)
            return bool(whole and self.schema.get("minimum", value) <= value <= self.schema.get("maximum", value))
        return value in self.schema.get("enum", [value])


class Tool:
    def __init__(self, spec: ToolSpec, language: Language) -> None:
        self.spec = spec
        name = language.analyse(spaced(unprefixed(spec.name)))
        sentences = [language.analyse(sentence) for sentence in re.split(r"[.;]\s", spec.description)]
        self.name_stems = _stems(name)
        self.parameters = [
            _parameter(key, _plain(schema, spec.schema), key in spec.schema.get("required", []), spec, language)
            for key, schema in spec.schema.get("properties", {}).items()
        ]
        self.value_stems = {stem for parameter in self.parameters for stems in parameter.values for stem in stems}
        described = set().union(*map(_stems, sentences)) - self.value_stems
        self.stems = self.name_stems.union(described, *(parameter.stems for parameter in self.parameters))
        self.words = tuple(word for sentence in sentences for word in sentence)
        self.senses = _senses(name) - {Sense.SHOW, Sense.CHANGE} if spec.changes else set()
        self._senses_by_value: dict[Any, set[Sense]] = defaultdict(set)
        for sentence in sentences if self.senses else ():
            self._learn_senses(sentence)

    def parameter(self, name: str) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)

    def senses_for(self, values: list[Any]) -> set[Sense]:
        """A sentence of the description that names a value says which verbs go with that value."""
        return next((self._senses_by_value[v] for v in values if v in self._senses_by_value), self.senses)

    def _learn_senses(self, sentence: tuple[Word, ...]) -> None:
        enums = (parameter for parameter in self.parameters if parameter.kind == "enum")
        named = [value for enum in enums for stems, value in enum.values.items() if holds(sentence, stems)]
        for value in named:
            self._senses_by_value[value] |= _senses(sentence)
        if not named:
            self.senses |= _senses(sentence)


class Catalogue:
    def __init__(self, specs: list[ToolSpec], language: Language, meanings: Meanings) -> None:
        self.tools = [Tool(spec, language) for spec in specs]
        self._vectors = meanings.of_fixed([f"{spaced(spec.name)}: {spec.description}" for spec in specs])
        self._by_stem: dict[str, list[Tool]] = defaultdict(list)
        for tool in self.tools:
            for stem in tool.name_stems.union(tool.value_stems, *(parameter.stems for parameter in tool.parameters)):
                self._by_stem[stem].append(tool)
        # A parameter that several tools share names a thing, such as a device or a room. The others are settings.
        enums = [parameter for tool in self.tools for parameter in tool.parameters if parameter.kind == "enum"]
        uses = Counter(parameter.name for parameter in enums)
        self.things = {stems: (p.name, value) for p in enums if uses[p.name] > 1 for stems, value in p.values.items()}
        self.required_things = {parameter.name for parameter in enums if parameter.required}

    def touched_by(self, clause: Clause) -> list[Tool]:
        """Those that share a word with the clause, so that 200 tools cost what 5 do."""
        return list(dict.fromkeys(tool for stem in clause.content for tool in self._by_stem.get(stem, ())))

    def implied_by(self, tool: Tool) -> dict[str, Any]:
        """A tool that sets "the color of lights" is about the lights, though it has no parameter for them."""
        things = self.things.items()
        return {name: value for stems, (name, value) in things if not tool.parameter(name) and holds(tool.words, stems)}

    def nearest(self, meaning: Vectors, least: float) -> list[tuple[Tool, float]]:
        pairs = ((tool, float(vector @ meaning)) for tool, vector in zip(self.tools, self._vectors, strict=True))
        return sorted((pair for pair in pairs if pair[1] >= least), key=lambda pair: -pair[1])


def _stems(words: tuple[Word, ...]) -> set[str]:
    return {word.stem for word in words if word.role is Role.CONTENT}


def _senses(words: tuple[Word, ...]) -> set[Sense]:
    return {sense for word in words for sense in word.senses}


def _plain(schema: Any, whole: dict[str, Any]) -> dict[str, Any]:
    """Without the wrapping that generated schemas put around optional values and enums."""
    if not isinstance(schema, dict):
        return {}
    if reference := schema.get("$ref"):
        return dict(whole.get("$defs", {}).get(reference.rpartition("/")[2], {}))
    options = [option for option in schema.get("anyOf", []) if option != {"type": "null"}]
    return _plain(options[0], whole) if len(options) == 1 else schema


def _parameter(name: str, schema: dict[str, Any], required: bool, spec: ToolSpec, language: Language) -> Parameter:
    def stems(text: str) -> Stems:
        return tuple(word.stem for word in language.analyse(spaced(text)))

    parameter = Parameter(name, schema, required, _stems(language.analyse(spaced(name))))
    named: dict[str, Any] = {str(value): value for value in schema.get("enum", []) if isinstance(value, str | int)}
    if parameter.is_numeric:
        numbers = language.named_numbers(f"{spec.description}. {schema.get('description', '')}")
        named = {name: number for name, number in numbers.items() if parameter.accepts(number)}
    parameter.values = {stems(text): value for text, value in named.items() if stems(text)}
    return parameter
