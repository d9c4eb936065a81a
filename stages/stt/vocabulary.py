"""What this user is likely to say, for a recogniser to lean toward."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from stages.language import Language
from stages.language.meaning import Role
from stages.language.words import words

MOST_NAMES_SHOWN = 8
NEARLY_SPELT, SHORTEST_RESPELT = 0.82, 6


def _trigrams(text: str) -> set[str]:
    joined = f" {' '.join(words(text))} "
    return {joined[index : index + 3] for index in range(len(joined) - 2)}


class Vocabulary:
    def __init__(self, language: Language, own: Sequence[str], sentences: str = "", names: Sequence[str] = ()) -> None:
        """`own` names are the user's setting. `sentences` show what the tools take, and `names` what they hold."""
        self._own = list(own)
        self._sentences = sentences
        self._names = {name: _trigrams(name) for name in (*own, *names)}
        telling = (word for word in language.analyse(f"{sentences} {' '.join(names)}") if word.role in _TELLING)
        self.words = {word.text for word in telling} | set(words(" ".join(own)))

    def prompt_for(self, heard: str) -> str:
        """There may be hundreds of names, so only those spelt most like what was first heard are shown."""
        sounds = _trigrams(heard)

        def likeness(name: str) -> float:
            return len(self._names[name] & sounds) / max(1, len(self._names[name])) + (name in self._own)

        nearest = sorted(self._names, key=likeness)[-MOST_NAMES_SHOWN:]
        return f"{self._sentences} {', '.join(nearest)}{'.' * bool(nearest)}".strip()

    def respelt(self, text: str) -> str:
        """For a recogniser that takes no prompt. Single common words are too easily mistaken, so they are left."""
        for name in self._names:
            if len(name) >= SHORTEST_RESPELT and (name in self._own or " " in name):
                text = _with_name(text, name)
        return text


_TELLING = (Role.CONTENT, Role.ACTION)


def _with_name(text: str, name: str) -> str:
    parts = text.split()
    matcher = SequenceMatcher(None, b="".join(words(name)))
    for length in len(name.split()), len(name.split()) + 1:
        for start in range(len(parts) - length + 1):
            span = parts[start : start + length]
            matcher.set_seq1("".join(words(" ".join(span))))
            if matcher.real_quick_ratio() >= NEARLY_SPELT and matcher.ratio() >= NEARLY_SPELT:
                punctuation = span[-1][len(span[-1].rstrip(".,?!")) :]
                return " ".join([*parts[:start], name + punctuation, *parts[start + length :]])
    return text
