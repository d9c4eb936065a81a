"""Listen for Wyoming clients, and let Home Assistant find us."""

import asyncio
import contextlib
import ipaddress
import socket

from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event

from fastvoice.config.serving import host_and_port
from fastvoice.gateways import limits
from fastvoice.gateways.link import Link
from fastvoice.gateways.transcriber import RecordingTranscriber
from fastvoice.gateways.wyoming.admission import Admission
from fastvoice.gateways.wyoming.agent import Agent
from fastvoice.gateways.wyoming.services import Services
from stages.support.errors import BadInput, FastVoiceError
from stages.support.network import is_this_machine
from stages.support.settings import Settings

ANNOUNCE_RETRY_S = 30


class _BoundedReader(asyncio.StreamReader):
    """The library reads as much as a header promises."""

    async def readexactly(self, n: int) -> bytes:
        if n > limits.LARGEST_MESSAGE:
            raise BadInput(f"a message may have {limits.LARGEST_MESSAGE >> 20} MB")
        return await super().readexactly(n)


class WyomingServer:
    def __init__(self, settings: Settings, link: Link, transcriber: RecordingTranscriber) -> None:
        self._settings = settings
        self._link = link
        self._transcriber = transcriber
        self._agent = Agent(link)
        self.admission = Admission(settings)
        self._connections = 0

    async def listen(self) -> asyncio.Server:
        host, port = host_and_port(self._settings.serve.wyoming, "serve.wyoming")
        loop = asyncio.get_running_loop()
        server = await loop.create_server(
            lambda: asyncio.StreamReaderProtocol(_BoundedReader(), self._serve), host, port
        )
        if not is_this_machine(host):
            self._announcing = asyncio.create_task(_announce(server.sockets[0].getsockname()[0], port))
        return server

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def write(event: Event) -> None:
            await asyncio.wait_for(async_write_event(event, writer), limits.IDLE_S)

        self._connections += 1
        with contextlib.suppress(OSError, EOFError, RuntimeError), contextlib.closing(writer):
            try:
                address = await self._admit(writer)
                with contextlib.closing(
                    Services(self._settings, self._link, self._transcriber, self._agent, address, write)
                ) as services:
                    await _converse(reader, services)
            except FastVoiceError as error:
                await write(Error(str(error), type(error).__name__).event())
            finally:
                self._connections -= 1

    async def _admit(self, writer: asyncio.StreamWriter) -> str:
        if self._connections > limits.MOST_CONNECTIONS:
            raise limits.Busy(f"at most {limits.MOST_CONNECTIONS} connections")
        if not (peer := writer.get_extra_info("peername")):
            raise ConnectionResetError
        await self.admission.check(peer[0])
        return str(peer[0])


async def _converse(reader: asyncio.StreamReader, services: Services) -> None:
    patience_s = limits.FIRST_WORD_WITHIN_S
    try:
        while event := await asyncio.wait_for(async_read_event(reader), patience_s):
            patience_s = limits.IDLE_S
            await services.handle(event)
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:  # the library checks nothing
        raise BadInput(f"a malformed event: {error!r}"[:200]) from error


async def _announce(address: str, port: int) -> object:
    """Returns what must be kept for the announcement to last."""
    from wyoming.zeroconf import HomeAssistantZeroconf
    from zeroconf import Error as ZeroconfError

    name = f"fastvoice-{socket.gethostname().partition('.')[0]}-{port}"
    host = None if ipaddress.ip_address(address).is_unspecified else address
    while True:
        with contextlib.suppress(OSError, ZeroconfError):  # at login there may be no network yet
            announcer = HomeAssistantZeroconf(port, name, host)
            await announcer.register_server()
            return announcer
        await asyncio.sleep(ANNOUNCE_RETRY_S)
