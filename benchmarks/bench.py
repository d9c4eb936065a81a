"""What every experiment uses: interleaved trials that can resume, and the real pipeline."""

import asyncio
import contextlib
import json
import random
import re
import sys
import time
from argparse import Namespace
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import jiwer
import msgspec
import psutil
from num2words import num2words

from benchmarks.clips import TEXTS, Clip, Speaker, from_manifest
from benchmarks.kitchen import METRES, SNR_DB, Kitchen
from fastvoice import config, models
from fastvoice.config import Table
from fastvoice.dialogue.report import as_json, latency_ms
from fastvoice.dialogue.turn import Turn
from fastvoice.runtime.assistant import Assistant
from fastvoice.runtime.requests import Requests
from stages.text.words import words

IDLE_GAP_S = 1.2  # long enough for a Mac to unwire its GPU memory
QUICK_CLIPS = 2
MODEL_FAMILIES = [
    [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")],
    [f"mlx-community/Qwen3-{size}-4bit" for size in ("0.6B", "1.7B", "4B")],
    [f"unsloth/Qwen3-{size}-GGUF/Qwen3-{size}-Q4_K_M.gguf" for size in ("0.6B", "1.7B", "4B")],
]

Row = dict[str, Any]


@dataclass
class Experiment:
    title: str
    measure: Callable[["Bench"], Coroutine[None, None, None]]
    spread: tuple[str, ...] = ()  # shown as median, confidence interval and p90
    medians: tuple[str, ...] = ()
    means: tuple[str, ...] = ()
    conclude: Callable[[list[Row]], list[str]] = field(default=lambda rows: [])


class Pipeline:
    def __init__(self, assistant: Assistant, answer_file: Path) -> None:
        self.assistant, self.requests, self.answer_file = assistant, Requests(assistant), answer_file

    async def ask(self, text: str) -> Turn:
        return await self.requests.ask(text, self.answer_file)

    async def hear(self, clip: Clip, play_in_real_time: bool = False) -> list[Turn]:
        """The question is always fed in real time."""
        await asyncio.sleep(IDLE_GAP_S)
        return await self.requests.hear(clip.samples, self.answer_file, play_in_real_time)

    def cpu_s(self) -> float:
        """Of all five stages, so far."""
        children = (process.child for process in self.assistant.supervisor.processes.values())
        return sum(sum(psutil.Process(child.pid).cpu_times()[:2]) for child in children if child)


def finished_trials(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text().splitlines(keepends=True) if line.endswith("\n")]


def rows_of(trials: list[Row]) -> list[Row]:
    ordered = sorted(trials, key=lambda trial: trial["order"])
    return [{"variant": trial["variant"], "run": trial["run"], **row} for trial in ordered for row in trial["rows"]]


class Bench:
    def __init__(self, options: Namespace, name: str, scratch: Path) -> None:
        self.options, self.name, self.scratch = options, name, scratch
        self._file: Path = options.out / f"{name}.jsonl"
        self._finished = finished_trials(self._file) if self._file.exists() else []
        self._file.write_text("".join(f"{json.dumps(trial)}\n" for trial in self._finished))

    @property
    def rows(self) -> list[Row]:
        return rows_of(self._finished)

    def trials(self, variants: Iterable[str], runs: int | None = None) -> Iterator[tuple[str, int, list[Row]]]:
        """Each variant once per run, shuffled, less those already on disk. Fill the list with results."""
        names, runs, started = list(variants), runs or self.options.runs, time.monotonic()
        plan = [(name, run) for run in range(runs) for name in random.Random(run).sample(names, len(names))]
        done = {(trial["variant"], trial["run"]) for trial in self._finished}
        for count, (name, run) in enumerate(plan, 1):
            if (name, run) not in done:
                print(f"{self.name} {count}/{len(plan)} at {time.monotonic() - started:.0f} s: {name}", file=sys.stderr)
                yield name, run, (rows := list[Row]())
                self._finished.append({"variant": name, "run": run, "order": names.index(name), "rows": rows})
                with self._file.open("a") as file:
                    print(json.dumps(self._finished[-1]), file=file)

    def flags(self, changes: Table) -> Table:
        own = {"profile": self.options.profile, "audio.device": "none", "tools.enabled": False, "llm.max_tokens": 24}
        return (
            dict(config.flatten(config.merge(config.nest(own), config.parse_assignments(self.options.set)))) | changes
        )

    def prepare(self, changes: Table) -> models.Prepared:
        return models.prepare(config.load(None, config.nest(self.flags(changes))))

    @property
    def model_family(self) -> list[str]:
        """The sizes of the configured language model, smallest first."""
        configured = config.load(None, config.nest(self.flags({}))).settings.llm.model
        known = (family for family in MODEL_FAMILIES if configured in family)
        return self.options.llm or next(known, [configured])

    @contextlib.asynccontextmanager
    async def pipeline(self, changes: Table) -> AsyncIterator[Pipeline]:
        async with Assistant.running(self.prepare(changes)) as assistant:
            pipeline = Pipeline(assistant, self.scratch / "answer.wav")
            await pipeline.ask("Say hi.")  # warm-up
            assistant.reset()
            yield pipeline

    @cached_property
    def speak(self) -> Speaker:
        return Speaker(self.prepare({}).settings.tts)

    @cached_property
    def kitchen(self) -> Kitchen:
        snr_db = SNR_DB if self.options.snr_db is None else self.options.snr_db
        return Kitchen(self.options.noise, self.options.metres or METRES, snr_db)

    @cached_property
    def clips(self) -> list[Clip]:
        return list(map(self.kitchen.place, self.near_clips)) if self.options.metres else self.near_clips

    @cached_property
    def near_clips(self) -> list[Clip]:
        given = [clip for manifest in self.options.clips for clip in from_manifest(manifest)]
        return given[:: self.options.every] or [self.speak(text) for text in TEXTS["spoken"]]

    def clips_for(self, run: int) -> list[Clip]:
        """The runs share the clips out; every variant hears the same ones."""
        share = self.clips[run % len(self.clips) :: self.options.runs]
        return share[:QUICK_CLIPS] if self.options.quick else share


def measures(turns: list[Turn]) -> Row:
    """Of the last turn; any before it are parts that the user went on from."""
    if not turns or not (times := turns[-1].played.times):
        return {"unanswered": 1}
    turn, work = turns[-1], turns[-1].reply.work
    return {
        **latency_ms(times),
        **msgspec.to_builtins(work),
        "unanswered": 0,
        "transcript": turn.text,
        "reply": turn.played.text,
        "underruns": turn.played.underruns,
        "windows_per_chunk": turn.played.windows / work.chunks,
        "words_per_chunk": len(turn.played.text.split()) / work.chunks,
        "draft_ready": as_json(turn)["draft_ready"],
        "draft_kept": times.prevoiced,
        "wait_ms": 1000 * (times.due - times.speech_end),
        "token_before_turn_end": times.first_token < times.committed,
        "token_after_turn_end_ms": 1000 * max(0, times.first_token - times.due),
        "cache_kb": work.cache_bytes / 1024,
        "blocked_ms": 1000 * work.blocked_s,
        "tokens_per_s": work.reply_tokens / work.generating_s if work.generating_s else None,
        "read_ratio": work.read_tokens / max(1, work.question_tokens),
    }


def word_error_percent(said: list[str], heard: list[str]) -> float:
    def normal(text: str) -> str:
        return " ".join(words(re.sub(r"\d+", lambda digits: num2words(int(digits[0])), text.replace("%", " percent"))))

    return 100 * float(jiwer.wer(list(map(normal, said)), list(map(normal, heard))))
