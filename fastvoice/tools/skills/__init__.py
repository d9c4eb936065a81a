"""The built-in tools, one file for each skill. A tool says what it would do, and only `Skills` does it."""

import contextlib
import functools
import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import msgspec

from fastvoice.announcements import Notice
from fastvoice.storage.files import Files
from fastvoice.tools.skills import alarms, arithmetic, clock, history, lists, notes, timers, undo, units, voice
from fastvoice.tools.skills.announcer import Announcer
from fastvoice.tools.skills.common import Access, Effect, State, Tool, Unclear, ask_to_delete, say
from stages.messages import LOCAL
from stages.messages.writing import ToolCall, ToolSpec
from stages.settings import TtsSettings

_SKILLS = (clock, timers, alarms, lists, notes, arithmetic, units, voice, undo)
_TOOLS: dict[str, Tool] = {tool.function.__name__: tool for skill in _SKILLS for tool in skill.TOOLS}


def _spec(name: str, tool: Tool) -> ToolSpec:
    _, *parameters = inspect.signature(tool.function).parameters.values()
    fields = [(p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default) for p in parameters]
    schema = msgspec.json.schema(msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True))
    description = inspect.getdoc(tool.function) or ""
    return ToolSpec(name, description, schema["$defs"]["Arguments"], tool.access is not Access.READS, built_in=True)


@functools.cache
def _specs() -> list[ToolSpec]:
    return [_spec(name, tool) for name, tool in _TOOLS.items()]


def _effect(state: State, call: ToolCall) -> Effect:
    """No tool deletes several things without a yes, unless the user named each."""
    effect = _TOOLS[call.name].function(state, **call.arguments)
    removed = [state.entry(edit) for edit in effect.edits if not edit.entry]
    if len(removed) > 1 and not (effect.question or effect.each_was_named):
        return replace(effect, question=ask_to_delete(removed, state.now))
    return effect


class Skills:
    def __init__(
        self, speaking: TtsSettings, files: Files | None = None, now: Callable[[], float] | None = None
    ) -> None:
        self.specs = _specs()
        self._files = files or Files()
        self._now = now
        self._files.write(voice.SETTINGS, voice.as_configured(speaking))
        self.announcer = Announcer(self.state)

    def state(self, conversation: int = LOCAL) -> State:
        time.tzset()  # the machine may have moved to another zone
        return State(self._files, (self._now or time.time)(), conversation)

    def run(self, call: ToolCall, conversation: int = LOCAL, earlier: Sequence[ToolCall] = ()) -> str:
        """The `earlier` calls of the same sentence will be undone together with this one."""
        only_reads = _TOOLS[call.name].access is Access.READS
        with contextlib.nullcontext() if only_reads else self._files.lock():
            state = self.state(conversation)
            try:
                effect = _effect(state, call)
            except Unclear as unclear:
                return str(unclear)
            if effect.question and not {edit.key for edit in effect.edits} <= set(call.agreed):
                return say("undo.not_agreed")
            request = next((other.change for other in earlier if other.change), "")
            call.change = history.commit(state, effect, request)
            call.about = list(effect.about)
            return effect.reply

    def retract(self, call: ToolCall) -> None:
        """The call was made for half a sentence, so it goes without a trace."""
        if call.change:
            with self._files.lock():
                history.retract(self.state(), call.change)

    # What routing asks

    def foresee(self, call: ToolCall, conversation: int = LOCAL) -> Effect:
        try:
            return _effect(self.state(conversation), call)
        except Unclear as unclear:
            return Effect(str(unclear), is_unclear=True)
        except OSError:  # the real call will report it
            return Effect("")

    def notices(self) -> list[Notice]:
        return self.announcer.notices()

    def now(self) -> datetime:
        return self.state().now

    def timer_names(self) -> list[str]:
        with contextlib.suppress(OSError):
            return [timer.name for timer in self.state().read(timers.TIMERS)]
        return []

    def lists(self) -> Mapping[str, list[str]]:
        with contextlib.suppress(OSError):
            return lists.stored(self.state())
        return {}

    def notes_about(self, question: str) -> list[str]:
        with contextlib.suppress(OSError):
            return [note.text for note in notes.nearest(self.state(), question)]
        return []
