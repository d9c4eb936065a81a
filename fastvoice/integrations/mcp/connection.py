"""One MCP server, kept connected."""

import asyncio
import contextlib
import tempfile
import time
from collections.abc import Callable
from typing import Any

from mcp.shared.exceptions import SessionNotFoundError
from mcp.types import Tool

from fastvoice.integrations.mcp.session import Session
from fastvoice.understanding.tools.catalogue import goes_by
from stages.messages.writing import ToolSpec
from stages.support.settings import ServerSettings

CONNECT_WITHIN_S = 20
RETRY_S = (1, 1, 5, 30)
HEALTHY_AFTER_S = 30
LONGEST_DESCRIPTION = 300
LONGEST_INSTRUCTIONS = 1500


def _without_titles(schema: Any) -> Any:
    """Generated titles repeat each name, and every token of the prompt costs time."""
    if isinstance(schema, dict):
        return {key: _without_titles(item) for key, item in schema.items() if key != "title" or isinstance(item, dict)}
    return schema


def spec_of(tool: Tool, instructions: str = "") -> ToolSpec:
    description = " ".join((tool.description or "").split())[:LONGEST_DESCRIPTION]
    read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    schema = _without_titles(tool.input_schema)
    return ToolSpec(tool.name, description, schema, not read_only, instructions=instructions[:LONGEST_INSTRUCTIONS])


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or type(error).__name__


class Connection:
    def __init__(self, name: str, settings: ServerSettings, on_change: Callable[[], None]) -> None:
        self.name = name
        self._settings = settings
        self._on_change = on_change
        self.specs: list[ToolSpec] = []
        self.warning = ""
        self.tried = asyncio.Event()
        self._failures = 0  # in a row
        self._session: Session | None = None  # the last that worked
        self._connected = asyncio.Event()
        self._wanted = asyncio.Event()  # a call is waiting for the connection

    async def maintain(self) -> None:
        while True:
            with tempfile.TemporaryFile("a+", errors="replace") as errors:
                # In a task of its own: the MCP client can swallow a cancellation that meets a network error.
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._attempt(Session(self.name, self._settings, errors)))
            self._failures += 1
            self.tried.set()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(RETRY_S[min(self._failures, len(RETRY_S)) - 1]):
                    await self._wanted.wait()
            self._wanted.clear()

    async def _attempt(self, session: Session) -> None:
        try:
            async with asyncio.timeout(CONNECT_WITHIN_S) as limit, session.opened():
                self._offer(await session.list_tools(), session.instructions)
                limit.reschedule(None)
                await self._use(session)
        except Exception as error:
            if session is not self._session:
                self._warn(session.last_words() or _cause(error))
                return
        self._warn("it stopped answering, and is being tried again")  # its last words may repeat the user's

    async def _use(self, session: Session) -> None:
        """Until the session ends."""
        started = time.monotonic()
        self._session = session
        self._wanted.clear()
        self._connected.set()
        self.tried.set()
        try:
            await session.follow(lambda tools: self._offer(tools, session.instructions))
        finally:
            session.end()
            if time.monotonic() - started > HEALTHY_AFTER_S:
                self._failures = 0

    def _warn(self, cause: str) -> None:
        self.warning = f"the tools of {self.name} are unavailable: {cause}"

    def _offer(self, tools: list[Tool], instructions: str) -> None:
        allowed = {rule: [tool.name for tool in tools if goes_by(tool.name, rule)] for rule in self._settings.allow}
        missing = [rule for rule, names in allowed.items() if not names]
        self.warning = f"{self.name} has no tool called {', '.join(missing)}" if missing else ""
        usable = (tool for tool in tools if any(tool.name in names for names in allowed.values()))
        specs = [spec_of(tool, instructions) for tool in usable]
        if specs != self.specs:
            self.specs = specs
            self._on_change()

    async def call(self, name: str, arguments: dict[str, Any]) -> tuple[bool, str]:
        try:
            return await self._call(name, arguments)
        except SessionNotFoundError:  # the server has restarted, and did not run it. No other call is ever repeated
            return await self._call(name, arguments)

    async def _call(self, name: str, arguments: dict[str, Any]) -> tuple[bool, str]:
        while not self._session or self._session.has_ended:
            self._connected.clear()
            self._wanted.set()
            await self._connected.wait()
        return await self._session.call(name, arguments)
