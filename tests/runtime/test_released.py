"""A program written against release 0.1.0 keeps working. Later releases may add to these tables, never take away.

The folders in `released` were written by the commits that they are named after. Do not regenerate them.
"""

import contextlib
import inspect
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

import fastvoice as package
from benchmarks.endurance import daemon, until
from fastvoice import config
from fastvoice.cli.arguments import parser
from tests.support import TINY, fastvoice, fastvoice_json, save_wav

RELEASED = Path(__file__).parents[1] / "released"
PROFILES = ["default", "small", "tiny", "fastvoice-paper", "rewind-paper"]

# The positional arguments, then the keyword ones.
CALLS = {
    "Client.__init__": (["path"], []),
    "Client.ask": (["text"], ["file", "out"]),
    "Client.say": (["text"], ["out"]),
    "Listener.__init__": (["profile"], ["config", "settings"]),
    "Listener.feed": (["frame"], []),
}
BARE_CALLS = {
    "Client": "__init__ status stats events mute unmute listen interrupt reset restart stop".split(),
    "Listener": "__init__ start finish".split(),
}

SHARED_FLAGS = "--profile tiny --config a.toml --set a=1 --set b=2 --stt a --llm b --voice c --json"
COMMAND_LINES = [
    *"talk daemon start stop restart status stats events mute unmute listen interrupt reset devices doctor".split(),
    "ask a.wav",
    "ask a.wav --out b.wav",
    "ask --text hello",
    "ask --text hello --out b.wav",
    "say hello",
    "say hello --out b.wav",
    "transcribe a.wav",
    "daemon --managed",
    "stats --prometheus",
    "service install",
    "service install --print launchd",
    "service install --print systemd",
    "service uninstall",
    "service status",
    "models pull",
    "models list",
]

STATUS = {"pid", "state", "cause", "stages", "profile", "models", "mode", "muted", "microphone_open", "warnings"}
STAGE = {"name", "pid", "state", "restarts"}
STAGES = {"vad", "stt", "llm", "tts", "audio_out"}
STATS = {"turns", "latency_ms", "overruns", "underruns", "restarts"}
TURN = {"transcript", "reply", "interrupted", "tool_calls", "latency_ms", "draft_ready", "underruns"}
SPANS = {"mouth_to_ear", "vad", "asr", "ttft", "tool", "gen", "tts", "hold", "out", "text_ready", "after_turn_end"}
SAID = {"chunks", "interrupted"}

TOOL_CALLS = [
    ("What time is it?", "get_time", {}),
    ("What is the date?", "get_date", {}),
    ("Set a tea timer for ten minutes.", "set_timer", {"name": "tea", "seconds": 600}),
    ("Check the tea timer.", "list_timers", {"name": "tea"}),
    ("Check the ten minute timer.", "list_timers", {"seconds": 600}),
    ("Cancel the tea timer.", "cancel_timer", {"name": "tea"}),
    ("Cancel the ten minute timer.", "cancel_timer", {"seconds": 600}),
]


@pytest.fixture(scope="module")
def state(tiny):
    folder = Path(os.environ["FASTVOICE_HOME"])
    shutil.copytree(RELEASED / "63d6a30", folder, dirs_exist_ok=True)
    stored = json.loads((folder / "timers.json").read_text())
    for timer in stored["timers"]:
        timer["ends_at"] = time.time() + timer["seconds"]
    (folder / "timers.json").write_text(json.dumps(stored))
    return folder


@pytest.fixture(scope="module")
def client(state):
    with daemon(TINY) as client:
        yield client


@pytest.fixture(scope="module")
def question(speak, tmp_path_factory):
    return save_wav(tmp_path_factory.mktemp("released") / "question.wav", speak("What time is it?"))


@pytest.fixture
def out(tmp_path):
    return str(tmp_path / "out.wav")


@contextlib.contextmanager
def responses(request):
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
        connection.settimeout(120)
        connection.connect(f"{os.environ['FASTVOICE_HOME']}/control.sock")
        connection.sendall(json.dumps(request).encode() + b"\n")
        yield map(json.loads, lines)


def result(command, **fields):
    with responses({"command": command, "version": 1, "id": 7, **fields}) as lines:
        response = next(lines)
    assert response.items() >= {"version": 1, "id": 7, "ok": True}.items()
    return response["result"]


