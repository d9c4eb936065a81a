"""Moments that can be stored, and stay a fixed time away whatever happens to the wall clock."""

import functools
import subprocess
import sys
import time
from pathlib import Path

from msgspec import Struct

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


class Anchored(Struct, kw_only=True):
    """A file of wall-clock times that stand for durations.

    If this boot now seems to have begun at another time, the wall clock was set by the difference.
    """

    boot: str = ""
    booted_at: float = 0

    def is_outdated(self) -> bool:
        return self.boot != boot_id() or abs(booted_at() - self.booted_at) > CLOCK_WAS_SET_S

    def anchor(self) -> float:
        """Returns how far the file's times must move."""
        shift_s = booted_at() - self.booted_at if self.boot == boot_id() else 0
        self.boot = boot_id()
        self.booted_at = booted_at()
        return shift_s


class SleepMeter:
    def __init__(self) -> None:
        self._slept_s = uptime_s() - time.monotonic()

    def read_s(self) -> float:
        """How long the machine has slept since the last reading."""
        before_s = self._slept_s
        self._slept_s = uptime_s() - time.monotonic()
        return self._slept_s - before_s
