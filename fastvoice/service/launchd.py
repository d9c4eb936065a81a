"""A LaunchAgent, started through a small app so that macOS has something to grant the microphone to."""

import logging
import os
import plistlib
import shutil
import sys
import time
from pathlib import Path

from fastvoice.service.manager import Manager, environment, run, service_name
from fastvoice.storage import paths
from stages.errors import FastVoiceError

NOT_LOADED = (3, 113)
STILL_UNLOADING = 5
RETRIES, RETRY_S = 20, 0.5
_PROTECTED = ("Documents", "Desktop", "Downloads")

log = logging.getLogger(__name__)


class Launchd(Manager):
    def __init__(self) -> None:
        self._label, self._domain = f"local.{service_name()}", f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self._label}"
        self._app = Path.home() / "Applications" / "fastvoice.app"
        self._launcher = self._app / "Contents" / "MacOS" / "fastvoice"
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self._label}.plist"

    def render(self, command: list[str]) -> str:
        job = plistlib.loads((paths.DATA / "service" / "agent.plist").read_bytes())
        job |= {"Label": self._label, "ProgramArguments": [str(self._launcher), *command]}
        return plistlib.dumps(job | {"EnvironmentVariables": environment()}).decode()

    def install(self, command: list[str]) -> None:
        if any(Path(sys.prefix).is_relative_to(Path.home() / folder) for folder in _PROTECTED):
            log.warning(
                "%s is in a protected folder, where a privacy prompt can block the service; move it", sys.prefix
            )
        if not self._launcher.exists():  # a new signature would lose the permission
            self._build_app()
        super().install(command)
        log.info("Allow the microphone when macOS asks, then check with `fastvoice doctor`.")

    def _build_app(self) -> None:
        sources = paths.DATA / "service"
        self._launcher.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sources / "Info.plist", self._app / "Contents" / "Info.plist")
        try:
            run("cc", "-O2", "-o", str(self._launcher), str(sources / "launcher.c"))
            run("codesign", "--force", "--sign", "-", str(self._app))
        except FastVoiceError as error:
            shutil.rmtree(self._app)
            raise FastVoiceError(f"cannot build the launcher ({error}); run `xcode-select --install`") from error

    def load(self) -> None:
        run("launchctl", "bootout", self._target, tolerating=NOT_LOADED)
        run("launchctl", "enable", self._target)
        for _ in range(RETRIES):
            if not run("launchctl", "bootstrap", self._domain, str(self.file), tolerating=[STILL_UNLOADING]).returncode:
                return
            time.sleep(RETRY_S)
        run("launchctl", "bootstrap", self._domain, str(self.file))

    def start(self) -> None:
        if run("launchctl", "kickstart", "-k", self._target, tolerating=NOT_LOADED).returncode:
            self.load()

    def uninstall(self) -> None:
        run("launchctl", "bootout", self._target, tolerating=NOT_LOADED)
        self.file.unlink(missing_ok=True)

    def is_running(self) -> bool:
        return "state = running" in run("launchctl", "print", self._target, tolerating=NOT_LOADED).stdout
