"""Remove what a recogniser writes that nobody said."""

import re
from difflib import SequenceMatcher

from stages.language import Language
from stages.language.words import words

_ANNOTATION = re.compile(r"\[[^\]]*\]?|\([^)]*\)?|\*[^*]*\*|[♪♫]+|<unk>")
_LOOP = re.compile(r"\b((?:[^\W\d][\w']*[\W_]+){1,12}?)\1{3,}", re.IGNORECASE)


def clean(text: str, language: Language) -> str:
    text = _ANNOTATION.sub(" ", text)
    text = _LOOP.sub(r"\1", f"{text} ")
    text = " ".join(text.split()).strip("-– ")
    return text if words(text) and not language.is_never_meant(text) else ""


def without_wake_word(text: str, wake_word: str) -> str:
    """What follows the wake word, which a recogniser spells in many ways."""
    wanted, parts = "".join(words(wake_word)), text.split()

    def likeness(span: tuple[int, int]) -> float:
        return SequenceMatcher(None, wanted, "".join(words(" ".join(parts[slice(*span)])))).ratio()

    best = max(((start, start + size) for start in range(3) for size in range(1, 5)), key=likeness)
    return " ".join(parts[best[1] :]) if likeness(best) >= 0.55 else text
