"""A systemd user unit."""

import json
from string import Template

import platformdirs

from fastvoice.service.manager import Manager, environment, run, service_name
from fastvoice.storage import paths


def _quoted(word: str) -> str:
    """systemd reads C escapes inside quotes, and expands %."""
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")


class Systemd(Manager):
    def __init__(self) -> None:
        self.file = platformdirs.user_config_path() / "systemd" / "user" / f"{service_name()}.service"

    def render(self, command: list[str]) -> str:
        return Template((paths.DATA / "service" / "fastvoice.service").read_text()).substitute(
            command=" ".join(_quoted(word).replace("$", "$$") for word in command),
            environment=" ".join(_quoted(f"{name}={value}") for name, value in environment().items()),
        )

    def load(self) -> None:
        run("systemctl", "--user", "daemon-reload")
        run("systemctl", "--user", "enable", self.file.name)
        run("systemctl", "--user", "restart", self.file.name)

    def start(self) -> None:
        run("systemctl", "--user", "restart", self.file.name)  # `start` would miss one that is just exiting

    def uninstall(self) -> None:
        if self.installed:
            run("systemctl", "--user", "disable", "--now", self.file.name, tolerating=[1])
            self.file.unlink()
            run("systemctl", "--user", "daemon-reload", tolerating=[1])

    def is_running(self) -> bool:
        return (
            self.installed
            and not run("systemctl", "--user", "is-active", self.file.name, tolerating=[1, 3, 4]).returncode
        )
