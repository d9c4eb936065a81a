"""Moments that can be stored, and stay a fixed time away whatever happens to the wall clock."""

import functools
import subprocess
import sys
import time
from pathlib import Path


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


class SleepMeter:
    def __init__(self) -> None:
        self._slept_s = uptime_s() - time.monotonic()

    def read_s(self) -> float:
        """How long the machine has slept since the last reading."""
        before_s = self._slept_s
        self._slept_s = uptime_s() - time.monotonic()
        return self._slept_s - before_s
