"""What launchd and systemd have in common."""

import hashlib
import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path

from fastvoice.storage import paths
from stages.support.errors import FastVoiceError

# What decides where files are found. PATH lets tool servers find Homebrew, which launchd's lacks.
_INHERITED = ("PATH", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


def service_name() -> str:
    """Each FASTVOICE_HOME has a service of its own."""
    home = paths.home()
    return f"fastvoice-{hashlib.sha256(os.fsencode(home)).hexdigest()[:8]}" if home else "fastvoice"


def environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | ({"FASTVOICE_HOME": str(paths.home())} if paths.home() else {})


def run(*command: str, tolerating: Collection[int] = ()) -> subprocess.CompletedProcess[str]:
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FastVoiceError(f"cannot run {command[0]}; `fastvoice start` works without a service") from error
    if result.returncode and result.returncode not in tolerating:
        raise FastVoiceError(
            f"`{' '.join(command[:3])}` failed with {result.returncode}: {result.stderr.strip()[:300]}"
        )
    return result


class Manager(ABC):
    file: Path

    @property
    def installed(self) -> bool:
        return self.file.exists()

    def install(self, command: list[str]) -> None:
        """If it cannot be loaded, no file is left to mislead `start`."""
        paths.write_atomically(self.file, self.render(command).encode())
        try:
            self.load()
        except FastVoiceError:
            self.file.unlink()
            raise

    @abstractmethod
    def render(self, command: list[str]) -> str: ...

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def uninstall(self) -> None: ...

    @abstractmethod
    def is_running(self) -> bool: ...
