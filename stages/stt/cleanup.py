"""Remove what a recogniser writes that nobody said."""

import re
from difflib import SequenceMatcher

from stages.text.language import Language
from stages.text.words import words

_ANNOTATION = re.compile(r"\[[^\]]*\]?|\([^)]*\)?|\*[^*]*\*|[♪♫]+|<unk>")
_LOOP = re.compile(r"\b((?:[^\W\d][\w']*[\W_]+){1,12}?)\1{3,}", re.IGNORECASE)
MOST_REPEATED_WORD = 7  # people do say one word several times, as in a phone number


def _once(loop: re.Match[str]) -> str:
    is_meant = len(words(loop[1])) == 1 and len(words(loop[0])) <= MOST_REPEATED_WORD
    return loop[0] if is_meant else loop[1]


def clean(text: str, language: Language) -> str:
    text = _ANNOTATION.sub(" ", text)
    text = _LOOP.sub(_once, f"{text} ")
    text = " ".join(text.split()).strip("-– ")
    return text if words(text) and not language.is_never_meant(text) else ""


def without_wake_word(text: str, wake_word: str) -> str:
    """What follows the wake word, which a recogniser spells in many ways."""
    wanted, parts = "".join(words(wake_word)), text.split()

    def likeness(span: tuple[int, int]) -> float:
        return SequenceMatcher(None, wanted, "".join(words(" ".join(parts[slice(*span)])))).ratio()

    best = max(((start, start + size) for start in range(3) for size in range(1, 5)), key=likeness)
    return " ".join(parts[best[1] :]) if likeness(best) >= 0.55 else text
