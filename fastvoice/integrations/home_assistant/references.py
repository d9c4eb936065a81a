"""What "it" and "and the bedroom" mean, after a sentence for Home Assistant."""

from fastvoice.integrations.home_assistant.house import House
from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import Clause, Mood, Situation
from stages.text.lexicon import Role


def only_names(clause: Clause, house: House) -> bool:
    """It says which thing or place, and nothing about it."""
    phrase = house.phrase_in(clause).split()
    telling = (word for word in clause.words if word.role in (Role.CONTENT, Role.NUMBER, Role.ACTION))
    return bool(phrase) and clause.mood is Mood.FRAGMENT and all(word.text in phrase for word in telling)


def resolved(clause: Clause, situation: Situation, house: House, language: RequestLanguage) -> Clause:
    """The clause itself, if it refers to nothing."""
    if not (topic := situation.about("home")):
        return clause
    last: Clause = topic.arguments["clause"]
    text = ""
    if only_names(clause, house):
        follows_up = situation.fresh and (clause.continues or clause.corrects or last.asks)
        text = _said_again(last, clause, house, language) if follows_up else ""
    elif clause.has(Role.PRONOUN) and not house.phrase_in(clause):
        text = " ".join(house.phrase_in(last) if word.role is Role.PRONOUN else word.text for word in clause.words)
    return next(iter(language.clauses(text)), clause)


def _said_again(last: Clause, clause: Clause, house: House, language: RequestLanguage) -> str:
    """Of another thing; or of the same kind of thing in another place."""
    old, new = house.phrase_in(last), house.phrase_in(clause)
    if new == house.place_in(clause):
        if not (kind := house.kind_in(last)):
            return ""
        new = language.say("home.kind_in_place", kind=kind, place=new)
    return last.text.replace(old, new, 1)
