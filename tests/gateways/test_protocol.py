import asyncio
import contextlib
import json
import socket
import stat
import typing

import msgspec
import pytest
import uvloop
from hypothesis import given
from hypothesis import strategies as st

from fastvoice import BadInput
from fastvoice.cli.output import printable
from fastvoice.dialogue.report import KEYS, SPANS, latency_ms
from fastvoice.gateways.control import protocol, server
from fastvoice.gateways.control.protocol import Request
from fastvoice.runtime import instance
from fastvoice.runtime.latency import HEADER, KEPT, Records
from fastvoice.storage import paths
from stages.messages import Timeline

COMMANDS = st.sampled_from(typing.get_args(protocol.Command))
VALUES = st.recursive(st.none() | st.integers() | st.text() | COMMANDS, st.lists)
OBJECTS = st.dictionaries(st.sampled_from(Request.__struct_fields__), VALUES).map(lambda o: json.dumps(o).encode())


@given(st.binary() | OBJECTS)
def test_any_line_is_a_request_or_a_clear_error(line):
    try:
        assert protocol.parse(line).command in typing.get_args(protocol.Command)
    except BadInput as error:
        assert json.loads(protocol.failure(None, "bad_input", str(error)))["error"]


@given(COMMANDS, st.text(), st.none() | st.text() | st.integers(0, 2**53))
def test_a_request_is_one_line_and_round_trips(command, text, identifier):
    request = Request(command, id=identifier, text=text)
    assert protocol.line(request).count(b"\n") == 1
    assert protocol.parse(protocol.line(request)) == request


def with_server(scenario):
    async def echo(request):
        return {"text": request.text}

    async def run():
        serving = server.Server(echo)
        async with serving.listening(paths.socket_file()):
            return await scenario(serving)

    return uvloop.run(run())


def converse(sent):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(paths.socket_file()))
        client.sendall(sent)
        client.shutdown(socket.SHUT_WR)
        return [json.loads(line) for line in client.makefile()]


@pytest.mark.parametrize(
    ("sent", "codes"),
    [
        (b'{"command": "status"}', [None]),
        (b'nonsense\r\n\n{"command": "status"}\r\n', ["bad_input", None]),
        (b'{"command": "status", "version": 2}\n', ["bad_input"]),
        (b"[" * 60_000 + b"\n", ["bad_input"]),
        (b"x" * 1_000_000, ["too_large"]),
    ],
    ids=["no newline", "malformed", "future", "deep", "oversized"],
)
def test_bad_requests_get_errors(home, sent, codes):
    assert [answer.get("code") for answer in with_server(lambda _: asyncio.to_thread(converse, sent))] == codes


def test_a_flood_is_cut_off(home):
    answers = with_server(lambda _: asyncio.to_thread(converse, b'{"command": "status"}\n' * 5000))
    assert answers[-1]["code"] == "too_many" and len(answers) < 1000


def test_the_socket_is_private_and_a_slow_subscriber_is_dropped(home):
    async def scenario(serving):
        assert stat.S_IMODE(paths.socket_file().stat().st_mode) == 0o600
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(paths.socket_file()))
            client.sendall(b'{"command": "events"}\n')
            assert json.loads(await asyncio.to_thread(client.recv, 1000))["ok"]
            for _ in range(5000):
                serving.publish({"text": "x" * 1000})
            with contextlib.suppress(ConnectionError):
                return len(await asyncio.to_thread(client.makefile("rb").read))

    assert 0 < with_server(scenario) < 2_000_000


def test_a_long_home_still_gets_a_socket_that_fits(tmp_path, monkeypatch):
    monkeypatch.setenv("FASTVOICE_HOME", str(tmp_path / ("x" * 120)))
    assert with_server(lambda _: asyncio.to_thread(converse, b'{"command": "status"}'))[0]["ok"]


@given(st.lists(st.just(0) | st.floats(100, 103), min_size=11, max_size=11))
def test_spans_add_up_whatever_the_stamps(stamps):
    latency = latency_ms(msgspec.structs.replace(Timeline(*stamps), speech_end=100, audible=102))
    assert sum(latency[span] for span in SPANS) == pytest.approx(latency["mouth_to_ear"])
    assert min(latency[span] for span in SPANS) >= 0


def test_records_are_bounded_and_survive_a_torn_line(home):
    file = home / "latency.jsonl"
    records = Records(file)
    for _ in range(2 * KEPT + 500):
        records.add(dict.fromkeys(KEYS, 5))
    assert len(file.read_bytes().splitlines()) <= 2 * KEPT + 1
    file.write_bytes(HEADER + b"".join(file.read_bytes().splitlines(keepends=True)[1:4]) + b'{"time": 1, "mou')
    Records(file).add(dict.fromkeys(KEYS, 9))
    summary = Records(file).summary()
    assert (summary["turns"], summary["latency_ms"]["asr"]["p50"]) == (4, 5)


def test_records_from_a_newer_release_are_kept_aside(home):
    (home / "latency.jsonl").write_text('{"version": 2}\n')
    assert Records(home / "latency.jsonl").summary()["turns"] == 0
    assert next(home.glob("*.unreadable")).read_text() == '{"version": 2}\n'


@pytest.mark.parametrize("pid", [-5, 0, 2**40])
def test_an_impossible_process_id_does_not_stop_the_start(home, pid):
    (home / "children.json").write_text(json.dumps({"version": 1, "started": {pid: 1.0}}))
    with instance.only_daemon():
        assert instance.is_locked()


def test_text_never_becomes_a_terminal_escape():
    assert printable("a\x1b[2Jb\x9b\r\n") == "a [2Jb "
