"""A LaunchAgent, started through a small app so that macOS has something to grant the microphone to."""

import filecmp
import logging
import os
import plistlib
import shutil
import sys
import time
from pathlib import Path

from fastvoice.service.manager import Manager, environment, run, service_name
from fastvoice.storage import paths
from stages.support.errors import FastVoiceError

NOT_LOADED = (3, 113)
STILL_UNLOADING = 5
RETRIES, RETRY_S = 20, 0.5
_PROTECTED = ("Documents", "Desktop", "Downloads")
_LAUNCHER_SOURCE = paths.DATA / "service" / "launcher.c"
# The app keeps a copy of all that it was built from.
_APP_SOURCES = {
    paths.DATA / "service" / "Info.plist": "Contents/Info.plist",
    _LAUNCHER_SOURCE: "Contents/Resources/launcher.c",
}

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
        if not self._app_is_current():  # only then, since a new signature loses the permissions
            self._build_app()
        super().install(command)
        log.info("Allow the microphone when macOS asks, then check with `fastvoice doctor`.")

    def _app_is_current(self) -> bool:
        kept = ((source, self._app / place) for source, place in _APP_SOURCES.items())
        return self._launcher.exists() and all(
            copy.exists() and filecmp.cmp(s, copy, shallow=False) for s, copy in kept
        )

    def _build_app(self) -> None:
        shutil.rmtree(self._app, ignore_errors=True)
        self._launcher.parent.mkdir(parents=True)
        for source, place in _APP_SOURCES.items():
            (self._app / place).parent.mkdir(exist_ok=True)
            shutil.copyfile(source, self._app / place)
        try:
            run("cc", "-O2", "-o", str(self._launcher), str(_LAUNCHER_SOURCE))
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
