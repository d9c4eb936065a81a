"""daemon, start, stop, restart and service."""

import contextlib
import logging
import subprocess
import sys
import time
from argparse import Namespace
from logging.handlers import RotatingFileHandler

import uvloop

from fastvoice import models
from fastvoice.cli.arguments import configuration, passed_on
from fastvoice.cli.output import Formatter, show_json
from fastvoice.cli.remote import show_status
from fastvoice.gateways.control.client import Client, NoDaemon, send
from fastvoice.gateways.control.protocol import Request
from fastvoice.runtime import instance
from fastvoice.runtime.daemon import Daemon, for_daemon, processes_for
from fastvoice.service import MANAGERS, native_manager
from fastvoice.storage import paths
from stages.support.errors import BadInput, FastVoiceError

LOG_BYTES, LOG_FILES = 1 << 20, 3
WAIT_S = 30

log = logging.getLogger(__name__)


def daemon(arguments: Namespace) -> None:
    try:
        with instance.only_daemon():
            file = RotatingFileHandler(paths.log_file(), maxBytes=LOG_BYTES, backupCount=LOG_FILES, encoding="utf-8")
            file.setFormatter(Formatter("%(asctime)s %(message)s"))
            for name in "fastvoice", "asyncio":
                logging.getLogger(name).addHandler(file)
            uvloop.run(Daemon(lambda: configuration(arguments)).run())
    except FastVoiceError as error:
        if not arguments.managed:
            raise
        log.error("%s", error)  # and exit with 0, or the service manager would launch us for ever


def _command(arguments: Namespace) -> list[str]:
    return [sys.executable, "-P", "-m", "fastvoice", "daemon", "--managed", *passed_on(arguments)]


def _fetch_models(arguments: Namespace) -> None:
    """Here, where the user can see progress and errors."""
    configured = for_daemon(configuration(arguments))
    models.prepare(configured, processes_for(configured.settings))


def _await_ready(arguments: Namespace) -> None:
    deadline = time.monotonic() + WAIT_S
    while time.monotonic() < deadline:
        with contextlib.suppress(NoDaemon):
            send(Request("start"))
            show_status(Client().status(), arguments.json)
            return
        time.sleep(0.05)
    raise FastVoiceError(f"the daemon did not start; see {paths.log_file()}")


def start(arguments: Namespace) -> None:
    flags, manager = configuration(arguments).flags, native_manager()
    with contextlib.suppress(NoDaemon):
        if Client().status()["state"] != "failed":
            send(Request("status", settings=flags))
            return _await_ready(arguments)
    if manager.installed and not passed_on(arguments):
        _stop()
        manager.start()
    else:
        _fetch_models(arguments)  # first, since even a failed daemon rings the alarms
        _stop()
        quiet = subprocess.DEVNULL
        subprocess.Popen(_command(arguments), stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    return _await_ready(arguments)


def _stop() -> bool:
    try:
        Client().stop()
    except NoDaemon:
        return False
    deadline = time.monotonic() + WAIT_S
    while instance.is_locked():
        if time.monotonic() > deadline:
            raise FastVoiceError(f"the daemon has not stopped; see {paths.log_file()}")
        time.sleep(0.02)
    return True


def stop(arguments: Namespace) -> None:
    was_running = _stop()
    if arguments.json:
        show_json({"state": "stopped"})
    elif not was_running:
        print("No daemon was running.")


def restart(arguments: Namespace) -> None:
    if passed_on(arguments):
        _fetch_models(arguments)
        _stop()
    else:
        with contextlib.suppress(NoDaemon):
            Client().restart()
    start(arguments)


def service(arguments: Namespace) -> None:
    if arguments.print:
        if arguments.action != "install":
            raise BadInput("--print goes with `service install`")
        configuration(arguments)
        text = MANAGERS[arguments.print]().render(_command(arguments))
        return show_json({"text": text}) if arguments.json else print(text, end="")
    manager = native_manager()
    if arguments.action == "install":
        _fetch_models(arguments)
        _stop()
        manager.install(_command(arguments))
    elif arguments.action == "uninstall":
        manager.uninstall()
    report = {"installed": manager.installed, "running": manager.is_running(), "file": str(manager.file)}
    summary = f"installed as {manager.file}, {'' if report['running'] else 'not '}running"
    return show_json(report) if arguments.json else print(summary if manager.installed else "not installed")
