"""The user's language, as far as hearing and speaking need it. It is data, in the folder that has its code."""

import functools
import importlib
import re
from collections.abc import Iterable
from pathlib import Path

import regex

from stages.text.grammar import Grammar
from stages.text.lexicon import Lexicon, Role, Word
from stages.text.replies import Replies
from stages.text.spelling import Speller
from stages.text.words import left_open, words

RECENT_SENTENCES = 8  # several steps ask about one
_CAPITALISED = regex.compile(r"\b\p{Lu}[\w-]*(?: \p{Lu}[\w-]*)*")
_VOICES_LANGUAGE = re.compile(r"([a-z]{2})_[A-Z]{2}-")


class Language:
    def __init__(self, code: str, more_files: Iterable[Path] = ()) -> None:
        self.code = code
        self.grammar = Grammar([*sorted((Path(__file__).parent / code).glob("*.toml")), *more_files])
        self.lexicon = Lexicon(self.grammar)
        self.replies = Replies(self.grammar.data)
        self.say = self.replies.say
        self.tokens = functools.lru_cache(RECENT_SENTENCES)(Speller(self.grammar).tokens)
        self._hearing = self.grammar.data["hearing"]
        self._aloud = importlib.import_module(f"stages.text.{code}.aloud")

    def analyse(self, text: str) -> tuple[Word, ...]:
        """For text that is no request, such as a tool's name."""
        return self.lexicon.analyse(self.tokens(text).without_punctuation().texts)

    def key_words_in(self, text: str) -> list[str]:
        """Those worth searching for, as they are written."""
        plain = (word.partition("'")[0] for word in words(text) if not word.endswith("n't"))
        telling = (word for word in plain if self.lexicon.role_of(word) is Role.CONTENT)
        return list(dict.fromkeys(word for word in telling if word not in self.grammar.words("unsearched")))

    def names_in(self, text: str, with_first: bool = False) -> list[str]:
        """Runs of capitalised words. The first word has its capital anyway."""
        runs = _CAPITALISED.findall(text if with_first else text.partition(" ")[2])
        return [run for run in runs if self.key_words_in(run)]

    # Hearing

    def is_never_meant(self, transcript: str) -> bool:
        """Recognisers write this when they hear nothing, and users never say it."""
        return bool(re.fullmatch(self._hearing["never_meant"], " ".join(words(transcript))))

    def is_often_invented(self, transcript: str) -> bool:
        """Recognisers write this when they hear nothing, but users say it too."""
        return " ".join(words(transcript)) in self._hearing["often_invented"]

    def goes_on(self, text: str) -> bool:
        """It cannot stand alone, as in "… and ten minutes"."""
        return any(word in self._hearing["goes_on"] for word in words(text)[:1])

    def joined(self, start: str, rest: str) -> str:
        """Two transcripts as one sentence."""
        if not start or not rest:
            return start or rest
        keeps_capital = re.split("[' ]", rest)[0].isupper()  # "I", or an acronym
        if not keeps_capital:
            rest = rest[0].lower() + rest[1:]
        return f"{left_open(start)}{',' if re.match(self._hearing['new_question'], rest) else ''} {rest}"

    # Speaking

    def is_apology(self, reply: str) -> bool:
        return bool(re.match(self._hearing["apology"], " ".join(words(reply[:40])) + " "))

    def is_spoken_by(self, voice: str) -> bool:
        named = _VOICES_LANGUAGE.match(voice)
        return not named or named[1] == self.code

    def spoken(self, text: str) -> str:
        """With symbols, abbreviations and the like written out for the voice."""
        return str(self._aloud.spoken(text))

    def reading_needs_next_word(self, words: list[str]) -> bool:
        """How the last of these is read depends on what follows, so no chunk may end here."""
        return bool(self._aloud.needs_next_word(words))


@functools.cache
def load_language() -> Language:
    return Language("en")
