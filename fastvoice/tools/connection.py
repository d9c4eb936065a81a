"""One MCP server, kept connected."""

import asyncio
import contextlib
import logging
import os
import os.path
import tempfile
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from typing import IO, Any

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent, Tool

from fastvoice.dialogue.routing.catalogue import goes_by
from stages.messages.writing import ToolSpec
from stages.network import bearer, read_token
from stages.settings import ServerSettings

CONNECT_WITHIN_S = 20
RETRY_S = (0, 1, 5, 30)
LONGEST_DESCRIPTION = 300
LONGEST_INSTRUCTIONS = 1500
LONGEST_TRACEBACK = 8000

log = logging.getLogger(__name__)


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
        self._connected, self._broken = asyncio.Event(), asyncio.Event()

    async def maintain(self) -> None:
        failures = 0
        while True:
            with tempfile.TemporaryFile("a+", errors="replace") as errors:
                self._errors = errors
                try:
                    async with asyncio.timeout(CONNECT_WITHIN_S) as limit, self._connect(errors) as self._client:
                        await self._list_tools()
                        limit.reschedule(None)
                        failures = 0
                        await self._broken.wait()
                except Exception as error:
                    errors.seek(0)
                    last_words = errors.read().strip().rpartition("\n")[2][:200]
                    self.warning = f"the tools of {self.name} are unavailable: {last_words or _cause(error)}"
                    failures += 1
            self._connected.clear()
            self._broken.clear()
            self.tried.set()
            await asyncio.sleep(RETRY_S[min(failures, len(RETRY_S) - 1)])

    @contextlib.asynccontextmanager
    async def _connect(self, errors: IO[str]) -> AsyncIterator[Client]:
        settings = self._settings
        async with contextlib.AsyncExitStack() as stack:
            if settings.command:
                command, *arguments = map(os.path.expanduser, settings.command)
                program = StdioServerParameters(command=command, args=arguments, env=settings.env)
                transport = stdio_client(program, errlog=errors)  # type: ignore[arg-type]
            else:
                headers = bearer(read_token(settings.token_file, "token_file"))
                http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [self._note_status]})
                transport = streamable_http_client(settings.url, http_client=await stack.enter_async_context(http))
            yield await stack.enter_async_context(Client(transport))

    async def _note_status(self, response: httpx2.Response) -> None:
        """The MCP client hides the status."""
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            fault = "did not accept the token" if self._settings.token_file else "needs a token"
            print(f"it {fault}; check tools.servers.{self.name}.token_file", file=self._errors)

    async def _list_tools(self) -> None:
        page = await self._client.list_tools()
        tools = list(page.tools)
        while page.next_cursor:
            page = await self._client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        allowed = {rule: [tool.name for tool in tools if goes_by(tool.name, rule)] for rule in self._settings.allow}
        missing = [rule for rule, names in allowed.items() if not names]
        self.warning = f"{self.name} has no tool called {', '.join(missing)}" if missing else ""
        usable = (tool for tool in tools if any(tool.name in names for names in allowed.values()))
        specs = [spec_of(tool, self._client.instructions or "") for tool in usable]
        if specs != self.specs:
            self.specs = specs
            self._on_change()
        self._connected.set()
        self.tried.set()

    async def call(self, name: str, arguments: dict[str, Any]) -> tuple[bool, str]:
        await self._connected.wait()
        self._errors.truncate(0)  # so that it does not grow, and holds only what this call prints
        try:
            result = await self._client.call_tool(name, arguments)
        except BaseException:  # a time-out too: start afresh, and never repeat the call
            self._connected.clear()
            self._broken.set()
            raise
        if result.is_error:
            self._log_failure(name)
        return not result.is_error, "\n".join(part.text for part in result.content if isinstance(part, TextContent))

    def _log_failure(self, tool: str) -> None:
        """A server that we started prints its traceback. Other output may repeat what the user said."""
        log.warning("the tool %s of %s failed", tool, self.name)
        printed = os.pread(self._errors.fileno(), LONGEST_TRACEBACK, 0).decode(errors="replace")
        for line in printed.splitlines() if "Traceback" in printed else ():
            log.warning("  %s", line)
