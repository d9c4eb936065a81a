"""Interruptions under echo, noise and idle cost, through real PortAudio."""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Experiment, Row
from benchmarks.clips import Clip
from benchmarks.endurance import daemon, family, footprint, until
from benchmarks.virtual_room import MARKER, Room, virtual_room
from fastvoice import Client
from fastvoice.config import Table
from fastvoice.listening import recordings
from stages.sound.audio import RATE_HZ, Blocks, Samples
from stages.support.errors import BadInput
from stages.vad.engines import Silero
from stages.vad.segmenter import FRAME

STORY = "Long ago a fisherman lived by the northern sea and every morning he rowed far out to mend his nets " * 3
SILENT_FOR_S = 0.4  # longer than any gap inside a reply
REPLY_BEFORE_S = 1.8  # an interruption
IDLE_S = 30


@contextlib.contextmanager
def occupied_room(settings: Table, echo_db: float | None) -> Iterator[tuple[Room, Client, list[Row]]]:
    """A daemon in a virtual room, and the growing list of its events."""
    settings = {"listen.mode": "open"} | settings | {"audio.device": "default"}
    with virtual_room(echo_db) as room, daemon(settings, room.environment) as client:
        events, stream = list[Row](), client.events()
        threading.Thread(target=lambda: [events.append(event) for event in stream], daemon=True).start()  # type: ignore[func-returns-value]
        room.until_heard_quiet()
        yield room, client, events


def turns(events: list[Row]) -> list[Row]:
    return [event for event in events if event["event"] == "turn"]


def speech_start(samples: Samples) -> int:
    """Where Silero is first sure, taken back to where the level rose out of the noise."""
    frames, silero = Blocks(FRAME)(samples), Silero()
    levels, sure = frames.std(axis=1), [silero(frame) > 0.5 for frame in frames]
    start = first = next((n for n in range(len(sure)) if all(sure[n : n + 15])), 0)
    while start > max(0, first - 40) and levels[start - 1] > max(3 * np.percentile(levels, 20), levels.max() / 30):
        start -= 1
    return start * FRAME


def interrupt(room: Room, client: Client, events: list[Row], clip: Clip) -> Row:
    with ThreadPoolExecutor() as background:
        start = room.now()
        background.submit(client.say, STORY)
        until(lambda: len(room.sounds(start)))
        speech = speech_start(clip.samples)
        time.sleep(max(0, REPLY_BEFORE_S - speech / RATE_HZ))
        events.clear()
        room.play(clip.samples, slice(speech, None))
        with contextlib.suppress(TimeoutError):
            until(lambda: any(not turn["interrupted"] for turn in turns(events)), 6)
        client.interrupt()
    spoke_s = np.argmax(room.since(start)[:, MARKER] > 0.25) / RATE_HZ
    sounds = room.sounds(start)
    ends = sounds[np.diff(sounds, append=np.inf) > SILENT_FOR_S]
    silent_s = ends[ends > spoke_s - SILENT_FOR_S].min(initial=np.inf)
    heard = [turn["transcript"] for turn in turns(events)]
    called = [call["name"] for turn in turns(events) for call in turn["tool_calls"]]
    return {
        "clip": clip.name,
        "right_tool": called[-1:] == [clip.tool] if clip.tool else None,
        "heard": heard,
        "silent_after_ms": 1000 * max(0, silent_s - spoke_s),
        "became_turn": bool(heard),
    }


async def _interruptions(bench: Bench) -> None:
    """Clips are grouped by the part of their name before a hyphen."""
    groups: dict[str, list[Clip]] = {}
    for clip in bench.clips:
        groups.setdefault(clip.name.partition("-")[0] if bench.options.clips else "Piper", []).append(clip)
    with occupied_room(bench.flags({"llm.max_tokens": 3, "tools.enabled": True}), echo_db=-15) as (
        room,
        client,
        events,
    ):
        client.say("This first sentence gives the echo canceller a few seconds to learn the room.")
        for name, _, rows in bench.trials(groups, runs=1):
            rows += [interrupt(room, client, events, clip) for clip in groups[name]]


def _recordings(folder: Path | None) -> list[Samples]:
    if not folder or not (files := sorted(folder.rglob("*.wav"))):
        raise BadInput("this experiment needs --sounds, a folder of WAV files")
    return [np.concatenate(list(recordings.stream(file))) for file in files]


async def _noise(bench: Bench) -> None:
    noise = np.resize(np.concatenate(_recordings(bench.options.sounds)), (60 if bench.options.quick else 600) * RATE_HZ)
    for _, _, rows in bench.trials(["noise"], runs=1):
        with occupied_room(bench.flags({}), echo_db=None) as (room, _, events):
            room.play(noise)
            rows.append({"minutes": len(noise) / RATE_HZ / 60, "replies": len(turns(events)), "events": events})


async def _idle(bench: Bench) -> None:
    hiss = np.random.default_rng(0).normal(0, 1e-3, IDLE_S * RATE_HZ).astype(np.float32)
    for mode, _, rows in bench.trials(["open", "wake"], runs=1):
        settings = bench.flags({"listen.mode": mode, "tools.enabled": True})
        with occupied_room(settings, echo_db=-15) as (room, client, _):
            client.ask("Say hi.", out=bench.scratch / "answer.wav")
            time.sleep(3)
            processes, started = family(client), time.monotonic()
            cpu_s = -sum(sum(process.cpu_times()[:2]) for process in processes)
            room.play(hiss)
            cpu_s += sum(sum(process.cpu_times()[:2]) for process in processes)
            rows.append({"core_percent": 100 * cpu_s / (time.monotonic() - started), **footprint(client)})


EXPERIMENTS = {
    "interruptions": Experiment(
        "Interrupting under -15 dB of echo", _interruptions, ("silent_after_ms",), means=("became_turn", "right_tool")
    ),
    "noise": Experiment("Noise", _noise, means=("minutes", "replies")),
    "idle": Experiment("Listening to a quiet room", _idle, means=("core_percent", "memory_mb")),
}
