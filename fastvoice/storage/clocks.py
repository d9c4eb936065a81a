"""Moments that can be stored, and stay a fixed time away whatever happens to the wall clock."""

import functools
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from fastvoice.storage.formats import Content, E, Format, Row

CLOCK_WAS_SET_S = 1


def uptime_s() -> float:
    """Since boot, sleep included. Nobody can set this clock."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.clock_gettime(time.CLOCK_MONOTONIC)  # on macOS this one runs in sleep, unlike `time.monotonic`


@functools.cache
def boot_id() -> str:
    if sys.platform == "linux":
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return subprocess.check_output(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"], text=True).strip()


def booted_at() -> float:
    """On the wall clock, so it moves when that is set."""
    return time.time() - uptime_s()


class Anchor(Struct):
    """When this boot began on the wall clock. If it now seems to have begun at another time, the clock was set."""

    boot: str = ""
    booted_at: float = 0

    @classmethod
    def now(cls) -> Self:
        return cls(boot_id(), booted_at())

    def shift_s(self) -> float:
        """How far the wall clock has been set since."""
        shift_s = booted_at() - self.booted_at if self.boot == boot_id() else 0
        return shift_s if abs(shift_s) > CLOCK_WAS_SET_S else 0

    def is_outdated(self) -> bool:
        return self.boot != boot_id() or bool(self.shift_s())


class TimedFormat(Format[E]):
    """Its entries' `ends_at` are wall-clock times that stand for durations, so they move when the clock is set."""

    def rows(self, content: Content) -> list[Row]:
        shift_s = msgspec.convert(content, Anchor).shift_s()
        rows = super().rows(content)
        keys = set()
        for index, row in enumerate(rows):
            if not isinstance(row, dict):
                continue
            if not isinstance(row.get("key"), str) or row["key"] in keys:  # version 1 of timers.json has none
                row["key"] = f"{row.get('ends_at')}/{index}"
            keys.add(row["key"])
            if isinstance(row.get("ends_at"), int | float) and row["ends_at"]:
                row["ends_at"] += shift_s
        return rows

    def is_outdated(self, raw: bytes) -> bool:
        return msgspec.convert(json.loads(raw), Anchor).is_outdated()

    def content(self, entries: Sequence[E]) -> Content:
        return msgspec.structs.asdict(Anchor.now()) | super().content(entries)


class SleepMeter:
    def __init__(self) -> None:
        self._slept_s = uptime_s() - time.monotonic()

    def read_s(self) -> float:
        """How long the machine has slept since the last reading."""
        before_s = self._slept_s
        self._slept_s = uptime_s() - time.monotonic()
        return self._slept_s - before_s
