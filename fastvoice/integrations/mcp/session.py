"""One session with an MCP server, from its handshake until either side ends it."""

import asyncio
import contextlib
import logging
import os
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from typing import IO, Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import Tool, ToolListChangedNotification

from fastvoice.integrations.mcp.result import text_of
from stages.support.network import bearer, read_token
from stages.support.settings import ServerSettings

CHECK_EVERY_S = 30  # a server over HTTP can vanish without a sign
LISTEN_AGAIN_AFTER_S = 5
LONGEST_TRACEBACK = 8000

log = logging.getLogger(__name__)


class Session:
    def __init__(self, name: str, settings: ServerSettings, errors: IO[str]) -> None:
        """`errors` takes what the server prints."""
        self._name = name
        self._settings = settings
        self._errors = errors
        self._ended = asyncio.Event()
        self._must_list = asyncio.Event()

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    @property
    def instructions(self) -> str:
        return self._client.instructions or ""

    def end(self) -> None:
        self._ended.set()

    def last_words(self) -> str:
        self._errors.seek(0)
        return self._errors.read().strip().rpartition("\n")[2][:200]

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        transport = self._over_stdio() if self._settings.command else self._over_http()
        async with Client(transport, message_handler=self._note_message, cache=None) as self._client:
            yield

    @contextlib.asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        """The MCP client tells nobody when a server's output ends, so its messages pass through here."""
        command, *arguments = map(os.path.expanduser, self._settings.command)
        program = StdioServerParameters(command=command, args=arguments, env=self._settings.env)
        to_client, from_server = anyio.create_memory_object_stream[Any]()

        async def relay(messages: AsyncIterator[Any]) -> None:
            with to_client, contextlib.suppress(anyio.BrokenResourceError):
                async for message in messages:
                    await to_client.send(message)
            self.end()

        transport = stdio_client(program, errlog=self._errors)  # type: ignore[arg-type]
        async with transport as (messages, to_server), anyio.create_task_group() as tasks:
            tasks.start_soon(relay, messages)
            yield from_server, to_server
            tasks.cancel_scope.cancel()

    @contextlib.asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        headers = bearer(read_token(self._settings.token_file, "token_file"))
        hooks: dict[str, list[Any]] = {"request": [self._note_request], "response": [self._note_status]}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
            streamable_http_client(self._settings.url, http_client=http) as streams,
        ):
            yield streams

    async def _note_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._must_list.set()

    async def _note_request(self, request: httpx2.Request) -> None:
        """A GET opens the stream of notifications, as the client does again whenever that breaks."""
        if request.method == "GET":
            self._must_list.set()

    async def _note_status(self, response: httpx2.Response) -> None:
        """The MCP client hides the status."""
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            fault = "did not accept the token" if self._settings.token_file else "needs a token"
            print(f"it {fault}; check tools.servers.{self._name}.token_file", file=self._errors)

    async def list_tools(self) -> list[Tool]:
        page = await self._client.list_tools()
        tools = list(page.tools)
        while page.next_cursor:
            page = await self._client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        return tools

    async def follow(self, on_tools: Callable[[list[Tool]], None]) -> None:
        """Report the tools whenever they may have changed, until the session ends."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_listing, on_tools)
            tasks.start_soon(self._subscribe)
            await self._ended.wait()
            tasks.cancel_scope.cancel()

    async def _keep_listing(self, on_tools: Callable[[list[Tool]], None]) -> None:
        while True:
            with anyio.move_on_after(CHECK_EVERY_S if self._settings.url else None):
                await self._must_list.wait()
            self._must_list.clear()
            try:
                on_tools(await self.list_tools())
            except MCPError:
                if self._settings.url:  # a lost session, a gateway's error and a stale token all look like this
                    raise
                log.warning("%s did not list its tools", self._name)

    async def _subscribe(self) -> None:
        """Since the protocol of 2026, only a client that asks is notified."""
        tools = self._client.server_capabilities.tools
        while tools and tools.list_changed:
            try:
                async with self._client.listen(tools_list_changed=True) as changes:
                    self._must_list.set()  # nothing that came before is repeated
                    async for _ in changes:
                        self._must_list.set()
            except ListenNotSupportedError:
                return
            except (SubscriptionLost, MCPError):
                self._must_list.set()
            await asyncio.sleep(LISTEN_AGAIN_AFTER_S)

    async def call(self, name: str, arguments: dict[str, Any]) -> tuple[bool, str]:
        self._errors.truncate(0)  # so that it does not grow, and holds only what this call prints
        try:
            result = await self._client.call_tool(name, arguments)
        except (asyncio.CancelledError, ConnectionClosedError, SessionNotFoundError):  # after a time-out it may be hung
            self.end()
            raise
        except MCPError as error:
            self._must_list.set()  # the tool may be gone
            self._log_failure(name)
            return False, error.message
        if result.is_error:
            self._log_failure(name)
        return not result.is_error, text_of(result)

    def _log_failure(self, tool: str) -> None:
        """A server that we started prints its traceback. Other output may repeat what the user said."""
        log.warning("the tool %s of %s failed", tool, self._name)
        printed = os.pread(self._errors.fileno(), LONGEST_TRACEBACK, 0).decode(errors="replace")
        for line in printed.splitlines() if "Traceback" in printed else ():
            log.warning("  %s", line)