def next_event(events, name):
    return next(event for event in events if event["event"] == name)


def has_output(process):
    readable, _, _ = select.select([process.stdout], [], [], 0)
    return bool(readable)


def json_lines(*arguments):
    return [json.loads(line) for line in fastvoice(*arguments, "--json").stdout.splitlines()]


def assert_rows(rows, keys):
    assert rows
    for row in rows:
        assert row.keys() >= keys


def assert_status(status):
    assert status.keys() >= STATUS
    assert status["models"].keys() >= {"stt", "llm", "voice"}
    assert_rows(status["stages"], STAGE)
    assert {stage["name"] for stage in status["stages"]} >= STAGES


def assert_stats(stats):
    assert stats.keys() >= STATS
    assert stats["restarts"].keys() >= STAGES
    assert stats["latency_ms"].keys() >= SPANS
    assert_rows(stats["latency_ms"].values(), {"p50", "p95", "p99"})


def assert_turn(turn):
    assert turn.keys() >= TURN
    assert turn["latency_ms"].keys() >= SPANS


def signature(name):
    owner, method = name.split(".")
    return inspect.signature(getattr(getattr(package, owner), method))


def test_public_names():
    assert set(package.__all__) >= {"BadInput", "Client", "FastVoiceError", "Listener"}
    assert issubclass(package.BadInput, package.FastVoiceError)
    assert issubclass(package.FastVoiceError, Exception)


@pytest.mark.parametrize("name", CALLS)
def test_parameters_keep_their_names_and_places(name):
    positional, keywords = CALLS[name]
    by_place = signature(name).bind("self", *positional)
    by_name = signature(name).bind("self", **{key: key for key in positional})
    assert by_place.arguments == by_name.arguments
    signature(name).bind("self", *positional, **dict.fromkeys(keywords))


@pytest.mark.parametrize("owner", BARE_CALLS)
def test_methods_that_need_no_argument(owner):
    for method in BARE_CALLS[owner]:
        signature(f"{owner}.{method}").bind("self")


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_commands_and_flags_parse(line):
    parser().parse_args(line.split())
    parser().parse_args(f"{line} {SHARED_FLAGS}".split())


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_flags_that_print_and_exit(flag):
    with pytest.raises(SystemExit, match="0"):
        parser().parse_args([flag])


def test_every_setting_is_accepted(home):
    file = RELEASED / "defaults.toml"
    config.load(file)
    config.load(None, tomllib.loads(file.read_text()))


@pytest.mark.parametrize("profile", PROFILES)
def test_every_profile_loads(home, profile):
    assert config.load(None, {"profile": profile}).settings.profile == profile


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("stop", {"state"}),
        ("service status", {"installed", "running", "file"}),
        ("service install --print systemd", {"text"}),
        ("models list", {"kind", "name", "cached"}),
    ],
)
def test_json_without_a_daemon(home, line, keys):
    assert_rows(json_lines(*line.split()), keys)


def test_json_of_devices(home):
    listed = fastvoice("devices", "--json")
    if "no sound device" in listed.stderr:
        pytest.skip("there is no sound device")
    assert_rows([json.loads(line) for line in listed.stdout.splitlines()], {"name", "direction", "rate_hz", "default"})


@pytest.mark.models
def test_json_of_doctor(home, tiny):
    missing = home / "missing.gguf"  # spares the slow test turn
    findings = json_lines("doctor", "--profile=tiny", "--set=audio.device=none", f"--llm={missing}")
    assert_rows(findings, {"check", "verdict", "detail"})


@pytest.mark.models
def test_listener(home, speak):
    listener = package.Listener("tiny", settings={"llm.max_tokens": 4})
    listener.start()
    assert listener.transcript == ""
    listener.feed(speak("What is the capital of France?"))
    until(lambda: listener.feed(bytes(3200)))
    assert "France" in listener.transcript
    assert "".join(listener.finish())


