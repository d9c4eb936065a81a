"""A built-in engine whose template opens a reasoning block."""

import pytest

from stages.llm.responder import Responder
from stages.llm.rewind import finish
from stages.messages.writing import Exchange, ToolCall, ToolSpec
from stages.text.language import load_language
from tests.fakes import PLAIN_TEMPLATE, ByteEngine
from tests.support import settings


def responder(tag, script):
    """Its model answers only once the block is closed, and until then it babbles."""
    engine = ByteEngine(f"{PLAIN_TEMPLATE}<{tag}>\n\n", script=script, reply_after=f"</{tag}>\n\n")
    return Responder(engine, settings().llm, load_language())


@pytest.mark.parametrize("tag", ["think", "thought", "seed:think"])
def test_the_block_is_closed_before_the_reply(tag):
    assert "".join(responder(tag, "Paris.").reply(Exchange("Where?", ""))) == "Paris."


def test_the_block_is_closed_before_a_call():
    model = responder("think", '{"name": "ping", "arguments": {}}')
    assert finish(model.choose("Ping it", [ToolSpec("ping", "Ping.", {})], must_pick=False)) == ToolCall("ping", {})
