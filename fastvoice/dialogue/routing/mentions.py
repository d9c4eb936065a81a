"""Find the values that a clause gives to one tool's parameters."""

from dataclasses import dataclass
from typing import Any

from fastvoice.dialogue.routing.catalogue import TELLING, Catalogue, Parameter, Stems, Tool
from stages.language import Language
from stages.language.meaning import Clause, Mood, Role, Sense, Topic

DETERMINERS = (Role.DEFINITE, Role.INDEFINITE, Role.ALL)


@dataclass
class Mention:
    parameter: str
    value: Any
    start: int  # among the clause's words
    end: int


class Mentions:
    def __init__(
        self, tool: Tool, clause: Clause, topic: Topic | None, catalogue: Catalogue, language: Language
    ) -> None:
        self.mentions: list[Mention] = []
        self.free = {index for index, word in enumerate(clause.words) if word.role in TELLING}  # not accounted for
        self.options: list[Any] = []  # if a name that was said fits several values
        self.needs_model = False  # a number could belong to several parameters
        self._tool = tool
        self._clause = clause
        self._words = clause.words
        self._topic = topic
        self._catalogue = catalogue
        self._language = language
        to_account_for = len(self.free)
        self._find_named_values()
        self._find_numbers()
        others = {self._words[index].stem for index in self.free}
        self.name_share = len(others & tool.name_stems) / max(1, len(tool.name_stems))
        self.uses_tool_words = bool(others & tool.stems)
        self.free = {index for index in self.free if self._words[index].stem not in tool.stems}
        self._find_partial_values()
        self._find_text()
        self.accounted_for = to_account_for - len(self.free)

    def has(self, parameter: str) -> bool:
        return any(mention.parameter == parameter for mention in self.mentions)

    def covers(self, index: int) -> bool:
        return any(mention.start <= index < mention.end for mention in self.mentions)

    def is_a_name(self, mention: Mention) -> bool:
        """A name from the schema says much about which tool is meant. A number or free text says little."""
        parameter = self._tool.parameter(mention.parameter)
        return self._words[mention.start].role is not Role.NUMBER and not (parameter and parameter.kind == "string")

    def _take(self, parameter: str, value: Any, start: int, end: int) -> None:
        self.mentions.append(Mention(parameter, value, start, end))
        self.free -= set(range(start, end))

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
                if last and (last.parameter, last.end) == (parameter, start):  # "the play corner lights"
                    last.end = end
                    self.free -= set(range(start, end))
                else:
                    self._take(parameter, value, start, end)
            start = end or start + 1

    def _find_numbers(self) -> None:
        numeric = [p for p in self._tool.parameters if p.is_numeric and not self.has(p.name)]
        for parameter in numeric:
            if (amount := self._language.amount_in(self._clause, parameter.name)) is not None:
                numbers = [index for index in sorted(self.free) if self._words[index].role is Role.NUMBER] or [0]
                self._take(parameter.name, amount, numbers[0], min(len(self._words), numbers[-1] + 2))
        for index in sorted(self.free):
            beside = {word.stem for word in self._words[max(0, index - 2) : index + 2]}
            open_ones = [p for p in numeric if not self.has(p.name)]
            takers = [p for p in open_ones if (value := self._number(index, p)) is not None and p.accepts(value)]
            takers = [p for p in takers if p.stems & beside] or takers
            restated = (m for m in self.mentions for p in numeric if m.parameter == p.name)
            if any(mention.value == self._number(index, numeric[0]) for mention in restated):  # "full, 100 percent"
                self.free.discard(index)
            elif len(takers) == 1:
                self._take(takers[0].name, self._number(index, takers[0]), index, index + 1)
            elif takers:
                self.needs_model = True
                self.free.discard(index)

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
        texts = [parameter for parameter in self._tool.parameters if parameter.kind == "string"]
        left = self.free - {0} if self._clause.wants_words else self.free  # "tell me" is no part of a value
        if len(texts) != 1 or not left or not self.name_share:
            return
        start, end = min(left), max(left) + 1
        before = next((word for word in reversed(self._words[:start]) if word.role not in DETERMINERS), None)
        introduced = before and before.role in (Role.PLACE, Role.PURPOSE)
        is_object = start > 0 and self._clause.mood is Mood.COMMAND and not self._clause.asks
        opens_phrase = start == 0 or self._words[start - 1].role in DETERMINERS
        qualifies = opens_phrase and end < len(self._words) and self._words[end].stem in self._tool.name_stems
        qualifies = qualifies and not (start == 0 and self._clause.verb)
        overlaps = any(start <= mention.start < end for mention in self.mentions)
        if (introduced or is_object or qualifies) and not overlaps:
            if is_object and not qualifies and all(mention.start < start for mention in self.mentions):
                end = len(self._words)
            text = " ".join(word.text for word in self._words[start:end])
            self._take(texts[0].name, self._clause.as_said(text), start, end)
