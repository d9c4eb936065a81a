"""What can be learnt about the user's tools from their names, descriptions and schemas."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import Clause
from fastvoice.understanding.tools.typed import MOMENTS
from stages.messages.writing import ToolSpec
from stages.text.embeddings import Meanings, Vectors
from stages.text.lexicon import Role, Sense, Word

Stems = tuple[str, ...]
TELLING = (Role.CONTENT, Role.NUMBER)


def spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\W]+", " ", name)


def unprefixed(name: str) -> str:
    return name.rpartition("__")[2] or name


def goes_by(name: str, pattern: str) -> bool:
    """A setting may leave out a tool's prefix, as in `HassTurnOn` for `intent__HassTurnOn`."""
    return fnmatchcase(name, pattern) or fnmatchcase(unprefixed(name), pattern)


def is_named_as_reading(name: str, language: RequestLanguage) -> bool:
    """That proves nothing, so such a tool answers a question only after a yes."""
    return spaced(unprefixed(name)).lower().partition(" ")[0] in language.grammar.words("reading_verb")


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
        if self.schema.get("format") in MOMENTS:
            return str(self.schema["format"])
        return "enum" if "enum" in self.schema else str(self.schema.get("type"))

    @property
    def item_kind(self) -> str:
        """Of a list."""
        items = self.schema.get("items") if self.kind == "array" else None
        return "" if not isinstance(items, dict) else "enum" if "enum" in items else str(items.get("type", "string"))

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("integer", "number")

    def accepts(self, value: Any) -> bool:
        if self.is_numeric:
            whole = self.kind == "number" or float(value).is_integer()
            return bool(whole and self.schema.get("minimum", value) <= value <= self.schema.get("maximum", value))
        return value in self.schema.get("enum", [value])


class Tool:
    def __init__(self, spec: ToolSpec, language: RequestLanguage) -> None:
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
        examples = [clause for example in spec.examples for clause in language.clauses(example)]
        self.examples = [(_stems(clause.words) - self.value_stems, clause.senses) for clause in examples]
        self.example_stems = {stem for stems, _ in self.examples for stem in stems}
        self.stems = self.name_stems.union(described, self.example_stems, *(p.stems for p in self.parameters))
        self.may_tell = spec.changes and is_named_as_reading(spec.name, language)
        self.tells = self.may_tell or not spec.changes
        self.words = tuple(word for sentence in sentences for word in sentence)
        self.senses = _senses(name) - {Sense.SHOW, Sense.CHANGE} if spec.changes else set()
        self._senses_by_value: dict[Any, set[Sense]] = defaultdict(set)
        for sentence in sentences if self.senses else ():
            self._learn_senses(sentence)

    def parameter(self, name: str) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)

    def senses_for(self, values: list[Any]) -> set[Sense]:
        """A sentence of the description that names a value says which verbs go with that value."""
        return next(
            (self._senses_by_value[v] for v in values if isinstance(v, str | int) and v in self._senses_by_value),
            self.senses,
        )

    def _learn_senses(self, sentence: tuple[Word, ...]) -> None:
        enums = (parameter for parameter in self.parameters if parameter.kind == "enum")
        named = [value for enum in enums for stems, value in enum.values.items() if holds(sentence, stems)]
        for value in named:
            self._senses_by_value[value] |= _senses(sentence)
        if not named:
            self.senses |= _senses(sentence)


class Catalogue:
    def __init__(self, specs: list[ToolSpec], language: RequestLanguage, meanings: Meanings) -> None:
        self.tools = [Tool(spec, language) for spec in specs]
        texts = [
            (tool, text)
            for tool in self.tools
            for text in (f"{spaced(tool.spec.name)}: {tool.spec.description}", *tool.spec.examples)
        ]
        self._described = [tool for tool, _ in texts]
        self._vectors = meanings.of_fixed([text for _, text in texts])
        # A parameter that several tools share names a thing, such as a device or a room. The others are settings.
        enums = [parameter for tool in self.tools for parameter in tool.parameters if parameter.kind == "enum"]
        uses = Counter(parameter.name for parameter in enums)
        self.things = {stems: (p.name, value) for p in enums if uses[p.name] > 1 for stems, value in p.values.items()}
        self.required_things = {parameter.name for parameter in enums if parameter.required}
        self._implied = {tool: self._things_in_description(tool) for tool in self.tools}
        self._by_stem: dict[str, list[Tool]] = defaultdict(list)
        for tool in self.tools:
            others = (*(parameter.stems for parameter in tool.parameters), *self._implied[tool])
            for stem in tool.name_stems.union(tool.value_stems, tool.example_stems, *others):
                self._by_stem[stem].append(tool)

    def touched_by(self, clause: Clause) -> list[Tool]:
        """Those that share a word with the clause, so that 200 tools cost what 5 do."""
        return list(dict.fromkeys(tool for stem in clause.content for tool in self._by_stem.get(stem, ())))

    def implied_by(self, tool: Tool) -> dict[str, Any]:
        """A tool that sets "the color of lights" is about the lights, though it has no parameter for them."""
        return dict(self._implied[tool].values())

    def _things_in_description(self, tool: Tool) -> dict[Stems, tuple[str, Any]]:
        things = self.things.items()
        return {stems: thing for stems, thing in things if not tool.parameter(thing[0]) and holds(tool.words, stems)}

    def nearest(self, meaning: Vectors, least: float) -> list[tuple[Tool, float]]:
        likeness: list[float] = (self._vectors @ meaning).tolist() if self._described else []
        pairs = sorted(zip(self._described, likeness, strict=True), key=lambda pair: pair[1])
        best = dict(pair for pair in pairs if pair[1] >= least)
        return sorted(best.items(), key=lambda pair: -pair[1])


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


def _parameter(
    name: str, schema: dict[str, Any], required: bool, spec: ToolSpec, language: RequestLanguage
) -> Parameter:
    def stems(text: str) -> Stems:
        return tuple(word.stem for word in language.analyse(spaced(text)))

    parameter = Parameter(name, schema, required, _stems(language.analyse(spaced(name))))
    options = schema["items"]["enum"] if parameter.item_kind == "enum" else schema.get("enum", [])
    named: dict[str, Any] = {str(value): value for value in options if isinstance(value, str | int)}
    if parameter.is_numeric:
        description = f"{spec.description}. {schema.get('description', '')}"
        numbers = re.findall(language.grammar.data["tools"]["named_number"], description)
        named = {name: float(number) for name, number in numbers if parameter.accepts(float(number))}
    parameter.values = {stems(text): value for text, value in named.items() if stems(text)}
    return parameter
