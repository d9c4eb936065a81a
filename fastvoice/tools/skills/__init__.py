"""The built-in tools, one file for each skill. Each returns a sentence that says what really happened."""

import contextlib
import inspect
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import msgspec

from fastvoice import config
from fastvoice.dialogue.events import Alarm
from fastvoice.storage import paths, stored
from fastvoice.tools.skills import alarms, arithmetic, clock, lists, notes, timers, units
from fastvoice.tools.skills.common import Unclear
from fastvoice.tools.skills.voice import VoiceControl
from stages.messages.writing import ToolCall, ToolSpec

__all__ = ["Skills", "alarms", "due", "heard", "lists", "timers"]

_STORING = (*timers.TOOLS, *alarms.TOOLS, *lists.TOOLS, *notes.TOOLS)
_UNDO = {
    "set_timer": timers.undo_set,
    "set_alarm": alarms.undo_set,
    "set_reminder": alarms.undo_set,
    "remember": notes.undo_remember,
}

Tool = Callable[..., str]


def due() -> list[Alarm]:
    return [*timers.due(), *alarms.due()]


def heard(alarm: Alarm) -> None:
    (timers if alarm.event == "timer" else alarms).heard(alarm.key)


def _schema(tool: Tool) -> dict[str, Any]:
    fields = [
        (name, given.annotation) if given.default is given.empty else (name, given.annotation, given.default)
        for name, given in inspect.signature(tool).parameters.items()
    ]
    arguments = msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True)
    return dict(msgspec.json.schema(arguments)["$defs"]["Arguments"])


class Skills:
    def __init__(self, voice: VoiceControl) -> None:
        tools: list[Tool] = [*clock.TOOLS, *_STORING, *arithmetic.TOOLS, *units.TOOLS]
        self._voice_tools: list[Tool] = [voice.change_volume, voice.change_speed]
        tools += self._voice_tools
        self._tools = {tool.__name__: tool for tool in tools}
        about = config.read_toml(paths.DATA / "tools.toml")
        self.specs = [
            ToolSpec(name, schema=_schema(tool), built_in=True, undoable=name in _UNDO, **about[name])
            for name, tool in self._tools.items()
        ]

    def run(self, call: ToolCall, replaces: list[ToolCall]) -> str:
        for earlier in replaces:
            self.undo(earlier)
        try:
            return self._tools[call.name](**call.arguments)
        except Unclear as unclear:
            return str(unclear)

    def undo(self, call: ToolCall) -> None:
        if call.ok and call.name in _UNDO:
            _UNDO[call.name](call.arguments)

    # What routing asks

    def foresee(self, call: ToolCall) -> str:
        if self._tools[call.name] in self._voice_tools:  # they keep their state in memory, out of a rehearsal's reach
            return ""
        with stored.rehearsal(), contextlib.suppress(Exception):  # the real call will report it
            return self.run(call, replaces=[])
        return ""

    def question_about(self, call: ToolCall) -> str:
        """What must be asked before this call can be made, found by rehearsing it."""
        if self._tools[call.name] in _STORING:
            try:
                with stored.rehearsal(), contextlib.suppress(OSError):  # the real call will report that
                    self._tools[call.name](**call.arguments)
            except Unclear as unclear:
                return str(unclear)
        return ""

    def now(self) -> datetime:
        return datetime.now()

    def timer_names(self) -> list[str]:
        return [timer.name for timer in timers.running()]

    def lists(self) -> Mapping[str, list[str]]:
        return lists.stored()

    def notes_about(self, question: str) -> list[str]:
        return notes.sharing_most(question, notes.stored())
