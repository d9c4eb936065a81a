"""The gateway's parts that need no model."""

import contextlib
import json
import re
import socket
import subprocess
import time
import tomllib
from types import SimpleNamespace

import pytest
import uvloop
from hypothesis import given
from hypothesis import strategies as st

from fastvoice import BadInput
from fastvoice.config.serving import check_files
from fastvoice.dialogue.history import History
from fastvoice.gateways.access import Access
from fastvoice.gateways.openai import events
from fastvoice.gateways.openai.errors import ApiError
from fastvoice.gateways.openai.session import Session
from fastvoice.gateways.wyoming import admission
from stages.llm.responder import Responder
from stages.llm.rewind import finish
from stages.messages.writing import Exchange
from stages.pipeline.sessions import SLOTS, Sessions
from stages.text.language import load_language
from tests.fakes import ByteEngine
from tests.support import ROOT, settings

KEYS = st.sampled_from("type audio input output format turn_detection tools parameters name item content speed".split())
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)
KINDS = st.sampled_from([event.__struct_config__.tag for event in events.Event.__subclasses__()])


@given(KINDS, st.dictionaries(KEYS, JSON, max_size=4))
def test_any_event_is_understood_or_refused(kind, fields):
    with contextlib.suppress(ApiError):
        assert events.parse(json.dumps(fields | {"type": kind})).__struct_config__.tag == kind
    with contextlib.suppress(ApiError):
        session = Session().updated(fields)
        assert session.updated({}).reply_options() == session.reply_options()


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4 * SLOTS))))
def test_a_late_message_never_reaches_a_slots_next_holder(steps):
    released = []
    slots = Sessions(lambda conversation: [conversation], lambda held: released.extend(held))
    for leaves, conversation in steps:
        if leaves:
            slots.vacate(conversation)
        else:
            assert slots.get(conversation) in (None, [conversation])
        assert not {held[0] for held in slots} & set(released)


@given(st.lists(st.tuples(st.integers(0, 2), st.text("abc ", min_size=1, max_size=12)), max_size=8))
def test_conversations_that_share_an_engine_answer_as_each_would_alone(questions):
    llm, english = settings({"llm.max_tokens": 2}).llm, load_language()
    first = Responder(ByteEngine(), llm, english)
    shared = [first, first.for_another_conversation(), first.for_another_conversation()]
    for number, question in questions:
        finish(shared[number].listen(question, may_end=False))
        finish(shared[number - 1].listen("something else", may_end=True))
        alone = Responder(ByteEngine(), llm, english)
        assert "".join(shared[number].reply(Exchange(question, ""))) == "".join(alone.reply(Exchange(question, "")))


@pytest.mark.parametrize(("heard", "kept"), [("Done. One two", ["One two"]), ("Done.", []), ("", [])])
def test_the_history_keeps_only_what_the_client_played(heard, kept):
    history = History(settings().llm, load_language())
    history.remember(Exchange("Count", "One two three four."), now=0)
    history.amend("Done. One two three four.", heard)
    assert [exchange.reply for exchange in history.exchanges] == kept


@pytest.mark.parametrize(
    ("serve", "cause"),
    [
        ({"http": "0.0.0.0:8765"}, "token_file"),
        ({"http": "8765"}, "HOST:PORT"),
        ({"wyoming": "localhost:99999"}, "HOST:PORT"),
        ({"wyoming_clients": ["kitchen"]}, "wyoming_clients"),
        ({"http": "localhost:1", "certificate": "missing.pem"}, "certificate"),
    ],
)
def test_unsafe_or_wrong_settings_are_refused(serve, cause):
    with pytest.raises(BadInput, match=cause):
        check_files(settings({"serve": serve}).serve)


