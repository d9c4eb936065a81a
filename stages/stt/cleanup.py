"""Remove what a recogniser writes that nobody said."""

import re
from difflib import SequenceMatcher

from stages.words import words

_ANNOTATION = re.compile(r"\[[^\]]*\]?|\([^)]*\)?|\*[^*]*\*|[♪♫]+|<unk>")
_LOOP = re.compile(r"\b((?:[^\W\d][\w']*[\W_]+){1,12}?)\1{3,}", re.IGNORECASE)
# Whisper learnt these from subtitles, and writes them when it hears nothing.
_NEVER_MEANT = re.compile(r"(thanks|thank you) for watching.*|(please )?(like and )?subscribe|subtitles by .*")
_OFTEN_INVENTED = {"you", "thank you", "thanks", "bye", "bye bye", "so", "oh", "the", "i", "okay", "yeah", "the end"}


def clean(text: str) -> str:
    text = " ".join(_LOOP.sub(r"\1", _ANNOTATION.sub(" ", text) + " ").split()).strip("-– ")
    said = " ".join(words(text))
    return text if said and not _NEVER_MEANT.fullmatch(said) else ""


def is_often_invented(text: str) -> bool:
    return " ".join(words(text)) in _OFTEN_INVENTED


def without_wake_word(text: str, wake_word: str) -> str:
    """What follows the wake word, which a recogniser spells in many ways."""
    wanted, parts = "".join(words(wake_word)), text.split()

    def likeness(span: tuple[int, int]) -> float:
        return SequenceMatcher(None, wanted, "".join(words(" ".join(parts[slice(*span)])))).ratio()

    best = max(((start, start + size) for start in range(3) for size in range(1, 5)), key=likeness)
    return " ".join(parts[best[1] :]) if likeness(best) >= 0.55 else text
