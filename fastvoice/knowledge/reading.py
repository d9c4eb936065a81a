"""From the passages that a search found to a short answer, in the source's own words."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fastvoice.knowledge.passages import Passage, sentences
from fastvoice.understanding.queries import NOT_SAID, Answer, Query, Source
from stages.text.language import Language
from stages.text.spans import SpanModel
from stages.text.words import words

MOST_CONSIDERED, MOST_READ = 6, 3
# A passage is read if it has this share or this number of the question's words, or is this alike in meaning.
# The search's best needs only its names.
SHARED_WORDS, ENOUGH_WORDS, ALIKE = 0.5, 3, 0.55
MANY_WORDS = 5  # with these it may even lack a name
SURE, LIKELY = 0.9, 0.6  # at the first, no other passage is read
LONGEST_QUOTE_WORDS = 45
_ASIDE = re.compile(r" ?\([^()]*\)")


class Candidate(NamedTuple):
    passage: Passage
    source: Source
    likeness: float  # to the question, in meaning; 0 if unknown


class Reading:
    def __init__(self, model: Path, language: Language) -> None:
        self._model = SpanModel(model)
        self._language = language

    def answer(self, query: Query, candidates: Iterable[Candidate]) -> Answer | None:
        names = self._names(query)
        considered = enumerate(itertools.islice(candidates, MOST_CONSIDERED))
        near = (each for place, each in considered if self._is_near(query, names, each, is_first=not place))
        if query.yes_or_no:  # no span says either
            return next(filter(None, (self._telling_sentence(query, each) for each in near)), None)
        best, answer = LIKELY, None
        for candidate in itertools.islice(near, MOST_READ):
            answer = answer or NOT_SAID
            span = self._model.answer(query.text, *candidate.passage)
            said = self._language.key_words_in(span.text) or words(span.text)
            repeats_the_question = self._share(said, query.text) == 1
            if span.probability > best and not repeats_the_question:
                best, answer = span.probability, Answer(self._as_a_sentence(span.text), candidate.source)
            if best >= SURE:
                break
        return answer

    def first_sentence(self, candidate: Candidate) -> Answer | None:
        return self._quote(sentences(_ASIDE.sub("", candidate.passage.text))[0], candidate.source)

    def _names(self, query: Query) -> list[list[str]]:
        """Each as its words."""
        capitalised = words(" ".join(self._language.names_in(query.text)))

        def is_a_name(word: str) -> bool:
            return word in query.words and (word in capitalised or self._model.is_a_name(word))

        return [list(name) for is_one, name in itertools.groupby(words(query.text), is_a_name) if is_one]

    def _is_near(self, query: Query, names: list[list[str]], candidate: Candidate, is_first: bool) -> bool:
        """The model would gladly answer about one country from a passage about another."""
        text = " ".join(candidate.passage)
        share = self._share(query.words, text)
        shared_words = round(share * len(query.words))
        if not all(self._share(name, text) for name in names):
            return shared_words >= MANY_WORDS
        shares_enough = share > SHARED_WORDS or shared_words >= ENOUGH_WORDS
        return shares_enough or candidate.likeness >= ALIKE or (is_first and bool(names))

    def _telling_sentence(self, query: Query, candidate: Candidate) -> Answer | None:
        title, text = candidate.passage
        said = (sentence for line in text.splitlines() for sentence in sentences(line))
        telling = next((each for each in said if self._share(query.words, f"{title} {each}") == 1), "")
        return self._quote(telling, candidate.source)

    def _quote(self, sentence: str, source: Source) -> Answer | None:
        is_short = 0 < len(sentence.split()) <= LONGEST_QUOTE_WORDS
        return Answer(self._as_a_sentence(sentence), source) if is_short else None

    def _share(self, wanted: Iterable[str], text: str) -> float:
        """Of these words, those whose stem begins a word of the text."""
        stems = [self._language.lexicon.stem(word).removesuffix("i") for word in wanted]  # "citi" is to find "city"
        lower = text.lower()
        return sum(bool(re.search(rf"\b{re.escape(stem)}", lower)) for stem in stems) / len(stems) if stems else 1

    def _as_a_sentence(self, text: str) -> str:
        return self._language.say("knowledge.quote", text=text.strip('"“”().,;: '))