@pytest.mark.parametrize(
    ("host", "is_ours"),
    [("192.0.2.7:1", True), ("[::1]:1", True), ("study.invalid", True), ("x.invalid", False), ("[", False)],
)
def test_beyond_loopback_only_addresses_and_listed_names_are_ours(home, host, is_ours):
    (home / "token").write_text("secret")
    serve = settings(
        {"serve": {"http": "0.0.0.0:1", "token_file": str(home / "token"), "hosts": ["study.invalid"]}}
    ).serve
    with contextlib.nullcontext() if is_ours else pytest.raises(ApiError):
        Access(serve).check_site(SimpleNamespace(headers={"Host": host, "Origin": f"https://{host}"}))


@pytest.mark.parametrize(
    ("function", "changes"),
    [
        ({"name": "listen_to_music"}, True),
        ({"name": "get_weather", "annotations": {"readOnlyHint": False}}, True),
        ({"name": "get_weather", "annotations": {"title": "Weather"}}, True),
        ({"name": "weather", "annotations": {"readOnlyHint": True}}, False),
    ],
)
def test_a_function_is_read_only_only_if_it_says_so(function, changes):
    session = Session().updated({"tools": [function]}).updated({"instructions": "Be brief."})
    assert [tool.changes for tool in session.reply_options().tools] == [changes]


def wyoming_admission(host, clients=(), home_url=""):
    home = {"url": home_url, "token_file": "token"}
    serve = {"wyoming": f"{host}:1", "wyoming_clients": list(clients)}
    return admission.Admission(settings({"serve": serve, "tools.home_assistant": home}))


def admitted(door, *peers):
    async def try_each():
        for peer in peers:
            with contextlib.suppress(BadInput):
                await door.check(peer)
                found.append(peer)

    found = []
    uvloop.run(try_each())
    return found


@pytest.mark.parametrize(
    ("host", "clients", "home_url", "expected"),
    [
        ("127.0.0.1", [], "", ["127.0.0.1", "127.0.0.2", "127.0.1.3"]),
        ("0.0.0.0", [], "", []),
        ("0.0.0.0", [], "http://localhost:1", ["127.0.0.1"]),
        ("[::]", ["127.0.1.0/24"], "http://127.0.0.2:1", ["127.0.0.2", "127.0.1.3"]),
    ],
)
def test_beyond_loopback_wyoming_admits_only_listed_clients_and_home_assistant(host, clients, home_url, expected):
    assert admitted(wyoming_admission(host, clients, home_url), "127.0.0.1", "127.0.0.2", "127.0.1.3") == expected


def test_wyoming_follows_home_assistant_to_a_new_address_and_says_whom_it_refused(monkeypatch):
    def look_up(*_, **__):
        if not world.address:
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (world.address, 0))]

    world = SimpleNamespace(address="", later_s=0)
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(admission, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + world.later_s))
    assert "admits nobody" in wyoming_admission("0.0.0.0").problem
    door = wyoming_admission("0.0.0.0", home_url="http://home.invalid:8123")
    assert not door.problem
    assert not admitted(door, "127.0.0.2") and re.search("127.0.0.2.*home.invalid, was not found", door.problem)
    world.address = "127.0.0.2"
    assert admitted(door, "127.0.0.2") and not door.problem
    world.address, world.later_s = "127.0.0.3", 2
    assert admitted(door, "127.0.0.3", "127.0.0.2") == ["127.0.0.3"]
    assert re.search("refused 127.0.0.2.*is at 127.0.0.3", door.problem)
    world.address, world.later_s = "127.0.0.4", 100
    assert not admitted(door, "127.0.0.3")


def test_the_documented_token_and_key_are_private_in_a_new_home(tmp_path, monkeypatch):
    section = (ROOT / "docs/serving.md").read_text().partition("## From another device")[2]
    commands, table = re.findall(r"(?s)```\w+\n(.*?)```", section)[:2]
    monkeypatch.setenv("HOME", str(tmp_path))
    subprocess.run(["sh", "-c", commands], cwd=tmp_path, check=True, capture_output=True, umask=0o022)
    assert [path.name for path in tmp_path.iterdir()] == [".config"]
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))
    assert check_files(settings(tomllib.loads(table)).serve) == []
