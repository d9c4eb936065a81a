"""`/v1/realtime`'s WebSocket. A client that is slow, silent or too eager loses only its own connection."""

import asyncio
import contextlib
import time

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from fastvoice.gateways import limits
from fastvoice.gateways.link import Conversation, Link
from fastvoice.gateways.openai import events
from fastvoice.gateways.openai.errors import ApiError, as_api_error
from fastvoice.gateways.openai.items import new_id
from fastvoice.gateways.openai.realtime import Realtime
from fastvoice.gateways.transcriber import RecordingTranscriber
from stages.messages.serving import ReplyOptions
from stages.support.errors import FastVoiceError
from stages.support.settings import Settings

PING_EVERY_S = 30
FAREWELL_S = 1


async def converse(
    settings: Settings, link: Link, transcriber: RecordingTranscriber, request: web.Request
) -> web.StreamResponse:
    socket = web.WebSocketResponse(
        protocols=["realtime"], heartbeat=PING_EVERY_S, max_msg_size=limits.LARGEST_MESSAGE, compress=False
    )
    await socket.prepare(request)
    client = _Client(socket, request)
    writing = asyncio.create_task(client.write())
    try:
        with link.open("realtime", request.remote or "", ReplyOptions(), rings=True) as conversation:
            await client.serve(Realtime(settings, conversation, transcriber, client.emit), conversation)
    except (FastVoiceError, TimeoutError) as error:  # sent as an event, since a browser cannot read a refused handshake
        client.emit("error", error=as_api_error(error).details())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(client.outbox.join(), FAREWELL_S)
        await socket.close(code=WSCloseCode.POLICY_VIOLATION, drain=False)
    finally:
        writing.cancel()
        await socket.close(drain=False)  # even a lost one, or its timer for pings would keep a half-read message
    return socket


class _Client:
    def __init__(self, socket: web.WebSocketResponse, request: web.Request) -> None:
        self.outbox = asyncio.Queue[bytes]()
        self._socket = socket
        self._transport = request.transport
        self._unsent = 0
        self._allowance = float(limits.EVENT_BURST)
        self._counted_at = time.monotonic()

    def emit(self, kind: str, /, **fields: object) -> None:
        event = msgspec.json.encode({"type": kind, "event_id": new_id("event"), **fields})
        self._unsent += len(event)
        if self._unsent <= limits.MOST_UNSENT:
            self.outbox.put_nowait(event)
        elif self._transport:
            self._transport.abort()

    async def write(self) -> None:
        with contextlib.suppress(ConnectionError):
            while event := await self.outbox.get():
                await self._socket.send_frame(event, WSMsgType.TEXT)
                self._unsent -= len(event)
                self.outbox.task_done()

    async def serve(self, realtime: Realtime, conversation: Conversation) -> None:
        async def pass_on_news() -> None:
            while True:
                realtime.tell(await conversation.receive())

        tasks = [asyncio.create_task(pass_on_news()), asyncio.create_task(self._read(realtime))]
        try:
            await next(asyncio.as_completed(tasks))
        finally:
            for task in tasks:
                task.cancel()

    async def _read(self, realtime: Realtime) -> None:
        while True:
            async with asyncio.timeout(limits.IDLE_S):
                message = await self._socket.receive()
            if message.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
                return
            try:
                event = events.parse(message.data)
                await realtime.handle(event)
            except FastVoiceError as error:
                self.emit("error", error=as_api_error(error).details() | {"event_id": events.id_of(message.data)})
                self._count_event()
            else:
                if not isinstance(event, events.Append):
                    self._count_event()
            await asyncio.sleep(0)  # or a full buffer would keep everyone else waiting

    def _count_event(self) -> None:
        now = time.monotonic()
        earned = (now - self._counted_at) * limits.EVENTS_PER_S
        self._allowance = min(limits.EVENT_BURST, self._allowance + earned) - 1
        self._counted_at = now
        if self._allowance < 0:
            raise ApiError(f"at most {limits.EVENTS_PER_S} events a second, besides audio", "rate_limit_exceeded")
