"""A Realtime client that has a microphone which never stops, as a room's does."""

import asyncio
import base64
import contextlib
import json
import socket
import time
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
import numpy as np

from benchmarks.clips import Clip
from stages.audio_out.playback import AUDIBLE
from stages.messages.serving import LINE_RATE_HZ
from stages.sound.audio import RATE_HZ, Resampler, Samples, to_pcm

PACKET = LINE_RATE_HZ // 50
ANSWER_WITHIN_S = 60

Event = dict[str, Any]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def line_pcm(samples: Samples) -> bytes:
    return to_pcm(Resampler(RATE_HZ, LINE_RATE_HZ)(samples)).tobytes()


class Caller:
    def __init__(self, connection: aiohttp.ClientWebSocketResponse) -> None:
        self.connection = connection
        self.events: list[Event] = []
        self._unsent = bytearray()
        self._next_at = time.monotonic()  # when the next packet's first sample is captured

    async def send(self, kind: str, **fields: object) -> None:
        await self.connection.send_json({"type": kind, **fields})

    async def until(self, kind: str) -> Event:
        async with asyncio.timeout(ANSWER_WITHIN_S):
            while True:
                event: Event = json.loads(await self.connection.receive_str()) | {"at": time.monotonic()}
                self.events.append(event)
                if event["type"] == kind:
                    return event

    async def type_in(self, text: str) -> None:
        item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
        await self.send("conversation.item.create", item=item)
        await self.send("response.create")

    def speak(self, samples: Samples) -> float:
        """Returns when its first sample is captured."""
        starts_at = self._next_at + len(self._unsent) / 2 / LINE_RATE_HZ
        self._unsent += line_pcm(samples)
        return starts_at

    async def take_turn(self, clip: Clip) -> Event:
        """The turn's JSON, and the time from the last sound of speech until the first of the answer would be played."""
        self.events.clear()
        speech_end = self.speak(clip.samples) + clip.speech_end_s
        while (
            (turn := await self.until("fastvoice.turn"))["at"] < speech_end
            or turn["interrupted"]
            or not turn["transcript"]
        ):
            pass
        sounds = [event for event in self.events if event["type"] == "response.output_audio.delta"]
        last = [event for event in sounds if event["item_id"] == sounds[-1]["item_id"]]
        if not last:
            return turn
        samples = np.frombuffer(b"".join(base64.b64decode(event["delta"]) for event in last), np.int16)
        silent_s = int(np.argmax(np.abs(samples / 32768) > AUDIBLE)) / LINE_RATE_HZ
        return turn | {"at_client_ms": 1000 * (last[0]["at"] + silent_s - speech_end)}

    async def keep_sending(self) -> None:
        while True:
            packet = bytes(self._unsent[: 2 * PACKET]).ljust(2 * PACKET, b"\0")
            del self._unsent[: 2 * PACKET]
            self._next_at += PACKET / LINE_RATE_HZ
            await asyncio.sleep(self._next_at - time.monotonic())
            await self.send("input_audio_buffer.append", audio=base64.b64encode(packet).decode())


@contextlib.asynccontextmanager
async def calling(address: str, token: str = "", microphone: bool = True) -> AsyncIterator[Caller]:
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as http,
        http.ws_connect(f"ws://{address}/v1/realtime") as connection,
    ):
        caller = Caller(connection)
        await caller.send("fastvoice.watch")
        sending = asyncio.create_task(caller.keep_sending() if microphone else asyncio.sleep(0))
        try:
            yield caller
        finally:
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)
