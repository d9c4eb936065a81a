"""Ring timers aloud until somebody answers."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from fastvoice.assistant import Assistant
from fastvoice.requests import Requests
from fastvoice.tools import timers
from stages.errors import FastVoiceError
from stages.messages import Cue, Listen

CHECK_EVERY_S = 0.5
TONE_S, BETWEEN_RINGS_S = 0.8, 4
RINGS = 10
LATE_AFTER_S = 60


async def ring_timers(assistant: Assistant, requests: Requests, on_duty: Callable[[], bool] = lambda: True) -> None:
    while assistant.settings.tools.enabled:
        await asyncio.sleep(CHECK_EVERY_S)
        with contextlib.suppress(FastVoiceError, OSError):  # a dead speaker must not end all ringing
            if assistant.supervisor.state == "ready" and on_duty():
                await _ring(assistant, requests)


def _announcement(timer: timers.Timer) -> str:
    late_s = int(time.time() - timer.ends_at)
    ending = f"ended {timers.duration(late_s - late_s % 60)} ago" if late_s > LATE_AFTER_S else "is done"
    return f"Your {timer.title} {ending}."


async def _ring(assistant: Assistant, requests: Requests) -> None:
    ringing: list[str] = []
    rings_left, started = 0, time.monotonic()
    while (due := timers.take_due()) or rings_left:
        for timer in due:
            assistant.publish("timer", name=timer.name, seconds=timer.seconds)
            ringing.append(_announcement(timer))
        while assistant.floor.paused or assistant.floor.epochs():
            await asyncio.sleep(0.05)
        if due:
            rings_left, started = RINGS, time.monotonic()
        elif assistant.addressed_at > started:
            return
        assistant.supervisor.send("audio_out", Cue("alarm"))
        assistant.supervisor.send("vad", Listen(cue=False))  # "stop" needs no wake word
        await asyncio.sleep(TONE_S)
        _, interrupted = await requests.say(" ".join(ringing))
        if interrupted:
            return
        rings_left -= 1
        await asyncio.sleep(BETWEEN_RINGS_S)
