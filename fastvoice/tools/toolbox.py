"""Every tool behind one door, with the record that makes each call run at most once."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import jsonschema
from msgspec.structs import replace
from referencing import Registry

from fastvoice.tools import builtin
from stages.messages import ToolCall, ToolRequest, ToolSpec
from stages.settings import ServerSettings, ToolSettings

if TYPE_CHECKING:
    from fastvoice.tools.connection import Connection


@dataclass
class _Run:
    epoch: int
    first_epoch: int
    call: ToolCall
    finished: asyncio.Event


class ToolRunner:
    def __init__(self, settings: ToolSettings, on_change: Callable[[], None]) -> None:
        self._settings, self._on_change = settings, on_change
        self._builtin = builtin.specs() if settings.enabled and settings.builtin else []
        self._connections: list[Connection] = []
        self._runs = deque[_Run](maxlen=64)
        self.started = 0

    async def __aenter__(self) -> Self:
        servers = dict(self._settings.servers)
        if functions := self._settings.functions:
            command = [sys.executable, "-P", "-m", "fastvoice.tools.function_server", *functions]
            servers["tools.functions"] = ServerSettings(["*"], command, env=dict(os.environ))
        if servers and self._settings.enabled:
            from fastvoice.tools.connection import Connection

            self._connections = [Connection(name, server, self._on_change) for name, server in servers.items()]
        self._tasks = [asyncio.create_task(connection.maintain()) for connection in self._connections]
        for connection in self._connections:
            await connection.tried.wait()
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    @property
    def specs(self) -> list[ToolSpec]:
        """Where two share a name, the first is used."""
        settings, specs = self._settings, dict[str, ToolSpec]()
        for spec in (*self._builtin, *(spec for connection in self._connections for spec in connection.specs)):
            templates = [*settings.templates.get(spec.name, []), *spec.templates]
            specs.setdefault(spec.name, replace(spec, confirm=spec.name in settings.confirm, templates=templates))
        return list(specs.values())

    @property
    def warnings(self) -> list[str]:
        named = {*self._settings.confirm, *self._settings.templates} if self._settings.enabled else set()
        unknown = sorted(named - {spec.name for spec in self.specs})
        found = [connection.warning for connection in self._connections if connection.warning]
        return found + [f"the settings name a tool {name}, but there is none" for name in unknown]

    def calls(self, epoch: int) -> list[ToolCall]:
        return [run.call for run in self._runs if run.epoch == epoch]

    async def run(self, request: ToolRequest) -> ToolCall:
        call = request.call
        earlier = [run for run in self._runs if run.first_epoch == request.first_epoch and run.call.name == call.name]
        for run in earlier:
            if run.call.arguments == call.arguments:
                run.epoch = request.epoch
                await run.finished.wait()
                return run.call
        for run in earlier:
            if run.epoch != request.epoch and self._is_builtin(call):  # made before the user went on
                builtin.undo(run.call)
                self._runs.remove(run)
        call.ok, call.result = False, "It has not finished."
        self._runs.append(run := _Run(request.epoch, request.first_epoch, call, asyncio.Event()))
        self.started += 1
        call.ok, result = await self._attempt(call)
        limit = self._settings.max_result_chars
        call.result = result if len(result) <= limit else f"{result[: limit - 1]}…"
        run.finished.set()
        return call

    def _is_builtin(self, call: ToolCall) -> bool:
        return any(spec.name == call.name for spec in self._builtin)

    async def _attempt(self, call: ToolCall) -> tuple[bool, str]:
        if not (spec := next((spec for spec in self.specs if spec.name == call.name), None)):
            return False, "There is no such tool."
        try:
            jsonschema.validate(call.arguments, spec.schema, registry=Registry())  # empty: it fetches nothing
            if self._is_builtin(call):
                return True, builtin.FUNCTIONS[call.name](**call.arguments)
            connection = next(c for c in self._connections if any(spec.name == call.name for spec in c.specs))
            async with asyncio.timeout(self._settings.timeout_s):
                return await connection.call(call.name, call.arguments)
        except jsonschema.ValidationError as error:
            return False, f"{error.message}."
        except TimeoutError:
            return False, "It did not answer in time."
        except Exception as error:
            return False, str(error) or type(error).__name__
