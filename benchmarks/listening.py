"""Rewind-Listen's claims: what reading ahead saves and costs."""

import re

from benchmarks.ablation import FOUR, only
from benchmarks.bench import Bench, Experiment, measures
from benchmarks.clips import TEXTS, Clip, read_rows
from fastvoice.config import Table
from fastvoice.listening import recordings

# Its own pace of passes, with nothing drafted. The fixed timeout lets every route hear the same question.
AS_PUBLISHED = only([*FOUR, "rewind", "aborting"]) | {
    "llm.kv_q8": False,
    "turn.pause_ms": 120,
    "turn.pass_every_ms": 4000,
    "llm.system_prompt": "Reply with only the letter and the words of the right option.",
    "llm.max_tokens": 3,
}
ROUTES: dict[str, Table] = {"streamed": {}, "offline cascade": {"turn.read_ahead": False}, "written": {}}
READINGS: dict[str, Table] = {
    "rewinding": {},
    "re-reading": {"llm.rewind": False},
    "offline cascade": ROUTES["offline cascade"],
}
PUBLISHED_SIZE = "1.7B"
QUESTIONS_FOR_COUNTING = 10


def _choices(bench: Bench) -> list[tuple[Clip, str]]:
    """Each question, with its right letter."""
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
    found = [(match.start(), match[0].upper()) for match in re.finditer(r"(?:\b[A-D]|^[a-d])(?=[.,:)]|$)", reply)]
    for letter, option in re.findall(r"\b([A-D])[.,] ([^,?\n]+)", question):
        if (position := reply.lower().find(option.split()[-1].lower())) >= 0:
            found.append((position, letter))
    return min(found)[1] if found else ""


async def _ask_each(bench: Bench, variants: dict[str, Table], questions: list[tuple[Clip, str]], model: Table) -> None:
    for name, run, rows in bench.trials(variants):
        async with bench.pipeline(AS_PUBLISHED | model | variants[name]) as pipeline:
            for clip, right in questions[run :: bench.options.runs]:
                text = clip.text or ""
                if name == "written":  # it has no end of turn to time from
                    row = {"reply": (await pipeline.ask(text)).played.text}
                else:
                    row = measures(await pipeline.hear(clip))
                rows.append(row | {"right": chosen(row.get("reply", ""), text) == right})
                pipeline.assistant.reset()


async def _rewind(bench: Bench) -> None:
    family = bench.model_family
    model = next((name for name in family if PUBLISHED_SIZE in name), family[0])
    await _ask_each(bench, ROUTES, _choices(bench), {"llm.model": model})


async def _reading(bench: Bench) -> None:
    await _ask_each(bench, READINGS, _choices(bench)[:QUESTIONS_FOR_COUNTING], {})


EXPERIMENTS = {
    "rewind": Experiment(
        "A question streamed, transcribed after its end, and written",
        _rewind,
        ("token_after_turn_end_ms",),
        means=("right",),
    ),
    "reading": Experiment(
        "Rewinding, re-reading and reading afterwards", _reading, ("token_after_turn_end_ms",), ("read_ratio",)
    ),
}
