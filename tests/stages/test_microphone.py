import asyncio
from types import SimpleNamespace

import pytest

from fastvoice.runtime import host, microphone
from fastvoice.runtime.tasks import Tasks
from fastvoice.storage import clocks
from tests.support import settings


@pytest.fixture(autouse=True)
def _hurry(monkeypatch):
    monkeypatch.setattr(microphone, "CHECK_EVERY_S", 0.001)


async def eventually(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.005)


def test_the_microphone_is_released_while_the_screen_is_locked(home, monkeypatch):
    async def scenario():
        assistant = SimpleNamespace(settings=settings(), microphone=None)
        keeping = asyncio.create_task(microphone.MicrophoneKeeper().keep(assistant))
        for away in False, True, False:
            monkeypatch.setattr(host, "is_away", lambda away=away: away)
            await eventually(lambda away=away: assistant.microphone is not away and assistant.microphone is not None)
        keeping.cancel()

    asyncio.run(scenario())


@pytest.mark.parametrize("change", ["headphones", "sleep"])
def test_devices_are_reopened(monkeypatch, change):
    async def scenario():
        told = []
        assistant = SimpleNamespace(supervisor=SimpleNamespace(send=lambda stage, _: told.append(stage)))
        following = asyncio.create_task(microphone.follow_devices(assistant))
        await asyncio.sleep(0.05)
        assert not told
        if change == "headphones":
            monkeypatch.setattr(host, "default_devices", lambda: (-1, -2))
        else:
            uptime_s = clocks.uptime_s
            monkeypatch.setattr(clocks, "uptime_s", lambda: uptime_s() + 3600)
        await eventually(lambda: told == ["vad", "audio_out"])
        following.cancel()

    asyncio.run(scenario())


def test_a_background_task_that_raises_is_reported_and_started_again():
    async def scenario():
        tasks, starts = Tasks(), []

        async def work():
            starts.append(1)
            raise OSError("read-only")

        tasks.supervise("saving", work)
        await eventually(lambda: len(starts) == 2)
        assert tasks.warnings == ["saving failed, and is being tried again: read-only"]
        await tasks.cancel()

    asyncio.run(scenario())
