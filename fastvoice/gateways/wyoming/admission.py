"""Who may use the Wyoming address. The protocol has no passwords, so only a client's address can decide."""

import asyncio
import ipaddress
import math
import socket
import time

from yarl import URL

from fastvoice.config.serving import NOBODY_ADMITTED, admits_nobody, allowed_networks, host_and_port
from stages.support.errors import BadInput
from stages.support.network import is_this_machine
from stages.support.settings import Settings

TRUSTED_FOR_S = 60  # after that, Home Assistant's address may have gone to another device
LOOK_UP_AT_MOST_EVERY_S = 1
LOOK_UP_WITHIN_S = 4  # Home Assistant gives up after 5
REFUSAL_SHOWN_FOR_S = 600
MOST_REFUSALS_SHOWN = 3

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def _address(text: str) -> Address:
    return ipaddress.ip_address(text.partition("%")[0])  # without the name of an interface


class _Host:
    """A machine whose addresses can change."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.last_addresses = set[Address]()
        self._found_at = -math.inf
        self._looking: asyncio.Task[None] | None = None

    @property
    def _trusted(self) -> set[Address]:
        return self.last_addresses if time.monotonic() - self._found_at < TRUSTED_FOR_S else set()

    async def is_at(self, address: Address) -> bool:
        if address not in self._trusted and time.monotonic() - self._found_at >= LOOK_UP_AT_MOST_EVERY_S:
            if not self._looking or self._looking.done():  # all who wait share one look-up
                self._looking = asyncio.create_task(self._look_up())
            await asyncio.wait([self._looking], timeout=LOOK_UP_WITHIN_S)
        return address in self._trusted

    async def _look_up(self) -> None:
        try:
            found = await asyncio.to_thread(socket.getaddrinfo, self.name, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            return
        self.last_addresses = {_address(str(place[0])) for *_, place in found}
        self._found_at = time.monotonic()


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._listed = allowed_networks(settings.serve)
        is_local = is_this_machine(host_and_port(settings.serve.wyoming, "serve.wyoming")[0])
        self._admits_all = is_local and not self._listed
        self._admits_nobody = admits_nobody(settings)
        home = URL(settings.tools.home_assistant.url).raw_host
        self._home = _Host(home) if home else None
        self._refused_at: dict[Address, float] = {}

    async def check(self, peer: str) -> None:
        address = _address(peer)
        if await self._admits(address):
            self._refused_at.pop(address, None)
            return
        self._refused_at[address] = time.monotonic()
        if len(self._refused_at) > MOST_REFUSALS_SHOWN:
            del self._refused_at[min(self._refused_at, key=self._refused_at.__getitem__)]
        raise BadInput(f"{address} is not in serve.wyoming_clients")

    @property
    def problem(self) -> str:
        """For the user, since Home Assistant tells them only that it failed to connect."""
        now = time.monotonic()
        refused = [str(address) for address, at in self._refused_at.items() if now - at < REFUSAL_SHOWN_FOR_S]
        if not refused:
            return NOBODY_ADMITTED if self._admits_nobody else ""
        problem = f"Wyoming refused {', '.join(refused)}; to admit a client, add it to serve.wyoming_clients"
        if self._home:
            found = ", ".join(sorted(map(str, self._home.last_addresses)))
            problem += f" (Home Assistant, {self._home.name}, {f'is at {found}' if found else 'was not found'})"
        return problem

    async def _admits(self, address: Address) -> bool:
        if self._admits_all or any(address in network for network in self._listed):
            return True
        return self._home is not None and await self._home.is_at(address)
