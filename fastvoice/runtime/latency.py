"""Latency records that outlive the daemon, and their percentiles. They hold no speech."""

import json
import logging
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fastvoice.dialogue.report import KEYS
from fastvoice.storage.files import set_aside
from fastvoice.storage.paths import write_atomically

HEADER = b'{"version": 1}\n'
KEPT = 2000  # the file holds at most twice as many

log = logging.getLogger(__name__)


def _parse(line: bytes) -> dict[str, float] | None:
    try:
        record = json.loads(line)
        return {key: float(record[key]) for key in ("time", *KEYS)}
    except (ValueError, KeyError, TypeError):
        return None  # cut short by a crash


class Records:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._records = deque[dict[str, float]](maxlen=KEPT)
        self._appended = KEPT  # so the first record rewrites the file, torn last line and all
        self._may_write = True
        try:
            self._load()
        except OSError as error:
            self._may_write = False
            log.warning("cannot read latency records, so new ones are not saved: %s", error.strerror)

    def _load(self) -> None:
        header, *lines = (self._path.exists() and self._path.read_bytes().splitlines(keepends=True)) or [HEADER]
        if header == HEADER:
            self._records.extend(filter(None, map(_parse, lines)))
        else:
            set_aside(self._path)
            self._path.unlink()

    def add(self, latency_ms: dict[str, float]) -> None:
        self._records.append({"time": round(time.time()), **latency_ms})
        if not self._may_write:
            return
        try:
            if self._appended >= KEPT:
                write_atomically(self._path, HEADER + "".join(f"{json.dumps(r)}\n" for r in self._records).encode())
                self._appended = 0
            else:
                with self._path.open("a") as file:
                    print(json.dumps(self._records[-1]), file=file)
                self._appended += 1
        except OSError as error:
            self._appended = KEPT  # the last line may be torn
            log.warning("cannot save latency records: %s", error.strerror)

    def summary(self) -> dict[str, Any]:
        return summary(self._records)


def summary(records: Sequence[dict[str, float]]) -> dict[str, Any]:
    def percentiles(key: str) -> dict[str, float]:
        values = [record[key] for record in records]
        return {f"p{percent}": round(float(np.percentile(values, percent)), 1) for percent in (50, 95, 99)}

    return {"turns": len(records), "latency_ms": {key: percentiles(key) for key in KEYS if records}}
