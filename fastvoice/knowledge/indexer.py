"""Bring the index up to date, in a process of its own: a file can hang a parser, and its memory goes with it."""

import os
import signal
import sys
import time
from pathlib import Path

from filelock import FileLock

from fastvoice.knowledge import documents
from fastvoice.knowledge.index import Index, open_index
from fastvoice.knowledge.scanning import scan
from stages.support.errors import BadInput
from stages.text.embeddings import Meanings

LONGEST_READ_S = 60
EMBEDS_FOR_S = 60  # and then new files get their turn
BATCH = 16
PASSAGE_TOKENS = 160


def _take_in(index: Index, file: Path, stamp: str) -> None:
    index.put(file, stamp, [], "reading it crashed or took too long")  # which stands if this process dies
    signal.alarm(LONGEST_READ_S)
    try:
        index.put(file, stamp, documents.read(file))
    except BadInput as error:
        index.put(file, stamp, [], str(error))
    except Exception as error:  # the parsers' errors share no base
        index.put(file, stamp, [], getattr(error, "strerror", None) or "it is damaged, or needs a password")
    signal.alarm(0)


def read_changes(index: Index, folders: list[Path]) -> None:
    stamps, _ = scan(folders)
    known = index.stamps()
    outdated = [file for file, stamp in known.items() if stamps.get(file) != stamp]
    for file in outdated:
        index.remove(file)
    for file, stamp in stamps.items():
        if known.get(file) != stamp:
            _take_in(index, file, stamp)
    if outdated:
        index.compact()


def embed(index: Index, model: str) -> None:
    meanings = Meanings(model, PASSAGE_TOKENS)
    deadline = time.monotonic() + EMBEDS_FOR_S
    while time.monotonic() < deadline and (batch := index.without_vectors(BATCH)):
        index.put_vectors({number: meanings.of(". ".join(passage)) for number, passage in batch.items()})


def main(file: str, model: str, *folders: str) -> None:
    os.nice(19)
    with FileLock(f"{file}.lock", mode=0o600):  # `talk` and the daemon share the index
        index = open_index(Path(file), model)
        read_changes(index, list(map(Path, folders)))
        embed(index, model)
        index.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
