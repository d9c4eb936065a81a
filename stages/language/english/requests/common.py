"""What the readers share."""

import re
from typing import Any

from stages.language.english import lexicon
from stages.language.english.replies import say
from stages.language.meaning import Clause, Reading, Role, Sense, Situation, Topic
from stages.messages.writing import ToolCall

_OF_MINE = re.compile(r"\b(?:(?:is|are) there|(?:do|did|have) (?:i|we|you) (?:have|got|set|start))\b")
_VERBS_OF_GENERAL_TALK = lexicon.SPEECH_VERBS - {"tell", "count", "name"}


def call(tool: str, topic: Topic | None = None, **arguments: Any) -> Reading:
    """Arguments that are empty, zero or false are left out."""
    given = {name: value for name, value in arguments.items() if value}
    return Reading((ToolCall(tool, given),), topic=topic)


def ask(question: str, stem: str) -> Reading:
    return Reading(words=say(question, {}), stem=stem)


def content(text: str, besides: frozenset[str] = frozenset()) -> list[str]:
    words = lexicon.analyse(text.split())
    return [word.text for word in words if word.role is Role.CONTENT and word.stem not in besides]


def stems(words: str) -> frozenset[str]:
    return frozenset(map(lexicon.stem, words.split()))


def is_general(clause: Clause, noun: str) -> bool:
    """It asks about such things at large, as "what is an egg timer for?" does, and not about the user's."""
    if clause.general or clause.verb in _VERBS_OF_GENERAL_TALK:
        return True
    indefinite = re.search(rf"\b(?:an? (?:\w+ ){{0,2}}(?:{noun})|about (?:{noun})s)\b", clause.text)
    wants_an_answer = clause.asks or clause.wants_words
    return bool(indefinite and wants_an_answer and not _OF_MINE.search(clause.text))


def has_unknown_verb(clause: Clause) -> bool:
    return bool(clause.verb) and not lexicon.is_verb(clause.verb)


def means_what_rang(clause: Clause, situation: Situation) -> bool:
    """Once that has been silenced, "turn it off" still does, but "cancel it" means another."""
    if not situation.ringing or clause.has(Role.ALL) or clause.asks:
        return False
    return clause.means(Sense.OFF) or (clause.means(Sense.REMOVE) and not situation.was_silenced)
