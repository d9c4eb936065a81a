"""The latency decomposition, and each optimisation alone, left out or added to the others."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.bench import Bench, Experiment, Row, measures
from benchmarks.figures import column, rounded
from fastvoice.config import Table
from fastvoice.dialogue.report import SPANS


class Switch(NamedTuple):
    key: str
    on: object
    off: object
    evidence: str = ""  # a count or a size, never only a time, that shows it took effect
    lowers: bool = False


FOUR = {  # FastVoice's
    "Q8 KV": Switch("llm.kv_q8", True, False, "cache_kb", lowers=True),
    "word flush": Switch("tts.flush_words", 7, 0, "words_per_chunk", lowers=True),
    "prompt cache": Switch("llm.cache_system_prompt", True, False, "draft_tokens", lowers=True),
    "concurrent TTS": Switch("tts.concurrent", True, False, "chunks_awaited", lowers=True),
}
LATER = {
    "rewind": Switch("turn.read_ahead", True, False, "read_tokens"),
    "turn rule": Switch("turn.rule", "combined", "fixed", "wait_ms", lowers=True),
    "speculation": Switch("turn.speculate", True, False, "token_before_turn_end"),
    "draft ahead": Switch("turn.draft_ahead", True, False, "draft_kept"),
    "streamed vocoder": Switch("tts.stream", True, False, "windows_per_chunk"),
    "short first chunk": Switch("tts.first_flush_words", 3, 0, "words_per_chunk", lowers=True),
    "aborting": Switch("turn.abort", True, False),
    "early pass": Switch("turn.pause_ms", 30, 80),
    "freezing": Switch("stt.freeze_after_s", 4, 14),
}
SWITCHES = FOUR | LATER
NAMES = list(SWITCHES)


def only(enabled: Collection[str]) -> Table:
    return {switch.key: switch.on if name in enabled else switch.off for name, switch in SWITCHES.items()}


DECOMPOSITION: dict[str, Table] = {"baseline": only([]), "defaults": {}}
EACH_OF_FOUR = {"baseline": only([])} | {f"only {name}": only([name]) for name in FOUR} | {"all four": only(FOUR)}
LEFT_OUT: dict[str, Table] = {"defaults": {}} | {f"without {name}": {s.key: s.off} for name, s in LATER.items()}
CUMULATIVE = {f"up to {NAMES[count - 1]}": only(NAMES[:count]) for count in range(1, len(NAMES) + 1)}


async def compare(variants: dict[str, Table], bench: Bench) -> None:
    for name, run, rows in bench.trials(variants):
        async with bench.pipeline(variants[name]) as pipeline:
            for clip in bench.clips_for(run):
                cpu_s = pipeline.cpu_s()
                row = measures(await pipeline.hear(clip))
                row["cpu_ms"] = 1000 * (pipeline.cpu_s() - cpu_s)
                rows.append(row | {"right": clip.is_answered_by(row.get("reply", ""))})
                pipeline.assistant.reset()


def _verdicts(rows: list[Row], pairs: dict[str, tuple[str, str]]) -> list[str]:
    """`pairs` has, for each switch, the variant with it and the one without."""
    verdicts = []
    for name, variants in pairs.items():
        switch = SWITCHES[name]
        if not switch.evidence:
            continue
        on, off = (float(np.mean(column(rows, variant, switch.evidence))) for variant in variants)
        works = on < 0.95 * off if switch.lowers else on > 1.05 * off
        verdict = "takes effect" if works else "SHOWED NO EFFECT"
        verdicts.append(f"{name} {verdict}: mean {switch.evidence} is {rounded(on)} with it and {rounded(off)} without")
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
    "four": Experiment(
        "FastVoice's four optimisations, alone and together",
        partial(compare, EACH_OF_FOUR),
        ("mouth_to_ear",),
        _COSTS,
        conclude=partial(_verdicts, pairs={name: (f"only {name}", "baseline") for name in FOUR}),
    ),
    "left-out": Experiment(
        "Each later optimisation left out",
        partial(compare, LEFT_OUT),
        ("mouth_to_ear",),
        ("text_ready", "cpu_ms"),
        ("draft_kept", "right"),
        partial(_verdicts, pairs={name: ("defaults", f"without {name}") for name in LATER}),
    ),
    "added": Experiment(
        "The optimisations, added one by one",
        partial(compare, {"baseline": only([])} | CUMULATIVE),
        ("mouth_to_ear",),
        _COSTS,
    ),
}
