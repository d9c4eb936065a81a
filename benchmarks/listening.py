"""Rewind-Listen's claims: what reading ahead saves and costs."""

import re

from benchmarks.bench import Bench, Experiment, measures
from benchmarks.clips import TEXTS, Clip, read_rows
from fastvoice.config import Table
from fastvoice.listening import recordings

READINGS: dict[str, Table] = {
    "rewind": {},
    "re-reading": {"llm.rewind": False},
    "offline cascade": {"turn.read_ahead": False},
    "written": {},
}


def _choices(bench: Bench) -> list[tuple[Clip, str]]:
    """Each question, with a pattern for the right answer."""
    if folder := bench.options.voicebench:
        return [
            (Clip(row["file"], row["prompt"], recordings.read_question(folder / row["file"]), 0), row["reference"])
            for row in read_rows(folder / "manifest.jsonl", "file", "prompt", "reference")
        ]
    return [
        (bench.speak(f"{question} A, {a}, B, {b}, or C, {c}?"), right) for question, a, b, c, right in TEXTS["choices"]
    ]


def chosen(reply: str, question: str) -> str:
    """The option that the reply names first, by its letter or by its last word."""
    found = [(match.start(), match[1]) for match in re.finditer(r"\b([A-D])(?=[.,:)]|$)", reply)]
    for letter, option in re.findall(r"\b([A-D])[.,] ([^,?\n]+)", question):
        if (position := reply.lower().find(option.split()[-1].lower())) >= 0:
            found.append((position, letter))
    return min(found)[1] if found else ""


async def _rewind(bench: Bench) -> None:
    questions = _choices(bench)
    for name, run, rows in bench.trials(READINGS):
        async with bench.pipeline(READINGS[name] | {"turn.speculate": False, "turn.rule": "fixed"}) as pipeline:
            for clip, right in questions[run :: bench.options.runs]:
                text = clip.text or ""
                row = measures([await pipeline.ask(text)] if name == "written" else await pipeline.hear(clip))
                rows.append(row | {"right": chosen(row.get("reply", ""), text) == right})
                pipeline.assistant.reset()


EXPERIMENTS = {
    "rewind": Experiment(
        "Rewinding, re-reading and the offline cascade",
        _rewind,
        ("token_after_turn_end_ms",),
        ("read_ratio",),
        ("right",),
    ),
}
