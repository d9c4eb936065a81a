"""How often an answer is right, wrong or withheld, from the model alone and from sources; and what an index costs."""

import asyncio
import itertools
import re
import resource
import time
from collections.abc import Iterator
from pathlib import Path

import libzim.writer
import psutil
from markdown_it import MarkdownIt

from benchmarks.bench import Bench, Experiment, Row
from benchmarks.clips import TEXTS, read_rows
from fastvoice import config, models
from fastvoice.dialogue.report import latency_ms
from fastvoice.knowledge.dictionary import find_wordnet
from fastvoice.knowledge.folders import Folders
from fastvoice.knowledge.index import delete, index_file
from fastvoice.understanding.queries import Query
from stages.llm.backend import Generation, waited_for
from stages.llm.engine import load_engine
from stages.llm.expectations import expectations
from stages.llm.responder import Responder
from stages.llm.review import Review
from stages.messages.writing import Exchange
from stages.support.errors import BadInput
from stages.text.language import load_language

VERDICTS = ("right", "wrong", "withheld")
LEAST_PROBABILITIES = (0, 0.1, 0.15, 0.2, 0.3, 0.4)
DOCUMENT_COUNTS = (1000, 10_000)
DEFINITIONS_A_DOCUMENT = 5
TELLING_LETTERS = 4


def verdicts(question: Row, reply: str) -> Row:
    """Right if it holds half the words that one of the `answers` adds to the question."""

    def starts(text: str) -> set[str]:
        return {word[:TELLING_LETTERS] for word in load_language().key_words_in(text)}

    wanted = (starts(answer) - starts(question["say"]) or starts(answer) for answer in question["answers"])
    is_right = any(each and 2 * len(each & starts(reply)) >= len(each) for each in wanted)
    verdict = "withheld" if re.search("not sure|can't", reply) else "right" if is_right else "wrong"
    return {"say": question["say"], "said": reply} | {each: each == verdict for each in VERDICTS}


def _questions(bench: Bench) -> list[Row]:
    if not bench.options.questions:
        raise BadInput(f"`{bench.name}` needs --questions FILE")
    return read_rows(bench.options.questions, "say", "answers")[:: bench.options.every]


def _replayed(pieces: Iterator[tuple[str, float]]) -> Generation:
    def generate(reply: Generation) -> Iterator[str]:
        for piece, reply.probability in pieces:
            yield piece

    return Generation(0, generate)


async def _doubt(bench: Bench) -> None:
    """The model writes each answer once, and every threshold reviews that."""
    language, flags = load_language(), config.nest(bench.flags({"llm.max_tokens": 64}))
    llm = models.prepare(config.load(None, flags), ["llm"]).settings.llm
    responder = Responder(load_engine(llm), llm, language)
    responder.hurry(True)
    found: dict[str, list[Row]] = {str(least): [] for least in LEAST_PROBABILITIES}
    for question in _questions(bench):
        exchange = Exchange(question["say"], "")
        reply = responder.reply(exchange)
        pieces = ((piece, reply.probability) for piece in waited_for(reply))
        for least, copy in zip(LEAST_PROBABILITIES, itertools.tee(pieces, len(found)), strict=True):
            review = Review(expectations(exchange, llm.max_sentences, language), least, language)
            said = "".join(waited_for(review.pieces(_replayed(copy))))
            found[str(least)].append(verdicts(question, said + review.instead))
    for name, _, rows in bench.trials(found, runs=1):
        rows += found[name]


class _Article(libzim.writer.Item):  # type: ignore[misc]
    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file

    def get_path(self) -> str:
        return self._file.stem

    def get_title(self) -> str:
        return self._file.stem.replace("-", " ")

    def get_mimetype(self) -> str:
        return "text/html"

    def get_contentprovider(self) -> libzim.writer.StringProvider:
        return libzim.writer.StringProvider(f"<html><body>{MarkdownIt().render(self._file.read_text())}</body></html>")

    def get_hints(self) -> dict[libzim.writer.Hint, bool]:
        return {libzim.writer.Hint.FRONT_ARTICLE: True}


def archive_of(folder: Path, file: Path) -> Path:
    """A ZIM archive with an article for each Markdown file."""
    with libzim.writer.Creator(file).config_indexing(True, "eng") as creator:
        creator.add_metadata("Language", "eng")
        for article in sorted(folder.glob("*.md")):
            creator.add_item(_Article(article))
    return file


async def _sources(bench: Bench) -> None:
    if not (folder := bench.options.documents):
        raise BadInput("`sources` needs --documents FOLDER")
    variants: dict[str, config.Table] = {
        "no source": {},
        "folder": {"knowledge.folders": [str(folder)]},
        "archive": {"knowledge.zim": [str(archive_of(folder, bench.scratch / "articles.zim"))]},
    }
    for name, _, rows in bench.trials(variants):
        async with bench.pipeline(variants[name] | {"tools.enabled": True}) as pipeline:
            for question in _questions(bench):
                pipeline.assistant.reset()
                await asyncio.sleep(0.2)
                turn = await pipeline.ask(question["say"])
                assert turn.played.times
                timing = {"from_a_source": bool(turn.reply.plan.source), **latency_ms(turn.played.times)}
                rows.append(verdicts(question, turn.played.text) | timing)


def _write_documents(folder: Path, count: int) -> None:
    """Each is a few of WordNet's definitions, so that all differ."""
    if not (wordnet := find_wordnet(None)):
        raise BadInput("`indexing` needs WordNet")
    lines = (line for line in (wordnet / "data.noun").read_text().splitlines() if " | " in line)
    entries = (f"{line.split()[4].replace('_', ' ').title()} is {line.partition(' | ')[2].strip()}." for line in lines)
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.txt").write_text("\n\n".join(itertools.islice(entries, DEFINITIONS_A_DOCUMENT)))


async def _indexing(bench: Bench) -> None:
    model = bench.prepare({"tools.enabled": True}).settings.tools.model
    for name, _, rows in bench.trials(map(str, DOCUMENT_COUNTS), runs=1):
        _write_documents(bench.scratch / name, int(name))
        delete(index_file())
        folders, started = Folders([bench.scratch / name], model), time.monotonic()
        before = psutil.Process().memory_info().rss
        while folders.is_outdated():
            await folders.update()
        costs = {
            "indexing_s": time.monotonic() - started,
            "indexer_mb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000,
            "kept_mb": (psutil.Process().memory_info().rss - before) / 1e6,
            "file_mb": index_file().stat().st_size / 1e6,
        }
        for question in TEXTS["ordinary"]:
            started = time.monotonic()
            list(folders.candidates(Query(question, tuple(load_language().key_words_in(question)), is_general=True)))
            rows.append(costs | {"search_ms": 1000 * (time.monotonic() - started)})


EXPERIMENTS = {
    "doubt": Experiment("Answers against the least probability", _doubt, means=VERDICTS),
    "sources": Experiment("Answers from sources", _sources, ("mouth_to_ear",), means=(*VERDICTS, "from_a_source")),
    "indexing": Experiment("The index", _indexing, ("search_ms",), ("indexing_s", "indexer_mb", "kept_mb", "file_mb")),
}
