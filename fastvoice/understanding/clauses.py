"""Cut a sentence into its requests and remarks."""

import itertools

from fastvoice.understanding.courtesies import bare
from fastvoice.understanding.meaning import Clause, Mood
from fastvoice.understanding.moods import Moods
from fastvoice.understanding.repairs import repaired
from stages.text.grammar import Grammar
from stages.text.lexicon import Lexicon
from stages.text.tokens import Tokens

_FULL_STOPS = (".", "?", "!")


class Splitter:
    def __init__(self, grammar: Grammar, lexicon: Lexicon) -> None:
        self._grammar = grammar
        self._lexicon = lexicon
        self._moods = Moods(grammar, lexicon)

    def whole(self, sentence: str, tokens: Tokens) -> Clause:
        return self._moods.clause(sentence, self._cleaned(tokens), setting=Tokens())

    def clauses(self, sentence: str, tokens: Tokens) -> list[Clause]:
        """A piece joins the one before it, unless it could stand alone."""
        grammar = self._grammar
        tokens = self._cleaned(tokens)
        cuts = sorted({0, *(found.start for found in grammar["boundary"].scan(tokens)), len(tokens)})
        parts: list[tuple[Tokens, Tokens]] = []  # each with its setting
        for piece in (tokens[start:end] for start, end in itertools.pairwise(cuts)):
            part, setting = parts[-1] if parts else (Tokens(), Tokens())
            so_far = bare(part, grammar).tokens.without_punctuation()
            if not so_far or not self._stands_alone(piece, so_far):
                parts[-1:] = [(part + piece, setting)]
            elif grammar["adverbial"].at(so_far) and not grammar["dictates"].find(so_far):
                parts[-1] = piece, setting + so_far
            else:
                parts.append((piece, Tokens()))
        found = (self._moods.clause(sentence, *self._with_setting_apart(*part)) for part in parts)
        return [clause for clause in found if clause.words]

    def _cleaned(self, tokens: Tokens) -> Tokens:
        return repaired(self._grammar.rewrite("fillers", tokens), self._grammar, self._lexicon)

    def _with_setting_apart(self, part: Tokens, setting: Tokens) -> tuple[Tokens, Tokens]:
        """For "at five wake me", which has no comma to go by."""
        stripped = bare(part, self._grammar).tokens
        if found := self._grammar["setting_before_a_command"].at(stripped):
            return stripped[found.end :], setting + stripped[: found.end].without_punctuation()
        return part, setting

    def _stands_alone(self, piece: Tokens, before: Tokens) -> bool:
        grammar = self._grammar
        stripped = bare(piece, grammar)
        words = stripped.tokens.without_punctuation()
        if not words or grammar["dictates_the_rest"].at(before) or grammar["tag"].at(piece):
            return False
        if piece.first not in _FULL_STOPS and grammar["dictates"].find(before):
            return bool(grammar["another_request"].at(words))
        if self._completes(piece, before, stripped.requested):
            return False
        if stripped.requested or self._is_parallel(piece, before):
            return True
        mood = self._moods.of(words)
        return mood is not Mood.FRAGMENT and not (mood is Mood.COMMAND and self._continues_a_question(piece, before))

    def _completes(self, piece: Tokens, before: Tokens, is_requested: bool) -> bool:
        """As "can you do" does after "what", and "but the fan" after "turn everything off"."""
        grammar = self._grammar
        is_open_question = before.first in grammar.words("asking") and grammar.words("auxiliary").isdisjoint(
            before.texts
        )
        if is_open_question and is_requested and piece.first.isalpha():
            return True
        return bool(grammar["exception"].at(piece) and grammar["everything"].find(before))

    def _is_parallel(self, piece: Tokens, before: Tokens) -> bool:
        """It has no verb, but is a request of the same kind: "and the fan off", "and one for ten minutes"."""
        pairs = self._grammar.data["parallels"].items()
        pattern = self._grammar.pattern
        return any(pattern(first).find(before) and pattern(second).at(piece) for first, second in pairs)

    def _continues_a_question(self, piece: Tokens, before: Tokens) -> bool:
        """As "and turn off the light" does, after "did you lock the door"."""
        takes_a_verb = self._moods.of(before) is Mood.QUESTION and self._grammar["takes_a_verb"].find(before)
        return bool(takes_a_verb) and piece.first not in _FULL_STOPS
