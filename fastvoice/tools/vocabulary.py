"""What the tools let this user say, for the recogniser."""

from fastvoice.dialogue.routing.catalogue import Tool, spaced
from fastvoice.dialogue.routing.house import House
from fastvoice.tools.skills import Skills
from stages.language import Language
from stages.messages.hearing import Expect
from stages.messages.writing import ToolSpec

MOST_NAMES = 1000


def expected_words(
    specs: list[ToolSpec], language: Language, house: House | None = None, skills: Skills | None = None
) -> Expect:
    has_skills = any(spec.built_in for spec in specs)
    names: list[str] = []
    if has_skills and skills:
        names += [language.say("timer.title", name=name) for name in skills.timer_names() if name]
        names += [name for title, items in skills.lists().items() for name in (title, *items)]
    if house:
        names += house.vocabulary
    for spec in specs:
        if not spec.built_in:
            enums = (parameter for parameter in Tool(spec, language).parameters if parameter.kind == "enum")
            names += [spaced(str(value)) for enum in enums for value in enum.values.values()]
            names.append(spaced(spec.name).lower())
    return Expect(language.say("hearing.skills") if has_skills else "", list(dict.fromkeys(names))[:MOST_NAMES])