@pytest.mark.models
class TestRunningDaemon:
    """These share a daemon, so the test of its stored state comes first and the one that stops it last."""

    def test_released_state_opens_whole(self, client, state, out):
        assert client.status()["muted"]
        assert client.stats()["turns"] == 2
        reply = client.ask("What timers do I have?", out=out)["reply"]
        assert "pasta timer" in reply
        assert "timer for 2 hours" in reply
        assert client.stats()["turns"] == 3
        assert not list(state.rglob("*.unreadable"))

    @pytest.mark.parametrize("command", ["status", "start", "listen", "interrupt", "reset"])
    def test_requests_that_return_the_status(self, client, command):
        client.unmute()
        assert_status(result(command))

    def test_mute_and_unmute(self, client):
        muted = result("mute")
        unmuted = result("unmute")
        assert_rows([muted, unmuted], STATUS)
        assert (muted["muted"], unmuted["muted"]) == (True, False)

    def test_matching_settings(self, client):
        assert_status(result("status", settings={"audio": {"device": "none"}}))

    def test_ask_with_text_then_stats(self, client, out):
        assert_turn(result("ask", text="Say hi.", out=out))
        assert_stats(result("stats"))

    def test_ask_with_a_file(self, client, question, out):
        assert_turn(result("ask", file=str(question), out=out))

    def test_say(self, client, out):
        assert result("say", text="Hello.", out=out).keys() >= SAID
        assert client.say("Hello.", out=out) == ["Hello."]

    @pytest.mark.parametrize(
        ("fields", "code"),
        [
            ({"command": "ask"}, "bad_input"),
            ({"command": "status", "settings": {"profile": "small"}}, "other_settings"),
            ({"command": "say", "text": "a" * 70_000}, "too_large"),
        ],
    )
    def test_errors(self, client, fields, code):
        with responses(fields) as lines:
            response = next(lines)
        assert response.keys() >= {"version", "id", "ok", "code", "error"}
        assert (response["ok"], response["code"]) == (False, code)

    def test_client_raises_bad_input(self, client):
        with pytest.raises(package.BadInput):
            client.ask()

    @pytest.mark.parametrize(("text", "name", "arguments"), TOOL_CALLS)
    def test_built_in_tools(self, client, out, text, name, arguments):
        (call,) = result("ask", text=text, out=out)["tool_calls"]
        assert call.keys() >= {"name", "arguments", "result", "ok"}
        assert (call["name"], call["ok"]) == (name, True)
        assert call["arguments"].items() >= arguments.items()

    def test_cancelling_all_timers_and_undoing_it(self, client, out):
        assert client.ask("Cancel all timers.", out=out)["reply"].startswith("Should I delete")
        (call,) = client.ask("Yes.", out=out)["tool_calls"]
        assert (call["name"], call["arguments"]) == ("cancel_timer", {"all": True})
        assert "put back the pasta timer" in fastvoice_json("undo")["reply"]

    @pytest.mark.parametrize("command", ["status", "start", "mute", "unmute", "listen", "interrupt", "reset"])
    def test_json_of_commands_that_print_the_status(self, client, command):
        try:
            assert_status(fastvoice_json(command))
        finally:
            client.unmute()

    def test_json_of_ask_and_stats(self, client, out):
        assert_turn(fastvoice_json("ask", "--text", "What time is it?", "--out", out))
        assert_stats(fastvoice_json("stats"))

    def test_json_of_say(self, client, out):
        assert fastvoice_json("say", "Hello.", "--out", out).keys() >= SAID

    def test_json_of_transcribe(self, question):
        assert "transcript" in fastvoice_json("transcribe", question, "--profile=tiny")

    def test_json_of_events(self, client, out):
        command = [sys.executable, "-m", "fastvoice", "events", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
            try:
                until(lambda: client.ask("What time is it?", out=out) and has_output(watcher))
                assert_turn(next_event(map(json.loads, watcher.stdout), "turn"))
            finally:
                watcher.terminate()

    def test_events_and_restart(self, client, out):
        with responses({"command": "events"}) as events:
            assert next(events).items() >= {"ok": True, "result": {}}.items()
            result("ask", text="What time is it?", out=out)
            assert_turn(next_event(events, "turn"))
            result("ask", text="Set an egg timer for one second.", out=out)
            assert next_event(events, "timer").items() >= {"name": "egg", "seconds": 1}.items()
            assert_status(result("restart"))  # which also ends the ringing
            assert "state" in next_event(events, "state")

    def test_stop(self, client, state):
        assert "pid" in result("stop")
        until(lambda: not (state / "control.sock").exists())
