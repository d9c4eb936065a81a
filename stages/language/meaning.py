"""A sentence as routing sees it, in terms that suit any language."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, Flag, auto
from typing import Any, Protocol

from stages.messages.writing import ToolCall

VALUE, WORDS = "{value}", "{words}"  # any words at all answer the second, even those of a command


class Mood(Enum):
    COMMAND = auto()
    QUESTION = auto()
    STATEMENT = auto()
    FRAGMENT = auto()  # it has no verb: "kitchen lights on"


class Sense(Enum):
    """What a verb does. Sentence embeddings barely tell opposites apart, so these come from a lexicon."""

    ON = auto()
    OFF = auto()
    OPEN = auto()
    CLOSE = auto()
    LOCK = auto()
    UNLOCK = auto()
    ADD = auto()
    REMOVE = auto()
    PAUSE = auto()
    RESUME = auto()
    MORE = auto()
    LESS = auto()
    CHANGE = auto()
    SHOW = auto()


class Thing(Flag):
    NONE = 0
    ENTRANCE = auto()  # or what guards one: a door, a lock, a burglar alarm
    SHADE = auto()  # it opens without letting anybody in
    ROUTINE = auto()  # it can do anything: a script, a scene


class Role(Enum):
    CONTENT = auto()
    NUMBER = auto()
    ACTION = auto()  # a verb or particle whose senses say all that it means
    DEFINITE = auto()
    INDEFINITE = auto()
    ALL = auto()
    PRONOUN = auto()  # it points back at something
    PLACE = auto()  # a preposition that narrows what is meant
    PURPOSE = auto()  # a preposition that need not
    AND = auto()
    CONDITION = auto()  # it puts the action off, or makes an exception
    OTHER = auto()


@dataclass(frozen=True)
class Word:
    text: str
    stem: str
    role: Role
    senses: frozenset[Sense] = frozenset()
    share: float | None = None  # of a range, for words such as "maximum"


@dataclass(frozen=True)
class Clause:
    """One request or remark, without its fillers and courtesies, in lower case and with numbers as digits."""

    sentence: str  # all that was said, as it was written
    punctuated: str
    words: tuple[Word, ...]
    mood: Mood
    verb: str = ""  # that a command opens with
    senses: frozenset[Sense] = frozenset()
    negated: bool = False
    continues: bool = False  # "and …", "… too"
    corrects: bool = False  # "no, …"
    yes_or_no: bool = False  # it is a question of that kind
    general: bool = False  # it asks how things are at large, not how they are here
    wants_words: bool = False  # its verb asks for nothing but speech: "explain"
    personal: bool = False  # it speaks of the user

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def written(self) -> str:
        """As a sentence of its own."""
        text = self.as_said(self.text)
        return f"{text[0].upper()}{text[1:]}{'?' if self.mood is Mood.QUESTION else '.'}"

    @property
    def asks(self) -> bool:
        return self.mood is Mood.QUESTION or Sense.SHOW in self.senses

    @property
    def orders(self) -> bool:
        return self.mood in (Mood.COMMAND, Mood.FRAGMENT) and not self.asks

    @property
    def content(self) -> list[str]:
        return [word.stem for word in self.words if word.role in (Role.CONTENT, Role.NUMBER)]

    def has(self, role: Role) -> bool:
        return any(word.role is role for word in self.words)

    def means(self, *senses: Sense) -> bool:
        return not self.senses.isdisjoint(senses)

    def as_said(self, text: str) -> str:
        """Words of this clause, with the capitals that the user gave them inside the sentence."""
        spellings = {word.strip('.,?!;:"').lower(): word.strip('.,?!;:"') for word in self.sentence.split()[1:]}
        return " ".join(spellings.get(word, word) for word in text.split())


@dataclass(frozen=True)
class Topic:
    """What "it" can refer to."""

    kind: str  # a skill, or "tool"
    tool: str = ""
    things: tuple[Mapping[str, Any], ...] = ({},)  # each as the arguments that name it
    arguments: Mapping[str, Any] = field(default_factory=dict)  # the others, for "and the bedroom"
    senses: frozenset[Sense] = frozenset()


class Facts(Protocol):
    """What the built-in skills hold."""

    def now(self) -> datetime: ...

    def timer_names(self) -> list[str]: ...

    def lists(self) -> Mapping[str, list[str]]: ...


@dataclass(frozen=True)
class Situation:
    facts: Facts
    topic: Topic | None = None
    fresh: bool = False  # nothing else was spoken of since the topic
    ringing: Mapping[str, Any] | None = None  # the details of what has just rung
    was_silenced: bool = False
    conversation: int = 0
    after_question: bool = False
    last_change_was_outside: bool = False  # by a tool that is not built in
    aside: Clause | None = None  # the remark that came just before: "we are out of rice, …"

    def about(self, kind: str) -> Topic | None:
        return self.topic if self.topic and self.topic.kind == kind else None

    def just_about(self, kind: str) -> Topic | None:
        return self.about(kind) if self.fresh else None


@dataclass(frozen=True)
class Reading:
    """What a clause asks of a built-in skill."""

    calls: tuple[ToolCall, ...] = ()
    words: str = ""
    stem: str = ""  # if `words` ask for something: the request, with VALUE or WORDS where the answer belongs
    topic: Topic | None = None
    acknowledges: bool = False  # whatever is ringing
