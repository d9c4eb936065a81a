"""The gateway's parts that need no model."""

import contextlib
import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice import BadInput
from fastvoice.config.serving import check_files
from fastvoice.dialogue.history import History
from fastvoice.gateways.access import Access
from fastvoice.gateways.openai import events
from fastvoice.gateways.openai.errors import ApiError
from fastvoice.gateways.openai.session import Session
from stages.language import load_language
from stages.llm.responder import Responder
from stages.llm.rewind import finish
from stages.messages.writing import Exchange
from stages.seats import SEATS, Seats
from tests.fakes import ByteEngine
from tests.support import settings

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
        assert session.updated({}).manner() == session.manner()


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4 * SEATS))))
def test_a_late_message_never_reaches_a_seats_next_holder(steps):
    released = []
    seats = Seats(lambda conversation: [conversation], lambda held: released.extend(held))
    for leaves, conversation in steps:
        if leaves:
            seats.vacate(conversation)
        else:
            assert seats.get(conversation) in (None, [conversation])
        assert not {held[0] for held in seats} & set(released)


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
