import contextlib
import http.server
import json
import socket
import sqlite3
import subprocess
import sys
import threading
import time

import pytest
import uvloop

from benchmarks.clips import read_rows
from benchmarks.tool_calls import OWN_COMMANDS, essence, expected_call, spellings
from fastvoice import BadInput
from fastvoice.runtime.tasks import Tasks
from fastvoice.storage import clocks
from fastvoice.tools import builtin, timers
from fastvoice.tools.toolbox import ToolRunner
from stages.language import load_language
from stages.language.english.claims import falsely_claims
from stages.language.english.templates import DirectRoutes
from stages.messages.writing import ToolCall, ToolSpec
from tests.support import ROOT, settings

EXAMPLES = ROOT / "examples"
ROUTES = DirectRoutes(builtin.specs())
FUNCTIONS = """
import os, time
def slow() -> str: time.sleep(60)
def crash() -> str: os._exit(1)
def wrong() -> str: raise ValueError("no")
def loud(count: int) -> str: print("noise"); return "x" * count
"""


def check_commands(file):
    checked = 0
    for command in read_rows(file):
        wanted = expected_call(command)
        for text in spellings(command["text"]):
            call = ROUTES.match(text)
            is_built_in = wanted and wanted[0] in builtin.FUNCTIONS
            assert (call and essence((call.name, call.arguments))) == (essence(wanted) if is_built_in else None), text
            checked += bool(is_built_in)
    return checked


def test_our_commands():
    assert check_commands(OWN_COMMANDS) >= 8


def test_the_public_commands(shared):
    assert check_commands(shared / "text" / "commands.jsonl") > 150


@pytest.mark.parametrize(
    ("length", "seconds"),
    [
        ("an hour and a half", 5400),
        ("a quarter of an hour", 900),
        ("three quarters of an hour", 2700),
        ("one hour, five minutes, and thirty seconds", 3930),
        ("twenty-five minutes", 1500),
        ("2.5 minutes", 150),
        ("one hundred and twenty seconds", 120),
    ],
)
def test_durations(length, seconds):
    assert ROUTES.match(f"Could you set a timer for {length}, please?") == ToolCall("set_timer", {"seconds": seconds})


@pytest.mark.parametrize(
    "text",
    [
        "What time is it in Tokyo?",
        "What is the date of Easter?",
        "How do I set a timer for 5 minutes?",
        "Don't cancel the timer",
    ],
)
def test_questions_are_not_commands(text):
    assert ROUTES.match(text) is None


def test_a_users_template_takes_its_slots_from_the_schema():
    schema = {"properties": {"room": {"enum": ["living_room"]}, "level": {"type": "integer"}}}
    routes = DirectRoutes([ToolSpec("dim", "", schema, templates=["dim [the] {room} to {level} percent"])])
    assert routes.match("Dim the living room to 40%.").arguments == {"room": "living_room", "level": 40}
    with pytest.raises(BadInput, match="rooom"):
        DirectRoutes([ToolSpec("dim", "", schema, templates=["dim {rooom}"])])


def test_false_claims():
    assert falsely_claims("Please order a pizza.", "I've ordered")
    assert not falsely_claims("Please order a pizza.", "I'm sorry, I cannot.")
    assert not falsely_claims("How do I order a pizza?", "Sure, phone the shop.")


def test_timers_say_what_really_happened(home):
    assert builtin.cancel_timer() == "There are no timers."
    assert builtin.set_timer(3930, "pizza") == "Pizza timer set for 1 hour, 5 minutes and 30 seconds."
    builtin.set_timer(60)
    assert builtin.cancel_timer().startswith("Nothing was cancelled")
    assert builtin.list_timers("Pizza").startswith("The pizza timer has 1 hour, 5 minutes")
    assert builtin.cancel_timer(seconds=60) == "Cancelled the timer for 1 minute."
    builtin.set_timer(0)
    assert [timer.seconds for timer in timers.running() if timer.ends_at <= time.time()] == [0]
    timers.remove(timers.due(load_language())[0].key)
    assert builtin.cancel_timer(all=True) == "Cancelled the pizza timer."


def test_version_1_of_the_timers_file(home):
    (home / "timers.json").write_text('{"version": 1, "timers": [{"seconds": 60, "ends_at": 5.5, "name": "tea"}]}')
    (alarm,) = timers.due(load_language())
    assert alarm.details == {"name": "tea", "seconds": 60} and "ago" in alarm.words
    timers.remove(alarm.key)
    assert not timers.running()


