"""Run the daemon at login."""

import sys

from fastvoice.service.launchd import Launchd
from fastvoice.service.manager import Manager
from fastvoice.service.systemd import Systemd

MANAGERS: dict[str, type[Manager]] = {"launchd": Launchd, "systemd": Systemd}


def native_manager() -> Manager:
    return MANAGERS["launchd" if sys.platform == "darwin" else "systemd"]()
