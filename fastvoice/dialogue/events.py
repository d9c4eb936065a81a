"""What the dialogue is told, besides the stages' own messages, and what it asks for in return."""

from dataclasses import dataclass
from typing import Any

from fastvoice.announcements import Alarm, Notice
from fastvoice.dialogue.turn import Turn
from fastvoice.understanding.plan import Matches
from fastvoice.understanding.queries import Answer, Query
from stages.messages import Message
from stages.messages.writing import ToolCall

# Events


@dataclass
class Requested:
    turn: Turn


@dataclass
class Interrupt:
    only: Turn | None = None
    acknowledges: bool = True  # an alarm that is ringing


@dataclass
class Reset:
    pass


@dataclass
class Tick:
    due: list[Alarm] | None  # None when nobody has looked
    slept_s: float = 0  # the monotonic clock stands still while the machine sleeps
    has_voice: bool = True  # or else alarms ring as a tone


@dataclass
class ToolFinished:
    call: ToolCall
    ok: bool
    result: str


@dataclass
class Consulted:
    epoch: int
    matches: Matches | None  # None if Home Assistant did not answer


@dataclass
class LookedUp:
    epoch: int
    answer: Answer | None


@dataclass
class StageLost:
    """All that was sent to this stage so far may be lost. All that is sent from now on reaches its successor."""

    stage: str
    cause: str


@dataclass
class Halted:
    """No stage will answer any more."""

    cause: str


Event = Message | Requested | Interrupt | Reset | Tick | ToolFinished | Consulted | LookedUp | StageLost | Halted


# Actions


@dataclass
class Send:
    stage: str
    message: Message


@dataclass
class RunTool:
    """Answer with one `ToolFinished`."""

    call: ToolCall
    replaces: list[ToolCall]  # made for the first part of the sentence; undo them if that is possible
    earlier: list[ToolCall]  # of this turn


@dataclass
class UndoTool:
    """It was made early, and the sentence went on. It may still be running."""

    call: ToolCall


@dataclass
class Consult:
    """Ask Home Assistant what these sentences would do. Answer with one `Consulted`, in time."""

    epoch: int
    sentences: tuple[str, ...]
    patience_s: float


@dataclass
class LookUp:
    """Answer with one `LookedUp`, in time. With no `epoch` the question is still growing, so only search ahead."""

    epoch: int
    query: Query


@dataclass
class Publish:
    event: str
    details: dict[str, Any]


@dataclass
class Finished:
    """The turn has its outcome. This comes exactly once for each turn."""

    turn: Turn


@dataclass
class RingingEnded:
    alarm: Alarm
    heard: bool  # or else it must be told later


@dataclass
class Told:
    notice: Notice


Action = Send | RunTool | UndoTool | Consult | LookUp | Publish | Finished | RingingEnded | Told
