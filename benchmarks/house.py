"""Several conversations at once, and clients that vanish."""

import asyncio
import contextlib
import os
import random
import signal
import socket
import wave

import psutil

from benchmarks.bench import IDLE_GAP_S, Bench, Experiment, Row
from benchmarks.clips import Clip
from benchmarks.endurance import daemon, footprint, until
from benchmarks.realtime import Caller, calling, free_port
from fastvoice import Client
from stages.pipeline.sessions import SLOTS
from stages.sound.audio import RATE_HZ, to_pcm

CALLERS = {"local": 0, "1": 1, "2": 2, "4": 4, "8": 8}
STAGGER_S = 2.5  # between one conversation's question and the next one's
LEAST_ROUND_S = 8


def _judged(turn: Row, clip: Clip) -> Row:
    right = clip.is_answered_by(turn["reply"])
    row = {key: turn.get(key) for key in ("transcript", "reply", "at_client_ms", "underruns")}
    return row | {"said": clip.text, "answered": bool(turn["reply"]), "right": right, **(turn["latency_ms"] or {})}


async def _ask_locally(bench: Bench, client: Client, clip: Clip) -> Row:
    question = bench.scratch / "question.wav"
    with wave.open(str(question), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(to_pcm(clip.samples).tobytes())
    await asyncio.sleep(IDLE_GAP_S)
    row = _judged(dict(client.ask(file=question)), clip)
    return row | {"at_client_ms": row.get("mouth_to_ear")}


async def _converse(caller: Caller, clips: list[Clip], first_s: float, every_s: float) -> list[Row]:
    loop, rows = asyncio.get_running_loop(), []
    start = loop.time() + first_s
    for number, clip in enumerate(clips):
        await asyncio.sleep(max(IDLE_GAP_S, start + number * every_s - loop.time()))
        rows.append(_judged(await caller.take_turn(clip), clip))
    return rows


async def _conversations(bench: Bench) -> None:
    """The callers share the clips out, so every variant hears the same ones."""
    clips = bench.clips
    for name, _, rows in bench.trials(CALLERS):
        count, address = CALLERS[name], f"127.0.0.1:{free_port()}"
        with daemon(bench.flags({"serve.http": address, "listen.mode": "open"})) as client:
            await _ask_locally(bench, client, clips[-1])
            client.reset()
            before_mb = footprint(client)["memory_mb"]
            async with contextlib.AsyncExitStack() as stack:
                callers = [await stack.enter_async_context(calling(address)) for _ in range(count)]
                every_s = max(LEAST_ROUND_S, count * STAGGER_S) if count > 1 else 0
                talks = (
                    _converse(c, clips[n::count], IDLE_GAP_S + n * every_s / count, every_s)
                    for n, c in enumerate(callers)
                )
                rows += [row for talk in await asyncio.gather(*talks) for row in talk]
                rows += [await _ask_locally(bench, client, clip) for clip in clips if not count]
                rows[-1]["more_memory_percent"] = 100 * (footprint(client)["memory_mb"] / before_mb - 1)


async def drop_mid_turn(address: str, clip: Clip, after_s: float, typed: bool, token: str = "") -> None:
    async with calling(address, token) as caller:
        if typed:
            await caller.type_in("Tell me a long story.")
        else:
            caller.speak(clip.samples)
        await asyncio.sleep(after_s)
        with socket.socket(fileno=os.dup(caller.connection.get_extra_info("socket").fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)  # with no farewell


def kill_gateway(client: Client) -> None:
    def gateway() -> Row:
        return next(dict(stage) for stage in client.status()["stages"] if stage["name"] == "gateway")

    old = gateway()["pid"]
    os.kill(old, signal.SIGKILL)
    until(lambda: gateway()["state"] == "ready" and gateway()["pid"] != old)


async def _drops(bench: Bench) -> None:
    chance, address, clip = random.Random(0), f"127.0.0.1:{free_port()}", bench.clips[0]
    at_once = SLOTS - 1

    async def drop(rounds: int) -> None:
        for _ in range(rounds):
            plans = [(chance.uniform(0.2, clip.speech_end_s + 1), chance.random() < 0.3) for _ in range(at_once)]
            await asyncio.gather(*(drop_mid_turn(address, clip, *plan) for plan in plans))
            until(lambda: len(client.status()["conversations"]) == 1)

    async def check(moment: str) -> Row:
        answered = (await _ask_locally(bench, client, clip))["answered"]
        restarts = sum(client.stats()["restarts"].values())
        by_stage = {s["name"]: psutil.Process(s["pid"]).memory_info().rss >> 20 for s in client.status()["stages"]}
        return {
            "variant": moment,
            "stages_mb": by_stage,
            "answered": answered,
            "restarts": restarts,
            **footprint(client),
        }

    for _, _, rows in bench.trials(["drops"], runs=1):
        with daemon(bench.flags({"serve.http": address, "listen.mode": "open"})) as client:
            await drop(rounds=3)
            rows.append(await check("warmed up"))
            rounds = 3 if bench.options.quick else 25
            await drop(rounds)
            rows.append(await check(f"{rounds * at_once} more dropped"))
            async with calling(address) as caller:
                await caller.type_in("Tell me a long story.")
                await caller.until("response.output_audio.delta")
                kill_gateway(client)
            await drop(rounds=1)
            rows.append(await check("gateway killed"))


EXPERIMENTS = {
    "conversations": Experiment(
        "Realtime conversations at once",
        _conversations,
        ("at_client_ms",),
        means=("answered", "right", "underruns", "more_memory_percent"),
    ),
    "drops": Experiment(
        "Clients that drop mid-turn", _drops, means=("answered", "restarts", "processes", "descriptors", "memory_mb")
    ),
}
