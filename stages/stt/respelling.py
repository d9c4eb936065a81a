"""Mend misheard names in a transcript, for a recogniser that takes no prompt."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from stages.stt.dictionary import CACHED_WORDS, Dictionary, blurred
from stages.stt.mishearing import Clues, Difference, Term, Terms, is_mishearing, sounds_of
from stages.text.language import Language
from stages.text.lexicon import Role
from stages.text.words import words

SHORTEST_NAME_LETTERS = 6
MOST_SPAN_WORDS = 6
WORTH_JUDGING = 0.6  # of a name's sounds are roughly there
CLEAR_LEAD_SOUNDS = 1
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")


@dataclass(frozen=True)
class _Mend:
    name: str
    span: range
    distance: float
    outcome: Terms  # the whole sentence after it

    def overlaps(self, other: "_Mend") -> bool:
        return not set(self.span).isdisjoint(other.span)


def _term(text: str, language: Language, dictionary: Dictionary) -> Term:
    parts = language.analyse(text)
    role = parts[0].role if parts else Role.OTHER
    if any(character.isdigit() for part in parts for character in part.text):
        role = Role.NUMBER  # "third" and "B12" too
    stem = " ".join(part.stem for part in parts)
    return Term(text, stem, role, dictionary.sounds(text), dictionary.has(text), dictionary.may_be_compound(text))


def _differences(written: Terms, name: Terms) -> Iterator[Difference]:
    for change, start, end, name_start, name_end in SequenceMatcher(None, written, name).get_opcodes():
        if change != "equal":
            yield from _by_word(Difference(start, written[start:end], name[name_start:name_end], name_end == len(name)))


def _by_word(whole: Difference) -> list[Difference]:
    """Cut up until one side is a single word, so that a near word does not make up for a wrong one."""

    def halves(cut: int, name_cut: int) -> tuple[Difference, Difference]:
        first = Difference(whole.start, whole.written[:cut], whole.meant[:name_cut], ends_the_name=False)
        return first, Difference(whole.start + cut, whole.written[cut:], whole.meant[name_cut:], whole.ends_the_name)

    options = [halves(*cuts) for cuts in product(range(1, len(whole.written)), range(1, len(whole.meant)))]
    if not options:
        return [whole]
    first, second = min(options, key=lambda pair: pair[0].distance + pair[1].distance)
    return _by_word(first) + _by_word(second)


def _clearly_best(mends: list[_Mend]) -> list[_Mend]:
    """A name inside a longer one gives way to it. Where two others are about as near, neither is taken."""
    chosen: list[_Mend] = []
    for mend in sorted(mends, key=lambda mend: (-len(mend.span), mend.distance)):
        rivals = (other for other in mends if other.overlaps(mend) and other.outcome != mend.outcome)
        leads = (rival.distance - mend.distance for rival in rivals if len(rival.span) >= len(mend.span))
        if all(lead >= CLEAR_LEAD_SOUNDS for lead in leads) and not any(map(mend.overlaps, chosen)):
            chosen.append(mend)
    return chosen


class Respeller:
    def __init__(self, own: Sequence[str], names: Sequence[str], language: Language, dictionary: Dictionary) -> None:
        self._term = functools.lru_cache(CACHED_WORDS)(lambda text: _term(text, language, dictionary))
        self._own = set(own)
        self._names = {name: tuple(map(self._term, words(name))) for name in (*own, *names)}
        self._exact = set(self._names.values())
        self._in_a_name = {term for name in self._exact for term in name}
        long_enough = (name for name in self._names if len(name) >= SHORTEST_NAME_LETTERS)
        self._blurred = {name: blurred(sounds_of(self._names[name])) for name in long_enough}

    def respelt(self, text: str) -> str:
        found = list(_WORD.finditer(text))
        sentence = tuple(self._term(word[0].lower().replace("’", "'")) for word in found)
        for mend in sorted(_clearly_best(list(self._mends(sentence))), key=lambda mend: -mend.span.start):
            text = text[: found[mend.span[0]].start()] + mend.name + text[found[mend.span[-1]].end() :]
        return text

    def _mends(self, sentence: Terms) -> Iterator[_Mend]:
        ends = range(len(sentence) + 1)
        spans = [range(start, end) for start in ends for end in ends[start + 1 :][:MOST_SPAN_WORDS]]
        exact = {at for span in spans if sentence[span.start : span.stop] in self._exact for at in span}
        for span in spans:
            for name in self._sounding_like(sentence[span.start : span.stop]):
                if mend := self._mend(sentence, span, name, exact):
                    yield mend

    def _sounding_like(self, written: Terms) -> Iterator[str]:
        sounds, likeness = blurred(sounds_of(written)), Levenshtein.normalized_similarity
        near = process.extract(sounds, self._blurred, scorer=likeness, score_cutoff=WORTH_JUDGING, limit=None)
        return (name for _, _, name in near)

    def _mend(self, sentence: Terms, span: range, name: str, exact: set[int]) -> _Mend | None:
        before, written, after = sentence[: span.start], sentence[span.start : span.stop], sentence[span.stop :]
        meant = self._names[name]
        differences = list(_differences(written, meant))
        changed = {span.start + part.start + at for part in differences for at in range(len(part.written))}
        swaps_a_names_word = any(part.is_word_for_word and part.written[0] in self._in_a_name for part in differences)
        if not changed or changed & exact or swaps_a_names_word:
            return None
        clues = Clues(
            has_exact_word=len(changed) < len(written),
            is_definite=bool(before) and before[-1].role is Role.DEFINITE,
            is_in_a_command=any(term.role is Role.ACTION for term in sentence),
            has_several_words=len(meant) > 1,
            is_listed=name in self._own,
        )
        if not all(is_mishearing(part, clues) for part in differences):
            return None
        return _Mend(name, span, sum(part.distance for part in differences), before + meant + after)
