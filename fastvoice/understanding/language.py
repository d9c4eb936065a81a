"""The user's language, as far as routing needs it."""

import functools
from itertools import groupby
from pathlib import Path

from fastvoice.understanding.clauses import Splitter
from fastvoice.understanding.courtesies import bare
from fastvoice.understanding.meaning import Clause, Remark, Thing
from stages.text.language import RECENT_SENTENCES, Language
from stages.text.lexicon import Role
from stages.text.words import words

LONGEST_REMARK_CHARS = 100
HERE = Path(__file__).parent
SKILLS, KNOWLEDGE = HERE.parent / "skills", HERE.parent / "knowledge"


def data_files(code: str) -> list[Path]:
    folders = HERE / code, KNOWLEDGE / code
    return [
        *(file for folder in folders for file in sorted(folder.glob("*.toml"))),
        *sorted(SKILLS.glob(f"*/{code}.toml")),
    ]


class RequestLanguage(Language):
    def __init__(self, code: str) -> None:
        super().__init__(code, data_files(code))
        self.clauses = functools.lru_cache(RECENT_SENTENCES)(self._clauses)
        self.remark = functools.lru_cache(RECENT_SENTENCES)(self._remark)
        self.key_words = functools.lru_cache(16_384)(self._key_words)
        self._splitter = Splitter(self.grammar, self.lexicon)

    def warm_up(self, for_requests: bool) -> None:
        """Compile now what the first question would wait for."""
        self.remark("warm up")
        if for_requests:
            self.grammar.warm_up()
            self.replies.warm_up()

    def as_one_clause(self, sentence: str) -> Clause:
        """For the answer to a question."""
        return self._splitter.whole(sentence, self.tokens(sentence))

    def things_named(self, text: str) -> Thing:
        """A word that only says where a fitting is, as in "garage door light", names no such thing."""

        def thing(word: str) -> Thing:
            kinds = (Thing.ENTRANCE, Thing.SHADE, Thing.ROUTINE)
            return next((kind for kind in kinds if word in self.grammar.words(str(kind.name).lower())), Thing.NONE)

        runs = [(kind, next(run)) for kind, run in groupby(words(text), thing)]
        found = Thing.NONE
        for (kind, _), (_, next_word) in zip(runs, [*runs[1:], (Thing.NONE, "")], strict=False):
            if next_word not in self.grammar.words("fitting"):
                found |= kind
        return found

    def _clauses(self, sentence: str) -> list[Clause]:
        return self._splitter.clauses(sentence, self.tokens(sentence))

    def _remark(self, text: str) -> Remark:
        found = Remark.NONE
        if len(text) > LONGEST_REMARK_CHARS:
            return found
        said = self.tokens(text)
        for form in said, bare(self.grammar.rewrite("fillers", said), self.grammar).tokens:
            plain = form.without_punctuation()
            for kind in Remark:
                if self.grammar[f"remark_{kind.name}".lower()].whole(plain):
                    found |= kind
        return found

    def _key_words(self, text: str) -> frozenset[str]:
        """By which names are compared, so that "egg" finds "the eggs"."""
        telling = (Role.CONTENT, Role.NUMBER, Role.ACTION)
        return frozenset([word.stem for word in self.analyse(text) if word.role in telling] or [text.lower()])


@functools.cache
def load_request_language() -> RequestLanguage:
    return RequestLanguage("en")
