"""Which words a language has, and how any word sounds."""

import functools
import re

from rapidfuzz.distance import Levenshtein

from stages.sound.phonemes import phonemiser

CACHED_WORDS = 4096
SHORTEST_PART_LETTERS = 3  # of a compound such as "mudroom"
# One symbol for each sound, and for sounds that speakers do not keep apart.
_SYMBOLS = {
    "aɪ": "I", "aʊ": "W", "eɪ": "A", "ɔɪ": "Y", "oʊ": "O", "dʒ": "ʤ", "tʃ": "ʧ",
    "ɚ": "əɹ", "ɜ": "əɹ", "ɐ": "ə", "ʌ": "ə", "ᵻ": "ɪ", "o": "ɔ", "ɾ": "t", "ʔ": "t", "ˈ": "", "ˌ": "", "ː": "",
}  # fmt: skip
_SYMBOL = re.compile("|".join(_SYMBOLS))
_VOWELS = "aeiuyæøœɑɒɔəɛɪʊAIOWY"
_ALIKE = (_VOWELS, "pb", "td", "kɡ", "fvθð", "sz", "ʃʒʧʤ", "mnŋ")
_TO_KIND = {ord(sound): kind[0] for kind in _ALIKE for sound in kind}
_AFTER_A_VOWEL = re.compile(f"(?<=[{_VOWELS}]).*")


class Dictionary:
    def __init__(self, code: str) -> None:
        """`code` is as in `stt.language`."""
        from spellchecker import SpellChecker

        self.sounds = functools.lru_cache(CACHED_WORDS)(self._sounds)
        is_listed = code in SpellChecker.languages()
        self._words = frozenset(SpellChecker(language=code)) if is_listed else None
        self._phonemise = phonemiser("en-us" if code == "en" else code)
        try:
            self._phonemise("a")
        except RuntimeError:  # espeak has no such voice
            self._phonemise = phonemiser("en-us")

    def has(self, word: str) -> bool:
        """No list holds every owner's name. With no list for the language, any word may be real."""
        return self._words is None or word in self._words or "'" in word

    def may_be_compound(self, word: str) -> bool:
        cuts = range(SHORTEST_PART_LETTERS, len(word) - SHORTEST_PART_LETTERS + 1)
        return any(self.has(word[:cut]) and self.has(word[cut:]) for cut in cuts)

    def _sounds(self, word: str) -> str:
        phonemes = "".join(symbol for sentence in self._phonemise(word) for symbol in sentence if symbol.isalpha())
        return _SYMBOL.sub(lambda found: _SYMBOLS[found[0]], phonemes)


@functools.cache
def load_dictionary(code: str) -> Dictionary:
    return Dictionary(code)


def run_together(sounds: list[str]) -> str:
    """A sound that ends one word and begins the next is said once."""
    return re.sub(r"(.)\1", r"\1", "".join(sounds))


def blurred(sounds: str) -> str:
    """With no difference between sounds that are easily confused."""
    return sounds.translate(_TO_KIND)


def distance(one: str, other: str) -> float:
    """How many sounds differ. One that is easily confused with its counterpart counts as a half."""
    return (Levenshtein.distance(one, other) + Levenshtein.distance(blurred(one), blurred(other))) / 2


def opening(sounds: str) -> str:
    """Up to the first vowel, and with it."""
    return _AFTER_A_VOWEL.sub("", sounds)
