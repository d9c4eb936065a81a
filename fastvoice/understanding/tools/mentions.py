"""Find the values that a clause gives to one tool's parameters."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import Clause, Mood, Topic
from fastvoice.understanding.tools import typed
from fastvoice.understanding.tools.catalogue import TELLING, Catalogue, Parameter, Stems, Tool
from stages.text.lexicon import Role, Sense

DETERMINERS = (Role.DEFINITE, Role.INDEFINITE, Role.ALL)


@dataclass
class Mention:
    parameter: str
    value: Any
    start: int  # among the clause's words
    end: int


class Mentions:
    def __init__(
        self,
        tool: Tool,
        clause: Clause,
        topic: Topic | None,
        catalogue: Catalogue,
        language: RequestLanguage,
        now: datetime,
        wanted: str = "",
    ) -> None:
        """`wanted` is the parameter that was asked for, if the clause is an answer."""
        self.mentions: list[Mention] = []
        telling = (index for index, word in enumerate(clause.words) if word.role in TELLING)
        degrees = language.grammar.words("degree")
        self.free = {index for index in telling if clause.words[index].text not in degrees}  # not accounted for
        self.options: list[Any] = []  # if a name that was said fits several values
        self.needs_model = False  # a number could belong to several parameters
        self._covered: set[int] = set()
        self._wanted = wanted
        self._tool = tool
        self._clause = clause
        self._words = clause.words
        self._topic = topic
        self._catalogue = catalogue
        self._language = language
        to_account_for = len(self.free)
        self._find_named_values()
        self._find_moments(now)
        self._find_numbers()
        others = {self._words[index].stem for index in self.free}
        self.follows_an_example = any(
            stems and stems <= others and senses == clause.senses for stems, senses in tool.examples
        )
        self.name_share = 1 if self.follows_an_example else len(others & tool.name_stems) / max(1, len(tool.name_stems))
        self.uses_tool_words = bool(others & tool.stems)
        self.free = {index for index in self.free if self._words[index].stem not in tool.stems}
        self._find_partial_values()
        self._find_text()
        self._gather_lists()
        self.accounted_for = to_account_for - len(self.free)

    def has(self, parameter: str) -> bool:
        return any(mention.parameter == parameter for mention in self.mentions)

    def covers(self, index: int) -> bool:
        return index in self._covered

    def is_a_name(self, mention: Mention) -> bool:
        """A name from the schema says much about which tool is meant. A number or free text says little."""
        parameter = self._tool.parameter(mention.parameter)
        return self._words[mention.start].role is not Role.NUMBER and (not parameter or bool(parameter.values))

    def _take(self, parameter: str, value: Any, start: int, end: int) -> None:
        self.mentions.append(Mention(parameter, value, start, end))
        self._cover(start, end)

    def _cover(self, start: int, end: int) -> None:
        self.free -= set(range(start, end))
        self._covered |= set(range(start, end))

    def _find_moments(self, now: datetime) -> None:
        """Several of one type fill their parameters in order, as in "from Monday to Friday"."""
        for kind in typed.MOMENTS:
            parameters = [p for p in self._tool.parameters if p.kind == kind and self._wanted in ("", p.name)]
            found = typed.moments(kind, self._clause, now, self._language.grammar) if parameters else []
            for parameter, (first, *others) in zip(parameters, found, strict=False):
                self._take(parameter.name, *first)
                for span in others:
                    self._cover(span.start, span.end)

    def _gather_lists(self) -> None:
        """All that was said for a list is one value."""
        for parameter in self._tool.parameters:
            said = [mention for mention in self.mentions if mention.parameter == parameter.name]
            if parameter.item_kind and said:
                self.mentions = [mention for mention in self.mentions if mention not in said]
                self._take(parameter.name, [mention.value for mention in said], said[0].start, said[-1].end)

    def _find_named_values(self) -> None:
        own = {stems: (p.name, value) for p in self._tool.parameters for stems, value in p.values.items()}
        known: dict[Stems, tuple[str, Any]] = self._catalogue.things | own
        stems = tuple(word.stem for word in self._words)
        start = 0
        while start < len(stems):
            end = next((end for end in range(min(len(stems), start + 5), start, -1) if stems[start:end] in known), 0)
            if end and (end > start + 1 or self._words[start].role is not Role.PLACE):
                parameter, value = known[stems[start:end]]
                last = self.mentions[-1] if self.mentions else None
                if (
                    last and (last.parameter, last.end) == (parameter, start) and not self._is_a_list(parameter)
                ):  # "the play corner lights"
                    last.end = end
                    self._cover(start, end)
                else:
                    self._take(parameter, value, start, end)
            start = end or start + 1

    def _is_a_list(self, name: str) -> bool:
        parameter = self._tool.parameter(name)
        return bool(parameter and parameter.item_kind)

    def _find_numbers(self) -> None:
        numeric = [p for p in self._tool.parameters if p.is_numeric and not self.has(p.name)]
        for parameter in numeric:
            if length := typed.length(parameter.name, self._clause, self._language.grammar):
                self._take(parameter.name, *length)
        numbers = [index for index in sorted(self.free) if self._words[index].role is Role.NUMBER]
        for parameter in (p for p in self._tool.parameters if p.item_kind in ("integer", "number")):
            for index in numbers:
                number = float(self._words[index].text)
                self._take(parameter.name, int(number) if number.is_integer() else number, index, index + 1)
        unplaced = [index for index in sorted(self.free) if not self._place_number(index, numeric)]
        required = [p for p in numeric if p.required and not self.has(p.name)]
        if len(unplaced) == len(required):  # they come in the order of the parameters
            for index, parameter in zip(unplaced, required, strict=True):
                self._take(parameter.name, self._number(index, parameter), index, index + 1)
        elif unplaced:
            self.needs_model = True
            self.free -= set(unplaced)

    def _place_number(self, index: int, numeric: list[Parameter]) -> bool:
        """False if several parameters could take it."""
        open_ones = [p for p in numeric if not self.has(p.name) and self._wanted in ("", p.name)]
        takers = [p for p in open_ones if (value := self._number(index, p)) is not None and p.accepts(value)]
        after = {word.stem for word in self._words[index + 1 : index + 2]}
        before = {word.stem for word in self._words[max(0, index - 2) : index]}
        named = [p for p in takers if p.stems & after] or [p for p in takers if p.stems & before]
        is_a_count = self._words[index].role is Role.NUMBER and after & self._tool.name_stems
        if is_a_count and not named:  # "two dice" says how many, and nothing else
            how_many = self._language.grammar.words("how_many")
            takers = [p for p in takers if not how_many.isdisjoint(p.name.split("_"))]
        takers = named or takers
        restated = (m for m in self.mentions for p in numeric if m.parameter == p.name)
        if not takers and any(mention.value == self._number(index, numeric[0]) for mention in restated):
            self.free.discard(index)  # "full, 100 percent"
        elif len(takers) == 1:
            self._take(takers[0].name, self._number(index, takers[0]), index, index + 1)
        return len(takers) <= 1

    def _number(self, index: int, parameter: Parameter) -> float | None:
        word = self._words[index]
        if word.role is Role.NUMBER:
            return float(word.text)
        low, high = parameter.schema.get("minimum"), parameter.schema.get("maximum")
        return None if word.share is None or low is None or high is None else max(low, round(word.share * high))

    def _find_partial_values(self) -> None:
        """ "The garage" can only be the garage door, but "the door" may be one of several."""
        mentioned = {word.stem for mention in self.mentions for word in self._words[mention.start : mention.end]}
        self.free = {index for index in self.free if self._words[index].stem not in mentioned}
        for parameter in self._tool.parameters:
            if not parameter.required or parameter.kind != "enum" or self.has(parameter.name):
                continue
            parts = {stem for stems in parameter.values for stem in stems}
            indices = [index for index, word in enumerate(self._words) if word.role in TELLING and word.stem in parts]
            said = {self._words[index].stem for index in indices}
            options = [value for stems, value in parameter.values.items() if said and said <= set(stems)]
            recent = [thing.get(parameter.name) for thing in self._topic.things] if self._topic else []
            if Sense.LOCK in self._clause.senses and self._tool.senses:  # locking the wrong thing does no harm
                options = [option for option in options if Sense.LOCK in self._tool.senses_for([option])]
            options = [option for option in options if option in recent] or options
            if len(options) == 1:
                self._take(parameter.name, options[0], indices[0], indices[-1] + 1)
            elif options:
                self.options = options
                self.free -= set(indices)

    def _find_text(self) -> None:
        """With one text parameter, the words that are left are its value, if they stand where a value would."""
        texts = [p for p in self._tool.parameters if "string" in (p.kind, p.item_kind)]
        if wanted := next((p for p in texts if p.name == self._wanted), None):
            self._take_text(wanted, 0, len(self._words))
            return
        left = self.free - {0} if self._clause.wants_words else self.free  # "tell me" is no part of a value
        if len(texts) != 1 or not left or not self.name_share:
            return
        start, end = min(left), max(left) + 1
        before = next((word for word in reversed(self._words[:start]) if word.role not in DETERMINERS), None)
        introduced = before and before.role in (Role.PLACE, Role.PURPOSE)
        opens_with_its_name = self._clause.mood is Mood.FRAGMENT and self._words[0].stem in self._tool.name_stems
        is_object = start > 0 and (self._clause.mood is Mood.COMMAND or opens_with_its_name) and not self._clause.asks
        opens_phrase = start == 0 or self._words[start - 1].role in DETERMINERS
        qualifies = opens_phrase and end < len(self._words) and self._words[end].stem in self._tool.name_stems
        qualifies = qualifies and not (start == 0 and self._clause.verb)
        overlaps = any(start <= mention.start < end for mention in self.mentions)
        if (introduced or is_object or qualifies) and not overlaps:
            if is_object and not qualifies and all(mention.start < start for mention in self.mentions):
                end = len(self._words) if not texts[0].item_kind else end
            self._take_text(texts[0], start, end)

    def _take_text(self, parameter: Parameter, start: int, end: int) -> None:
        texts = typed.items(self._clause, start, end) if parameter.item_kind else [self._clause.as_said(start, end)]
        for text in texts:
            self._take(parameter.name, text, start, end)
