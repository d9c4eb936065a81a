"""Latency against the size of things: chunks, replies, questions, conversations and models."""

import asyncio
import contextlib

from benchmarks.ablation import compare
from benchmarks.bench import Bench, Experiment, Row, measures, word_error_percent
from benchmarks.clips import TEXTS
from benchmarks.report import median
from fastvoice.config import Table
from fastvoice.listening import recordings
from fastvoice.listening.transcription import transcribe

MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"]
REPLY_TOKENS = (4, 8, 16, 32, 64)
LONG_ANSWER = "Explain in detail how rain is formed."
LONG_CONVERSATION = 100


async def _flush(bench: Bench) -> None:
    variants = {f"N = {n or '∞'}": {"tts.flush_words": n, "tts.first_flush_words": 0} for n in (1, 3, 7, 10, 0)}
    variants["3, then 7"] = {"tts.flush_words": 7, "tts.first_flush_words": 3}
    for name, run, rows in bench.trials(variants):
        async with bench.pipeline(variants[name] | {"llm.max_tokens": 16}) as pipeline:
            row = measures(await pipeline.hear(bench.clips_for(run)[0], play_in_real_time=True))
        if row.get("reply"):
            heard = " ".join(transcribe(recordings.stream(pipeline.answer_file), pipeline.assistant.settings))
            row["word_error_percent"] = word_error_percent([row["reply"]], [heard])
        rows.append(row)


async def _replies(bench: Bench) -> None:
    variants = {
        f"{tokens} tokens, {flush} flush": {"llm.max_tokens": tokens, "tts.flush_words": n}
        for flush, n in (("sentence", 0), ("word", 7))
        for tokens in REPLY_TOKENS
    }
    for name, _, rows in bench.trials(variants):
        async with bench.pipeline(variants[name]) as pipeline:  # typed, so that no wait for silence hides it
            rows.append(measures([await pipeline.ask(LONG_ANSWER)]))


async def _models(bench: Bench) -> None:
    await compare({name: {"llm.model": name} for name in bench.options.llm or MODELS}, bench)


async def _flatness(bench: Bench) -> None:
    """Each case has a pipeline of its own, and they take turns."""
    short, long = (
        bench.speak("Which country in Europe would be the best choice for us?"),
        bench.speak(TEXTS["monologue"]),
    )
    variants: dict[str, Table] = {
        "short": {},
        "turn 100": {},
        "30 s question": {},
        "longest reply": {"llm.max_tokens": 256},
    }
    if bench.options.quick:
        variants = {name: variants[name] for name in ("short", "30 s question")}
    async with contextlib.AsyncExitStack() as stack:
        pipelines = {
            name: await stack.enter_async_context(bench.pipeline(changes)) for name, changes in variants.items()
        }
        questions, asked = list(TEXTS["ordinary"]), 0
        for name, _, rows in bench.trials(variants):
            pipeline = pipelines[name]
            if name == "turn 100":
                for asked in range(asked + 1, max(LONG_CONVERSATION, asked + 2)):  # noqa: B020
                    await pipeline.ask(questions[asked % len(questions)])
                await asyncio.sleep(3)  # as long as a reply takes to play
            else:
                pipeline.assistant.reset()
            rows.append(
                row := measures(
                    await pipeline.hear(long if name == "30 s question" else short, name == "30 s question")
                )
            )
            if name == "30 s question" and long.text:
                offline = " ".join(transcribe([long.samples], pipeline.assistant.settings))
                row["streamed_wer"] = word_error_percent([long.text], [row.get("transcript", "")])
                row["offline_wer"] = word_error_percent([long.text], [offline])


def _ratios(rows: list[Row]) -> list[str]:
    cases = [name for name in dict.fromkeys(row["variant"] for row in rows) if name != "short"]
    short = median(rows, "short", "mouth_to_ear")
    return [f"{name}: {median(rows, name, 'mouth_to_ear') / short:.2f} times the short case" for name in cases]


EXPERIMENTS = {
    "flush": Experiment(
        "Words before a flush", _flush, ("mouth_to_ear",), ("text_ready",), ("underruns", "word_error_percent")
    ),
    "replies": Experiment(
        "Reply length, from a typed question", _replies, ("mouth_to_ear",), ("text_ready", "reply_tokens")
    ),
    "models": Experiment("Model scale", _models, ("mouth_to_ear",), ("text_ready", "ttft", "tokens_per_s")),
    "flatness": Experiment(
        "Long conversations, questions and replies",
        _flatness,
        ("mouth_to_ear",),
        ("text_ready", "read_ratio", "draft_tokens"),
        ("streamed_wer", "offline_wer"),
        _ratios,
    ),
}
