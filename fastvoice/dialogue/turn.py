"""A turn, the phases that it passes through, and the ways in which it can end."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from fastvoice.announcements import Notice
from fastvoice.understanding.plan import Plan
from stages.messages import Timeline
from stages.messages.hearing import Utterance
from stages.messages.speaking import CueName, Output, Played
from stages.messages.writing import ToolCall, Work


class Kind(Enum):
    SPOKEN = auto()
    TYPED = auto()
    ANNOUNCEMENT = auto()  # text to be said: `say`, or an alarm
    RECORDING = auto()  # a file to be heard; its parts are spoken turns


class Phase(Enum):
    HEARING = auto()  # the user is speaking, or the transcript is still due
    WAITING = auto()  # for another turn to leave the floor
    CONSULTING = auto()  # Home Assistant is asked whether it knows the sentence, or the sources for an answer
    CHOOSING = auto()  # the model is picking a tool from a short list
    HOLDING = auto()  # a tool is next, once the user has surely finished
    ACTING = auto()  # a tool is running
    REPLYING = auto()  # the reply is being written, voiced and played
    FEEDING = auto()  # a recording is being heard
    DISCARDING = auto()  # its outcome is settled, but the user is still speaking
    STOPPING = auto()  # its outcome is settled, but not yet how much of the reply was heard
    OVER = auto()


class Outcome(Enum):
    ANSWERED = auto()
    INTERRUPTED = auto()
    DISMISSED = auto()  # there was nothing to answer
    FAILED = auto()


class Silence(Enum):
    """What is known about the time after a spoken question. Nothing is changed until it was quiet."""

    PENDING = auto()
    QUIET = auto()
    UNHEARD = auto()


# Going back to HEARING means that the user spoke on, and the draft was dropped.
_DRAFT_EXITS = (Phase.HEARING, Phase.DISCARDING, Phase.OVER)
NEXT_PHASES = {
    Phase.HEARING: {Phase.WAITING, Phase.DISCARDING, Phase.OVER},
    Phase.WAITING: {Phase.CONSULTING, Phase.CHOOSING, Phase.HOLDING, Phase.REPLYING, Phase.FEEDING, *_DRAFT_EXITS},
    Phase.CONSULTING: {Phase.CHOOSING, Phase.HOLDING, Phase.REPLYING, *_DRAFT_EXITS},
    Phase.CHOOSING: {Phase.HOLDING, Phase.REPLYING, *_DRAFT_EXITS},
    Phase.HOLDING: {Phase.ACTING, *_DRAFT_EXITS},
    Phase.ACTING: {Phase.HOLDING, Phase.REPLYING, Phase.OVER},
    Phase.REPLYING: {Phase.STOPPING, *_DRAFT_EXITS},
    Phase.FEEDING: {Phase.OVER},
    Phase.DISCARDING: {Phase.OVER},
    Phase.STOPPING: {Phase.OVER},
    Phase.OVER: set(),
}
# At most one turn is in one of these.
ON_THE_FLOOR = (Phase.CONSULTING, Phase.CHOOSING, Phase.HOLDING, Phase.ACTING, Phase.REPLYING, Phase.STOPPING)


@dataclass
class Reply:
    """One attempt to answer. A spoken turn starts a new one at each pause."""

    epoch: int = 0
    times: Timeline = field(default_factory=Timeline)
    plan: Plan = field(default_factory=Plan)
    calls_due: list[ToolCall] = field(default_factory=list)
    by_model: bool = False  # the model is at work on it
    notices: list[Notice] = field(default_factory=list)  # said before all else
    opening: str = ""  # fixed words before the model's
    cut_short: bool = False  # the model had more to say
    broke_off: bool = False  # the model failed
    report_due: bool = False  # audio out owes a `Played`
    written: str = ""
    work: Work = field(default_factory=Work)


@dataclass(eq=False)
class Turn:
    kind: Kind
    text: str = ""  # the question, or what to announce
    output: Output = field(default_factory=Output)
    phase: Phase = Phase.WAITING
    reply: Reply = field(default_factory=Reply)
    calls: list[ToolCall] = field(default_factory=list)  # those that were started
    early_calls: list[ToolCall] = field(default_factory=list)  # of them, those that did not wait for the silence

    # How it ended
    outcome: Outcome | None = None
    cause: str = ""  # of a failure
    stage_lost: bool = False  # so trying again may help
    played: Played = field(default_factory=lambda: Played(0, "", interrupted=True))
    chat_heard: str = ""  # the part of that which the model wrote
    forgotten: bool = False  # it stays out of the history

    # A request from a program
    arrived_at: float = 0
    patience_s: float = math.inf  # how long it lets the reply to a spoken turn go on
    cue: CueName = "none"

    # Speech
    utterance: Utterance | None = None
    ended_at: float = 0
    finished_at: float = 0
    speech_end: float = 0
    silence: Silence = Silence.QUIET
    addressed: bool = False  # words for the assistant have been found in it
    confidence: float = 1  # the recogniser's
    incomplete: bool = False  # some of its words were not heard
    opening: str = ""  # of the question, from the turn that this one continues
    opening_confidence: float = 1
    opening_calls: list[ToolCall] = field(default_factory=list)  # made for that opening
    merged: bool = False  # the user went on, and a later turn includes this one

    # A recording
    samples: bytes = b""
    recording: int = 0
    fed: bool = False
    parts: list["Turn"] = field(default_factory=list)

    @property
    def user_may_go_on(self) -> bool:
        return self.kind is Kind.SPOKEN and not self.ended_at

    @property
    def may_only_silence(self) -> bool:
        return bool(self.utterance and self.utterance.may_only_silence)

    @property
    def is_question(self) -> bool:
        return bool(self.text) and self.kind is not Kind.ANNOUNCEMENT

    @property
    def worth_retrying(self) -> bool:
        ran_a_tool = any(turn.calls for turn in (self, *self.parts))  # and a tool runs at most once
        return self.outcome is Outcome.FAILED and self.stage_lost and not ran_a_tool

    def enter(self, phase: Phase) -> None:
        if phase is not self.phase and phase not in NEXT_PHASES[self.phase]:
            raise RuntimeError(f"a turn cannot go from {self.phase.name} to {phase.name}")
        self.phase = phase
