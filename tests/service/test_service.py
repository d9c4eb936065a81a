import os
import plistlib
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from benchmarks.endurance import until
from fastvoice import FastVoiceError
from fastvoice.runtime import host
from fastvoice.service import launchd
from tests.support import fastvoice

AWKWARD = 'llm.system_prompt=50% of "$HOME" <b>\\n'
LAUNCHCTL = """#!/bin/sh
# launchctl's documented errors: 3 and 113 for a job that is not loaded, 5 just after a bootout.
cd "$HOME"; echo "$1" >> calls
case $1 in
bootout) [ -e loaded ] || exit 3; rm loaded; touch unloading;;
bootstrap) [ ! -e broken ] || exit 5; if [ -e unloading ]; then rm unloading; exit 5; fi; touch loaded;;
kickstart|print) [ -e loaded ] || exit 113; echo "state = running";;
esac
"""


def test_the_plist(home):
    job = plistlib.loads(fastvoice("service", "install", "--print", "launchd", "--set", AWKWARD).stdout.encode())
    assert (job["ProcessType"], job["KeepAlive"]) == ("Interactive", {"SuccessfulExit": False})
    assert job["ThrottleInterval"] and job["ExitTimeOut"]
    assert job["ProgramArguments"][-3:] == ["daemon", "--managed", f"--set={AWKWARD}"]
    assert job["EnvironmentVariables"]["FASTVOICE_HOME"] == str(home)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_unit(home):
    unit = home / "fastvoice.service"
    unit.write_text(fastvoice("service", "install", "--print", "systemd", "--set", AWKWARD).stdout)
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verdict.returncode, verdict.stderr) == (0, "")
    assert r"50%% of \"$$HOME\" <b>\\n" in unit.read_text()


@pytest.fixture
def agent(home, monkeypatch):
    for name, script in ("launchctl", LAUNCHCTL), ("codesign", "#!/bin/sh\n"):
        (home / name).write_text(script)
        (home / name).chmod(0o755)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}:{os.environ['PATH']}")
    monkeypatch.setattr(launchd, "RETRY_S", 0)
    return launchd.Launchd()


def test_installing_twice_starting_and_uninstalling(agent, home):
    for _ in range(2):
        agent.install(["daemon"])
    assert (home / "calls").read_text().split().count("bootstrap") == 3
    (home / "loaded").unlink()
    assert not agent.is_running()
    agent.start()
    assert agent.is_running()
    for _ in range(2):
        agent.uninstall()
    assert not agent.installed and not agent.is_running()


def test_the_app_is_rebuilt_only_when_it_has_changed(agent, home):
    agent.install(["daemon"])
    info = next(home.rglob("Info.plist"))
    (mark := info.with_name("mark")).touch()
    agent.install(["daemon"])
    assert mark.exists()
    info.write_bytes(plistlib.dumps({"CFBundleVersion": "0"}))
    agent.install(["daemon"])
    assert not mark.exists() and "NSLocalNetworkUsageDescription" in plistlib.loads(info.read_bytes())


def test_a_refused_install_leaves_no_file(agent, home):
    (home / "broken").touch()
    with pytest.raises(FastVoiceError, match="failed with 5"):
        agent.install(["daemon"])
    assert not agent.installed


def test_the_launcher_passes_on_signals_and_status(agent, home):
    agent.install([sys.executable, "-c", "import signal as s; s.signal(15, lambda *_: exit(7)); print(); s.pause()"])
    command = plistlib.loads(agent.file.read_bytes())["ProgramArguments"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={"PYTHONUNBUFFERED": "1"}) as launcher:
        launcher.stdout.readline()
        until(lambda: psutil.Process(launcher.pid).status() == psutil.STATUS_SLEEPING)  # waiting for its child
        launcher.send_signal(signal.SIGTERM)
    assert launcher.returncode == 7
    assert "NSMicrophoneUsageDescription" in plistlib.loads(next(home.rglob("Info.plist")).read_bytes())


def test_reading_the_lock_state():
    assert host.console_is_locked(plistlib.dumps({"IOConsoleUsers": [{"CGSSessionScreenIsLocked": True}]}))
    assert not host.console_is_locked(plistlib.dumps([{"IOConsoleLocked": False}]))
    assert not host.console_is_locked(b"")
