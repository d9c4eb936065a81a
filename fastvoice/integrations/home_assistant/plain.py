"""Whether a command says only what to do, and to what.

The ways to say "later" have no end, so this lists what may be said, and any other word counts against the command.
"""

from collections.abc import Set
from itertools import groupby

from fastvoice.understanding.meaning import Clause
from fastvoice.understanding.values.pieces import pieces
from stages.text.grammar import Grammar
from stages.text.lexicon import Role, Word

_PREPOSITIONS = (Role.PLACE, Role.PURPOSE)


def names_a_time(clause: Clause, grammar: Grammar) -> bool:
    """It says when, or for how long. So it does with "at Christmas", even beside a Christmas tree."""
    innocent = {index for found in grammar["not_a_time"].scan(clause.tokens) for index in found.indices}
    timed = (piece for piece in pieces(clause.tokens, grammar) if piece.end - 1 not in innocent)
    return any(timed) or bool(grammar["put_off"].find(clause.tokens))


def is_plain(clause: Clause, things: Set[str], grammar: Grammar) -> bool:
    """`things` are the stems of the words in the names of what can be commanded."""
    words = [word for index, word in enumerate(clause.words) if index != clause.verb_at]
    return all(_is_accounted_for(opening, rest, things, grammar) for opening, rest in _phrases(words))


def _phrases(words: list[Word]) -> list[tuple[str, list[Word]]]:
    """Each run of words, with the preposition before it."""
    phrases, opening = [], ""
    for are_prepositions, run in groupby(words, lambda word: word.role in _PREPOSITIONS):
        if are_prepositions:
            opening = list(run)[-1].text
        else:
            phrases.append((opening, list(run)))
    return phrases


def _is_accounted_for(preposition: str, words: list[Word], things: Set[str], grammar: Grammar) -> bool:
    settings = grammar.words("setting")
    has_level = preposition in grammar.words("before_a_level") or any(word.text in settings for word in words)

    def is_known(word: Word) -> bool:
        is_value = word.text in settings or word.share is not None or (word.role is Role.NUMBER and has_level)
        return is_value or word.stem in things or word.text in grammar.words("the_house")

    def needs_to_be_known(word: Word) -> bool:
        opens_a_clause = word.role is Role.OTHER and word.text in grammar.words("subject")  # "as we leave"
        return opens_a_clause or (word.role in (Role.CONTENT, Role.NUMBER) and word.text not in grammar.words("degree"))

    if not all(is_known(word) for word in words if needs_to_be_known(word)):
        return False
    return not preposition or any(map(is_known, words))  # "in a bit" has no word of substance
