"""Whether a command says only what to do, and to what.

The ways to say "later" have no end, so this lists what may be said, and any other word counts against the command.
"""

from collections.abc import Set
from itertools import groupby

from stages.language.english.lexicon import SUBJECTS, stem
from stages.language.meaning import Clause, Role, Word

_UNITS = "percent degrees kelvin celsius fahrenheit"
_QUALITIES = (
    "brightness brighter dimmer darker colour temperature warm warmer cool cooler cold hot "
    "volume loud louder quiet quieter speed fast faster slow slower position level high higher low medium"
)
_COLOURS = "white black red orange yellow green blue purple violet pink brown turquoise"
_SETTINGS = frozenset(map(stem, f"{_UNITS} {_QUALITIES} {_COLOURS}".split()))
_THE_HOUSE = ("here", "house", "home")
_DEGREES = ("bit", "little")
_PREPOSITIONS = (Role.PLACE, Role.PURPOSE)


def is_plain(clause: Clause, things: Set[str]) -> bool:
    """`things` are the stems of the words in the names of what can be commanded."""
    words = [word for word in clause.words if word.text != clause.verb]
    return all(_is_accounted_for(opening, rest, things) for opening, rest in _phrases(words))


def _phrases(words: list[Word]) -> list[tuple[str, list[Word]]]:
    """Each run of words, with the preposition before it."""
    phrases, opening = [], ""
    for are_prepositions, run in groupby(words, lambda word: word.role in _PREPOSITIONS):
        if are_prepositions:
            opening = list(run)[-1].text
        else:
            phrases.append((opening, list(run)))
    return phrases


def _is_accounted_for(preposition: str, words: list[Word], things: Set[str]) -> bool:
    has_level = preposition == "to" or any(word.stem in _SETTINGS for word in words)

    def is_known(word: Word) -> bool:
        is_value = word.stem in _SETTINGS or word.share is not None or (word.role is Role.NUMBER and has_level)
        return is_value or word.stem in things or word.text in _THE_HOUSE

    def needs_to_be_known(word: Word) -> bool:
        opens_a_clause = word.role is Role.OTHER and word.text in SUBJECTS  # "as we leave"
        return opens_a_clause or (word.role in (Role.CONTENT, Role.NUMBER) and word.text not in _DEGREES)

    if not all(is_known(word) for word in words if needs_to_be_known(word)):
        return False
    return not preposition or any(map(is_known, words))  # "in a bit" has no word of substance
