"""What a sentence that no tool serves is after: words, an action, a fact about the user's world, or help."""

from enum import StrEnum, auto

import numpy as np

from fastvoice.dialogue.routing.meanings import Meanings, Vectors
from stages.language import Language
from stages.language.meaning import Clause, Mood

GRAMMAR_WEIGHT = 0.4  # beside a meaning of length 1
SMOOTHING = 0.5
BENEFIT_OF_DOUBT = 0.15


class Want(StrEnum):
    CHAT = auto()
    ACTION = auto()
    WORLD = auto()
    ABILITIES = auto()


def _grammar(clause: Clause) -> list[bool]:
    commands = clause.mood is Mood.COMMAND
    return [
        commands and not clause.wants_words and not clause.asks,
        clause.wants_words,
        clause.mood is Mood.QUESTION,
        clause.mood is Mood.STATEMENT,
        clause.general,
        clause.asks and clause.personal,
        True,
    ]


class Wants:
    """A kernel ridge classifier on meaning and grammar, fitted at start-up to the language's examples."""

    def __init__(self, meanings: Meanings, language: Language) -> None:
        self._meanings = meanings
        examples = [
            (Want(want), clauses[-1], meanings.of(sentence))
            for want, sentences in language.examples().items()
            for sentence in sentences
            if (clauses := language.clauses(sentence))
        ]
        features = np.array([_features(clause, meaning) for _, clause, meaning in examples])
        targets = np.array([[want is option for option in Want] for want, _, _ in examples], np.float32)
        self._examples = features
        self._weights = np.linalg.solve(_likeness(features, features) + SMOOTHING * np.eye(len(features)), targets)

    def of(self, clause: Clause, meaning: Vectors | None = None) -> Want:
        meaning = self._meanings.of(clause.written) if meaning is None else meaning
        scores = _likeness(_features(clause, meaning)[None], self._examples)[0] @ self._weights
        if clause.mood is Mood.QUESTION and not clause.personal:  # most questions are about the world at large
            scores[0] += BENEFIT_OF_DOUBT
        return list(Want)[int(scores.argmax())]


def _likeness(rows: Vectors, others: Vectors) -> Vectors:
    """Squared, so that a near example counts for more than several distant ones."""
    return np.asarray((rows @ others.T + 0.5) ** 2)


def _features(clause: Clause, meaning: Vectors) -> Vectors:
    return np.concatenate([meaning, GRAMMAR_WEIGHT * np.array(_grammar(clause), np.float32)])
