"""The built-in tools, one folder for each skill. A tool says what it would do, and only `Skills` does it.

A folder's `__init__.py` has its `TOOLS` and `INTENTS`, and perhaps something to `WARM_UP`. `docs/tools.md` shows one.
"""

import contextlib
import functools
import importlib
import inspect
import pkgutil
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

import msgspec

from fastvoice.announcements import Notice
from fastvoice.skills import history
from fastvoice.skills.announcer import Announcer
from fastvoice.skills.effects import Access, Effect, State, Tool, Unclear, ask_to_delete, say
from fastvoice.skills.notes import tools as notes
from fastvoice.skills.voice import tools as voice
from fastvoice.storage.files import Files
from fastvoice.understanding.request import Decision, Request
from stages.messages import LOCAL
from stages.messages.writing import ToolCall, ToolSpec
from stages.support.settings import TtsSettings

_SKILLS = [importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__) if each.ispkg]
_INTENTS = {name: decide for skill in _SKILLS for name, decide in skill.INTENTS.items()}
_TOOLS: dict[str, Tool] = {tool.function.__name__: tool for skill in _SKILLS for tool in skill.TOOLS}


def _spec(name: str, tool: Tool) -> ToolSpec:
    _, *parameters = inspect.signature(tool.function).parameters.values()
    fields = [(p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default) for p in parameters]
    schema = msgspec.json.schema(msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True))
    description = inspect.getdoc(tool.function) or ""
    changes, destroys = tool.access is not Access.READS, tool.access is Access.DESTROYS
    return ToolSpec(name, description, schema["$defs"]["Arguments"], changes, built_in=True, destroys=destroys)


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
            if effect.question and not set(effect.edited_keys) <= set(call.agreed):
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

    def warm_up(self) -> None:
        for skill in _SKILLS:
            getattr(skill, "WARM_UP", lambda: None)()
        self.notes_about("warm up")

    def decide(self, request: Request) -> Decision | None:
        try:
            decision: Decision | None = _INTENTS[request.intent](request, self.state(request.situation.conversation))
        except OSError:  # the notice before the reply says which file
            return request.refuse("dialogue.cannot") if request.is_likely else None
        return decision

    def foresee(self, call: ToolCall, conversation: int = LOCAL) -> Effect:
        try:
            return _effect(self.state(conversation), call)
        except Unclear as unclear:
            return Effect(str(unclear), options=unclear.options)
        except OSError:  # the real call will report it
            return Effect("")

    def notices(self) -> list[Notice]:
        return self.announcer.notices()

    def now(self) -> datetime:
        return self.state().now

    def notes_about(self, question: str) -> list[str]:
        with contextlib.suppress(OSError):
            return [note.text for note in notes.nearest(self.state(), question)]
        return []
