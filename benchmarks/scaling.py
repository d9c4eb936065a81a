"""Latency against the size of things: chunks, replies, questions, conversations and models."""

import asyncio
import contextlib
import itertools
import time

from benchmarks.ablation import FOUR, compare, only
from benchmarks.bench import Bench, Experiment, Row, measures, word_error_percent
from benchmarks.clips import TEXTS
from benchmarks.figures import median, variants_in
from fastvoice.config import Table
from fastvoice.listening import recordings
from fastvoice.listening.transcription import transcribe
from stages.llm.engine import load_engine
from stages.llm.rewind import Reader

REPLY_TOKENS = (2, 4, 8, 16, 32)  # a reply ends with its sentence, or at twice as many
LONG_ANSWER = "Explain in detail how rain is formed."
LONG_CONVERSATION = 100
CONTEXTS = (50, 400)  # in tokens: a first question, and one with six turns of history
TIMED_TOKENS = 40


async def _flush(bench: Bench) -> None:
    variants = {f"N = {n or '∞'}": {"tts.flush_words": n, "tts.first_flush_words": 0} for n in (1, 3, 7, 10, 0)}
    variants["3, then 7"] = {"tts.flush_words": 7, "tts.first_flush_words": 3}
    question = bench.speak(LONG_ANSWER)
    for name, _, rows in bench.trials(variants):
        async with bench.pipeline(only(FOUR) | variants[name] | {"llm.max_tokens": 12}) as pipeline:
            row = measures(await pipeline.hear(question, play_in_real_time=True))
        if row.get("reply"):
            heard = " ".join(transcribe(recordings.stream(pipeline.answer_file), pipeline.assistant.settings))
            row["word_error_percent"] = word_error_percent([row["reply"]], [heard])
        rows.append(row)


async def _replies(bench: Bench) -> None:
    variants = {
        f"{tokens} tokens, {flush} flush": only(FOUR) | {"llm.max_tokens": tokens, "tts.flush_words": n}
        for tokens in REPLY_TOKENS
        for flush, n in (("sentence", 0), ("word", 7))
    }
    for name, _, rows in bench.trials(variants):
        async with bench.pipeline(variants[name]) as pipeline:  # typed, so that no wait for silence hides it
            rows.append(measures([await pipeline.ask(LONG_ANSWER)]))


async def _models(bench: Bench) -> None:
    await compare({name.rpartition("/")[2]: {"llm.model": name} for name in bench.model_family}, bench)


async def _cache(bench: Bench) -> None:
    variants = {
        f"{form}, after {context} tokens": (form == "Q8", context) for context in CONTEXTS for form in ("16-bit", "Q8")
    }
    for name, _, rows in bench.trials(variants):
        kv_q8, context = variants[name]
        engine = load_engine(bench.prepare({"llm.kv_q8": kv_q8}).settings.llm)
        reader, tokens = Reader(engine), itertools.cycle(engine.tokenize(TEXTS["monologue"]))
        reader.read(list(itertools.islice(tokens, context)))
        cache_kb, started = engine.cache_bytes() / 1024, time.perf_counter()
        for token in itertools.islice(tokens, TIMED_TOKENS):
            reader.read([token])
        rows.append({"cache_kb": cache_kb, "tokens_per_s": TIMED_TOKENS / (time.perf_counter() - started)})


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
    cases = [name for name in variants_in(rows) if name != "short"]
    short = median(rows, "short", "mouth_to_ear")
    return [f"{name}: {median(rows, name, 'mouth_to_ear') / short:.2f} times the short case" for name in cases]


EXPERIMENTS = {
    "cache": Experiment("The language model alone, by the form of its cache", _cache, ("tokens_per_s",), ("cache_kb",)),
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
