"""English. Larger parts are imported at first use, since each stage needs only some of them."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path

from stages.language.english import clauses, durations, house, lexicon, phrases, plain, spoken
from stages.language.english.normal import normalise, without_punctuation
from stages.language.meaning import Clause, Reading, Situation, Word
from stages.messages.writing import ToolCall, ToolSpec

_OTHER_LANGUAGES_VOICE = re.compile(r"(?!en_)[a-z]{2}_[A-Z]{2}-")
_SKILL_NOUN = re.compile(r"\b(?:timer|alarm|reminder|(?:the|my|our) (?:\w+ )?list)s?\b")
_NAMED_NUMBER = re.compile(r"([A-Za-z][A-Za-z ]*?) (?:is|means|=) (-?\d+(?:\.\d+)?)")


class English:
    is_never_meant = staticmethod(phrases.is_never_meant)
    is_often_invented = staticmethod(phrases.is_often_invented)
    remark = staticmethod(phrases.remark)
    goes_on = staticmethod(phrases.goes_on)
    joined = staticmethod(phrases.joined)
    is_apology = staticmethod(phrases.is_apology)
    quantity_in = staticmethod(clauses.quantity_in)
    clauses = staticmethod(clauses.clauses)
    things_named = staticmethod(house.things_named)
    is_plain = staticmethod(plain.is_plain)
    reading_needs_next_word = staticmethod(spoken.needs_next_word)
    spoken = staticmethod(spoken.spoken)

    def analyse(self, text: str) -> tuple[Word, ...]:
        return lexicon.analyse(without_punctuation(normalise(text)))

    def read(self, clause: Clause, situation: Situation) -> Reading | None:
        from stages.language.english.requests import read

        return read(clause, situation)

    def names_a_skill(self, clause: Clause) -> bool:
        return bool(_SKILL_NOUN.search(clause.text))

    def names_a_time(self, clause: Clause) -> bool:
        from stages.language.english.moments import is_named_in

        return is_named_in(clause.text) or bool(self.amount_in(clause, "seconds"))

    def amount_in(self, clause: Clause, unit: str) -> float | None:
        return durations.amount_in(clause.text, unit)

    def named_numbers(self, description: str) -> Mapping[str, float]:
        return {name: float(number) for name, number in _NAMED_NUMBER.findall(description)}

    def examples(self) -> Mapping[str, list[str]]:
        table = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
        return {want: lines.strip().splitlines() for want, lines in table.items()}

    def templates(self, tools: list[ToolSpec]) -> Callable[[str], ToolCall | None]:
        from stages.language.english.templates import DirectRoutes

        return DirectRoutes(tools).match

    def say(self, reply: str, /, **values: object) -> str:
        from stages.language.english.replies import say

        return say(reply, values)

    def is_spoken_by(self, voice: str) -> bool:
        return not _OTHER_LANGUAGES_VOICE.match(voice)
