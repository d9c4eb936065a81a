"""Every tool behind one door."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import jsonschema
import msgspec
from msgspec.structs import replace
from referencing import Registry

from fastvoice.runtime.tasks import Tasks
from fastvoice.tools import builtin
from stages.language import Language
from stages.messages.writing import ToolCall, ToolSpec
from stages.settings import ServerSettings, Settings

if TYPE_CHECKING:
    from fastvoice.tools.connection import Connection

log = logging.getLogger(__name__)


class ToolRunner:
    def __init__(self, settings: Settings, language: Language, on_change: Callable[[], None]) -> None:
        self._settings = settings.tools
        self._language = language
        self._on_change = on_change
        self._most_bytes = settings.llm.context_tokens  # of descriptions, which then fill under half the context
        self._builtin = builtin.specs() if self._settings.enabled and self._settings.builtin else []
        self._connections: list[Connection] = []

    async def connect(self, tasks: Tasks) -> None:
        """Returns once each server has been tried."""
        servers = dict(self._settings.servers)
        if functions := self._settings.functions:
            command = [sys.executable, "-P", "-m", "fastvoice.tools.function_server", *functions]
            servers["tools.functions"] = ServerSettings(["*"], command, env=dict(os.environ))
        if servers and self._settings.enabled:
            from fastvoice.tools.connection import Connection

            self._connections = [Connection(name, server, self._on_change) for name, server in servers.items()]
        for connection in self._connections:
            tasks.supervise(f"the connection to {connection.name}", connection.maintain)
        for connection in self._connections:
            await connection.tried.wait()
        self._on_change()

    @property
    def specs(self) -> list[ToolSpec]:
        """Where two share a name, the first is used."""
        specs: dict[str, ToolSpec] = {}
        for spec in (*self._builtin, *(spec for connection in self._usable() for spec in connection.specs)):
            templates = [*self._settings.templates.get(spec.name, []), *spec.templates]
            specs.setdefault(spec.name, replace(spec, templates=templates))
        return list(specs.values())

    @property
    def warnings(self) -> list[str]:
        named = {*self._settings.confirm, *self._settings.templates} if self._settings.enabled else set()
        unknown = sorted(named - {spec.name for spec in self.specs})
        left_out = [connection.name for connection in self._connections if connection not in self._usable()]
        return [
            *(connection.warning for connection in self._connections if connection.warning),
            *(f"{name} has more tools than the model can read; allow fewer" for name in left_out),
            *(f"the settings name a tool {name}, but there is none" for name in unknown),
        ]

    async def run(self, call: ToolCall, replaces: list[ToolCall]) -> tuple[bool, str]:
        """Whether it worked, and its result. This never raises."""
        say = self._language.say
        try:
            ok, result = await self._attempt(call, replaces)
        except jsonschema.ValidationError as error:
            ok, result = False, f"{error.message}."
        except TimeoutError:
            ok, result = False, say("tool.timed_out")
        except Exception as error:
            log.exception("the tool %s failed", call.name)
            ok, result = False, str(error) or type(error).__name__
        limit = self._settings.max_result_chars
        return ok, result if len(result) <= limit else f"{result[: limit - 1]}…"

    def _usable(self) -> list["Connection"]:
        usable, room = [], self._most_bytes
        for connection in self._connections:
            if (size := len(msgspec.json.encode(connection.specs))) <= room:
                usable.append(connection)
                room -= size
        return usable

    async def _attempt(self, call: ToolCall, replaces: list[ToolCall]) -> tuple[bool, str]:
        if not (spec := next((spec for spec in self.specs if spec.name == call.name), None)):
            return False, self._language.say("tool.unknown")
        jsonschema.validate(call.arguments, spec.schema, registry=Registry())  # empty: it fetches nothing
        if any(spec.name == call.name for spec in self._builtin):
            for earlier in replaces:
                builtin.undo(earlier)
            return True, builtin.FUNCTIONS[call.name](**call.arguments)
        connection = next(c for c in self._connections if any(spec.name == call.name for spec in c.specs))
        async with asyncio.timeout(self._settings.timeout_s):
            return await connection.call(call.name, call.arguments)
