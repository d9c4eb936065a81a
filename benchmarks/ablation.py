"""The latency decomposition, and each optimisation alone, left out and cumulative."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.bench import Bench, Experiment, Row, measures
from benchmarks.report import column
from fastvoice.config import Table
from fastvoice.dialogue.report import SPANS


class Switch(NamedTuple):
    key: str
    on: object
    off: object
    evidence: str  # a count or a size, never only a time, that shows it took effect
    lowers: bool


SWITCHES = {
    "Q8 KV": Switch("llm.kv_q8", True, False, "cache_kb", lowers=True),
    "word flush": Switch("tts.flush_words", 7, 0, "words_per_chunk", lowers=True),
    "prompt cache": Switch("llm.cache_system_prompt", True, False, "context_tokens", lowers=True),
    "concurrent TTS": Switch("tts.concurrent", True, False, "chunks_awaited", lowers=True),
    "rewind": Switch("turn.read_ahead", True, False, "read_tokens", lowers=False),
    "turn rule": Switch("turn.rule", "combined", "fixed", "wait_ms", lowers=True),
    "speculation": Switch("turn.speculate", True, False, "token_before_turn_end", lowers=False),
    "draft ahead": Switch("turn.draft_ahead", True, False, "draft_kept", lowers=False),
    "streamed vocoder": Switch("tts.stream", True, False, "windows_per_chunk", lowers=False),
}
NAMES = list(SWITCHES)


def _with(enabled: Collection[str]) -> Table:
    return {switch.key: switch.on if name in enabled else switch.off for name, switch in SWITCHES.items()}


DECOMPOSITION: dict[str, Table] = {"baseline": _with([]), "defaults": {}}
LEFT_OUT = {"all": _with(NAMES)} | {f"without {name}": _with(set(NAMES) - {name}) for name in NAMES}
ALONE = {"baseline": _with([])} | {f"only {name}": _with([name]) for name in NAMES}
CUMULATIVE = {f"up to {NAMES[count - 1]}": _with(NAMES[:count]) for count in range(2, len(NAMES))}
AHEAD: dict[str, Table] = {
    "defaults": {},
    "no draft during speech": {"turn.draft_ahead": False},
    "no aborting": {"turn.abort": False},
    "last pass after 80 ms": {"turn.pause_ms": 80},
    "no early freezing": {"stt.freeze_after_s": 14},
}
AHEAD["none of these"] = {key: value for changes in AHEAD.values() for key, value in changes.items()}
AHEAD["none of these"]["turn.pass_every_ms"] = 1500


async def compare(variants: dict[str, Table], bench: Bench) -> None:
    for name, run, rows in bench.trials(variants):
        async with bench.pipeline(variants[name]) as pipeline:
            for clip in bench.clips_for(run):
                cpu_s = pipeline.cpu_s()
                row = measures(await pipeline.hear(clip))
                rows.append(row | {"cpu_ms": 1000 * (pipeline.cpu_s() - cpu_s)})
                pipeline.assistant.reset()


def check_switches(rows: list[Row]) -> list[str]:
    verdicts = []
    for name, switch in SWITCHES.items():
        on, off = (float(np.mean(column(rows, variant, switch.evidence))) for variant in ("all", f"without {name}"))
        works = on < 0.95 * off if switch.lowers else on > 1.05 * off
        verdict = "takes effect" if works else "SHOWED NO EFFECT"
        verdicts.append(f"{name} {verdict}: mean {switch.evidence} is {on:.3g} with it and {off:.3g} without")
    return verdicts


_COSTS = ("text_ready", "cache_kb", "tokens_per_s", "blocked_ms")
EXPERIMENTS = {
    "decomposition": Experiment(
        "Where the time goes",
        partial(compare, DECOMPOSITION),
        ("mouth_to_ear",),
        (*SPANS, "text_ready", "after_turn_end"),
        ("draft_ready",),
    ),
    "left-out": Experiment(
        "Each optimisation left out", partial(compare, LEFT_OUT), ("mouth_to_ear",), _COSTS, conclude=check_switches
    ),
    "ahead": Experiment(
        "Working ahead of the pause, with each part left out",
        partial(compare, AHEAD),
        ("mouth_to_ear",),
        ("asr", "cpu_ms"),
        ("draft_kept",),
    ),
    "added": Experiment(
        "Each optimisation alone, then cumulative", partial(compare, ALONE | CUMULATIVE), ("mouth_to_ear",), _COSTS
    ),
}
