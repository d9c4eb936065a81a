"""Latency records that outlive the daemon, and their percentiles. They hold no speech."""

import json
import logging
import time
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

from fastvoice import stored
from fastvoice.paths import write_atomically
from fastvoice.turn import KEYS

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
        lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
        if lines and lines[0] != HEADER:
            stored.set_aside(path, "unknown version")
            lines = []
        self._records = deque(filter(None, map(_parse, lines[1:])), maxlen=KEPT)
        self._appended = KEPT  # so the first record rewrites the file, torn last line and all

    def add(self, latency_ms: dict[str, float]) -> None:
        self._records.append({"time": round(time.time()), **latency_ms})
        try:
            if self._appended >= KEPT:
                write_atomically(self._path, HEADER + "".join(f"{json.dumps(r)}\n" for r in self._records).encode())
                self._appended = 0
            else:
                with self._path.open("a") as file:
                    print(json.dumps(self._records[-1]), file=file)
                self._appended += 1
        except OSError as error:
            log.warning("cannot save latency records: %s", error.strerror)

    def summary(self) -> dict[str, Any]:
        def percentiles(key: str) -> dict[str, float]:
            values = [record[key] for record in self._records]
            return {f"p{percent}": round(float(np.percentile(values, percent)), 1) for percent in (50, 95, 99)}

        return {"turns": len(self._records), "latency_ms": {key: percentiles(key) for key in KEYS if self._records}}