def test_setting_the_wall_clock_moves_no_timer_even_after_a_reboot(home, monkeypatch):
    builtin.set_timer(600)
    wall_clock = time.time
    monkeypatch.setattr(time, "time", lambda: wall_clock() + 3600)
    assert not timers.due(load_language())
    monkeypatch.setattr(clocks, "boot_id", lambda: "the next boot")
    monkeypatch.setattr(clocks, "uptime_s", lambda: 5)
    assert timers.running()[0].ends_at - time.time() == pytest.approx(600, abs=30)


def run_tools(changes, *requests):
    """Each request is a name and arguments."""

    async def run():
        runner, tasks = ToolRunner(settings(changes), load_language(), lambda: None), Tasks()
        await runner.connect(tasks)
        results = [await runner.run(ToolCall(*request), replaces=[]) for request in requests]
        await tasks.cancel()
        return runner, results

    return uvloop.run(run())


def stdio(script, *arguments, allow=("*",), **more):
    command = [sys.executable, str(EXAMPLES / script), *map(str, arguments)]
    return {"tools.servers.example": {"command": command, "allow": list(allow), **more}}


def test_tools_can_be_turned_off(home):
    runner, results = run_tools({"tools.enabled": False, **stdio("smart_home.py")}, ("get_time", {}))
    assert not runner.specs and not results[0][0]


def test_functions_that_hang_crash_raise_or_ramble(home):
    (home / "mine.py").write_text(FUNCTIONS)
    functions = [f"{home}/mine.py:{name}" for name in ("slow", "crash", "wrong", "loud")]
    changes = {"tools.functions": [*functions, f"{EXAMPLES}/functions.py:roll_dice"], "tools.timeout_s": 8}
    requests = (
        ("crash", {}),
        ("wrong", {}),
        ("loud", {"count": "many"}),
        ("loud", {"count": 5000}),
        ("roll_dice", {"sides": 1}),
        ("slow", {}),
    )
    runner, results = run_tools(changes, *requests)
    assert [ok for ok, _ in results] == [False, False, False, True, True, False]
    assert (len(results[3][1]), results[4][1], results[5][1]) == (1000, "You rolled 1.", "It did not answer in time.")
    assert [spec.name for spec in runner.specs[5:] if not spec.changes] == ["roll_dice"]


def test_a_missing_function_or_server_is_a_warning(home):
    runner, _ = run_tools(
        {"tools.functions": ["nowhere:f"], "tools.servers.x": {"command": ["/no/such"], "allow": ["*"]}}
    )
    assert len(runner.warnings) == 2 and "cannot load nowhere:f" in runner.warnings[1]


def test_the_smart_home_over_http_with_an_allow_list(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, EXAMPLES / "smart_home.py", str(port)], stderr=subprocess.PIPE) as server:
        try:
            assert any(b"running on" in line for line in server.stderr)
            changes = {"tools.servers.home": {"url": f"http://127.0.0.1:{port}/mcp", "allow": ["turn_on", "get_*"]}}
            lights = {"device": "lights"}
            _, results = run_tools(
                changes, ("turn_on", lights | {"area": "office"}), ("turn_off", lights), ("get_state", lights)
            )
        finally:
            server.kill()
    assert results[1] == (False, "There is no such tool.")
    assert "bedroom: off. office: on." in results[2][1]


def test_the_database_can_only_be_read(home):
    with contextlib.closing(sqlite3.connect(home / "pets.db")) as database:
        database.executescript("CREATE TABLE pets (name); INSERT INTO pets VALUES ('Rex');")
    queries = "DELETE FROM pets", f"ATTACH '{home}/new.db' AS new", "SELECT name FROM pets"
    runner, results = run_tools(
        stdio("sqlite_query.py", home / "pets.db"), *(("query", {"sql": sql}) for sql in queries)
    )
    assert [ok for ok, _ in results] == [False, False, True] and results[2][1] == '[["Rex"]]'
    assert "pets (name)" in runner.specs[-1].description


def test_the_weather_from_a_local_service(home):
    class Service(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            place = {"results": [{"name": "Oslo", "latitude": 60, "longitude": 11}]}
            self.send_response(200)
            self.end_headers()
            weather = {"current": {"temperature_2m": -3.2, "weather_code": 73}}
            self.wfile.write(json.dumps(place if "name=Oslo" in self.path else weather).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Service) as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        urls = dict.fromkeys(["GEOCODING_URL", "FORECAST_URL"], f"http://127.0.0.1:{service.server_port}")
        _, results = run_tools(
            stdio("weather.py", "Oslo", env=urls), ("get_weather", {}), ("get_weather", {"city": "Zzz"})
        )
        service.shutdown()
    assert results[0] == (True, "In Oslo it is snowy and -3°C.") and not results[1][0]
