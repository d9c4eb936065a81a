"""Serve the socket. No client can make the daemon wait, or grow."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from fastvoice.gateways.control import protocol
from fastvoice.gateways.control.protocol import OtherSettings, Request
from stages.support.errors import BadInput, FastVoiceError

MOST_CLIENTS = 64
REQUESTS_PER_S, BURST = 100, 200  # for each connection
MOST_UNSENT_BYTES = 256 * 1024
IDLE_S = 300

log = logging.getLogger(__name__)


class Server:
    def __init__(self, handle: Callable[[Request], Awaitable[object]]) -> None:
        self._handle = handle
        self._clients: set[asyncio.StreamWriter] = set()
        self._subscribers: set[asyncio.StreamWriter] = set()

    @contextlib.asynccontextmanager
    async def listening(self, path: Path) -> AsyncIterator[None]:
        path.unlink(missing_ok=True)
        mask = os.umask(0o177)  # private from the moment it exists
        try:
            server = await asyncio.start_unix_server(self._serve, str(path), limit=protocol.LONGEST_LINE)
        finally:
            os.umask(mask)
        try:
            yield
        finally:
            server.close()
            path.unlink(missing_ok=True)
            for writer in self._clients:
                writer.close()

    def publish(self, event: object) -> None:
        for writer in list(self._subscribers):
            self._write(writer, protocol.line(event))

    def _write(self, writer: asyncio.StreamWriter, line: bytes) -> None:
        if writer.is_closing() or writer.transport.get_write_buffer_size() > MOST_UNSENT_BYTES:
            writer.transport.abort()
        else:
            writer.write(line)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients.add(writer)
        try:
            if len(self._clients) > MOST_CLIENTS:
                self._write(writer, protocol.failure(None, "too_many", f"at most {MOST_CLIENTS} connections"))
            else:
                await self._converse(reader, writer)
        except (OSError, asyncio.CancelledError):
            pass
        finally:
            self._clients.discard(writer)
            self._subscribers.discard(writer)
            writer.close()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        allowance, counted_at = float(BURST), time.monotonic()
        while not writer.is_closing():
            try:
                line = await asyncio.wait_for(reader.readline(), IDLE_S)
            except ValueError:
                return await self._refuse(
                    reader, writer, "too_large", f"a line has at most {protocol.LONGEST_LINE} bytes"
                )
            if not line:
                return None
            now = time.monotonic()
            allowance, counted_at = min(BURST, allowance + (now - counted_at) * REQUESTS_PER_S) - 1, now
            if allowance < 0:
                return await self._refuse(reader, writer, "too_many", f"at most {REQUESTS_PER_S} requests a second")
            if line.strip() and await self._answer(line, writer) == "events":
                return await self._stream_events(writer)
        return None

    async def _refuse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, code: str, reason: str) -> None:
        self._write(writer, protocol.failure(None, code, reason))
        async with asyncio.timeout(1):  # closing with input unread could lose the error
            while await reader.read(1 << 16):
                pass

    async def _answer(self, line: bytes, writer: asyncio.StreamWriter) -> str | None:
        request = None
        try:
            request = protocol.parse(line)
            self._write(writer, protocol.success(request, await self._handle(request)))
            return request.command
        except FastVoiceError as error:
            code = "other_settings" if isinstance(error, OtherSettings) else "bad_input"
            self._write(
                writer, protocol.failure(request, code if isinstance(error, BadInput) else "failed", str(error))
            )
        except Exception as error:
            log.exception("a request failed")
            self._write(writer, protocol.failure(request, "failed", f"{type(error).__name__}: {error}"))
        return None

    async def _stream_events(self, writer: asyncio.StreamWriter) -> None:
        self._subscribers.add(writer)
        while not writer.is_closing():
            # Raises once the client is gone. End of input would not tell: nc sends that and keeps reading.
            os.write(writer.get_extra_info("socket").fileno(), b"")
            await asyncio.sleep(1)
