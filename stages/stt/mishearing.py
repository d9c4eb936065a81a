"""Whether what a recogniser wrote is a mishearing of part of a name, or other words that were really said.

Spelling cannot tell: "goat" is spelt more like "oat" than "Shivon" is like "Siobhan". But a mishearing sounds like what
was said, and is often no word at all. So the more ordinary the written words, the closer their sound must be.
"""

from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from stages.stt.dictionary import distance, opening, run_together
from stages.text.lexicon import Role

# The share of its sounds that may differ: alone, and beside a word of the name that was heard right.
FOR_NO_WORD = 0.2, 0.3
FOR_SEVERAL_WORDS = 0.1, 0.2
LONG_WORD_LETTERS = 7  # few words that long are one letter from another


@dataclass(frozen=True)
class Term:
    """A word, out of its sentence."""

    text: str
    stem: str
    role: Role
    sounds: str
    is_real: bool
    may_be_compound: bool


Terms = tuple[Term, ...]


@dataclass(frozen=True)
class Difference:
    start: int  # among the words that may be the name
    written: Terms
    meant: Terms
    ends_the_name: bool

    @property
    def is_word_for_word(self) -> bool:
        return len(self.written) == len(self.meant) == 1

    @property
    def distance(self) -> float:
        return distance(sounds_of(self.written), sounds_of(self.meant))


@dataclass(frozen=True)
class Clues:
    """What else suggests that the name was said."""

    has_exact_word: bool
    is_definite: bool  # "the" or "my" comes before it, so it is something that exists
    is_in_a_command: bool
    has_several_words: bool
    is_listed: bool  # in `stt.vocabulary`

    @property
    def outweigh_real_words(self) -> bool:
        """Without these, words that sound like a name are as likely to be themselves."""
        return self.is_listed or (self.has_several_words and (self.is_definite or self.is_in_a_command))


def sounds_of(terms: Terms) -> str:
    return run_together([term.sounds for term in terms])


def is_mishearing(difference: Difference, clues: Clues) -> bool:
    if _must_stay(difference, clues):
        return False
    share = difference.distance / max(1, len(sounds_of(difference.meant)))
    if unlisted := [term for term in difference.written if not term.is_real]:
        allowed = FOR_SEVERAL_WORDS if all(term.may_be_compound for term in unlisted) else FOR_NO_WORD
        return share <= allowed[clues.has_exact_word]
    if not clues.outweigh_real_words:
        return False
    if not difference.is_word_for_word:
        return share <= FOR_SEVERAL_WORDS[clues.has_exact_word]
    return share == 0 or _is_slip(difference, clues)


def _must_stay(difference: Difference, clues: Clues) -> bool:
    written, meant = difference.written, difference.meant
    if not written or not meant:
        return True  # no word is added or dropped
    if any(term.role in (Role.ACTION, Role.NUMBER) for term in (*written, *meant)):
        return True
    if difference.is_word_for_word:
        return written[0].role is not Role.CONTENT or written[0].stem == meant[0].stem
    # A small word beside a name belongs to the sentence, unless it lies between "the" and the rest of the name.
    is_enclosed = clues.is_definite and not difference.ends_the_name
    return not is_enclosed and any(term.role is not Role.CONTENT for term in (written[0], written[-1]))


def _is_slip(difference: Difference, clues: Clues) -> bool:
    """A real word that sounds different was most likely meant, so this needs every clue."""
    if not (clues.has_exact_word and clues.is_definite):
        return False
    written, meant = difference.written[0], difference.meant[0]
    if len(written.text) >= LONG_WORD_LETTERS and written.text[:2] == meant.text[:2]:
        return Levenshtein.distance(written.text, meant.text) == 1
    # Closing consonants are faint. But earlier words say which one is meant: a desk light is no deck light.
    only_closes_otherwise = opening(written.sounds) == opening(meant.sounds) and difference.distance <= 1
    return only_closes_otherwise and difference.ends_the_name and clues.is_in_a_command
