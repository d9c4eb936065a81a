"""The real daemon, and how it holds up over many turns."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from benchmarks.bench import Bench, Experiment, Row
from benchmarks.clips import TEXTS
from fastvoice import Client, FastVoiceError
from fastvoice.config import Table, flatten

SOAK_TURNS, QUICK_SOAK_TURNS = 2000, 100
SPEAK_EVERY = 4
MEASURE_EVERY = 50
_WATCHED = {
    "memory_mb": "Memory with shared pages counted once, MB",
    "resident_mb": "Resident memory, MB",
    "descriptors": "Open files",
    "processes": "Processes",
}


def until(condition: Callable[[], object], timeout_s: float = 60) -> None:
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        with contextlib.suppress(FastVoiceError):
            if condition():
                return
        time.sleep(0.04)
    raise TimeoutError(f"still waiting after {timeout_s} s")


@contextlib.contextmanager
def daemon(settings: Table, environment: dict[str, str] | None = None) -> Iterator[Client]:
    flags = [f"--set={key}={json.dumps(value)}" for key, value in flatten(settings)]
    command = [sys.executable, "-m", "fastvoice", "daemon", *flags]
    with subprocess.Popen(command, env=os.environ | (environment or {}), stderr=subprocess.DEVNULL) as process:
        try:
            client = Client()
            until(lambda: process.poll() is not None or client.status()["state"] in ("ready", "failed"), 300)
            if cause := client.status()["cause"]:
                raise FastVoiceError(cause)
            yield client
        finally:
            process.terminate()


def family(client: Client) -> list[psutil.Process]:
    """Without the short-lived ones that ask whether the screen is locked."""
    parent = psutil.Process(client.status()["pid"])
    children = parent.children(recursive=True)
    time.sleep(0.2)
    return [parent, *(child for child in children if child.is_running())]


def footprint(client: Client) -> Row:
    processes = family(client)
    memory = [process.memory_full_info() for process in processes]
    return {
        "processes": len(processes),
        "descriptors": sum(process.num_fds() for process in processes),
        "segments": len(list(Path("/dev/shm").glob("psm_*"))),
        "memory_mb": sum(getattr(info, "pss", info.uss) for info in memory) / 1e6,  # macOS has no PSS
        "resident_mb": sum(info.rss for info in memory) / 1e6,  # unlike PSS, other programs do not move it
    }


async def _soak(bench: Bench) -> None:
    answer, texts = bench.scratch / "answer.wav", list(TEXTS["ordinary"])
    for _, _, rows in bench.trials(["soak"], runs=1):
        with daemon(bench.flags({"llm.max_tokens": 6, "tools.enabled": True})) as client:
            for number in range(1, (QUICK_SOAK_TURNS if bench.options.quick else SOAK_TURNS) + 1):
                index = number % (len(texts) - 1)  # an odd count, so that each question is also spoken
                if is_spoken := number % SPEAK_EVERY == 0:
                    if not (question := bench.scratch / f"question-{index}.wav").exists():
                        client.say(texts[index], out=question)
                    turn = client.ask(file=question, out=answer)
                else:
                    turn = client.ask(texts[index], out=answer)
                row = {"turn": number, "spoken": is_spoken, "answered": bool(turn["reply"])}
                rows.append(row | (footprint(client) if number % MEASURE_EVERY == 0 else {}))


def _growth(rows: list[Row]) -> list[str]:
    measured = [row for row in rows if "memory_mb" in row]
    first, last = measured[0], measured[-1]
    return [
        f"{name}: {first[key]:,.0f} at turn {first['turn']} and {last[key]:,.0f} at turn {last['turn']:,} "
        f"({100 * last[key] / first[key] - 100:+.1f} %); {min(row[key] for row in measured):,.0f} at the lowest"
        for key, name in _WATCHED.items()
    ]


EXPERIMENTS = {
    "soak": Experiment("Many turns", _soak, means=("spoken", "answered"), conclude=_growth),
}
