import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.dialogue.history import History
from fastvoice.tools import builtin
from stages.errors import BadInput
from stages.language import load_language
from stages.llm.engine import Vocabulary
from stages.llm.prompt import Prompt
from stages.llm.responder import Responder
from stages.llm.rewind import Reader, SentenceEnd, finish
from stages.messages.writing import Exchange, ToolCall
from tests.fakes import CONTROLS, PLAIN_TEMPLATE, ByteEngine
from tests.support import settings

ENGLISH = load_language()
CALLS = "{% for c in m.tool_calls or [] %}CALL {{ c.function | tojson }}{% endfor %}"
WITH_CALLS = PLAIN_TEMPLATE.replace("{{ m.content }}", "{{ m.content }}" + CALLS)
TAGGED = "{% if tools %}{{ tools | tojson }} Use <tool_call>.{% endif %}" + WITH_CALLS
BARE = '{% if tools %}{{ tools | tojson }} Use {"name": n, "parameters": p}.{% endif %}' + WITH_CALLS


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=80), min_size=1), st.booleans(), st.data())
def test_any_series_of_prompts_predicts_as_a_fresh_read(prompts, trims, data):
    engine = ByteEngine(trims=trims)
    reader = Reader(engine)
    for prompt in prompts:
        passing = data.draw(st.integers(0, len(prompt)))
        assert (finish(reader.seek(prompt, passing)) == engine.scores(prompt[: passing or None])).all()
        assert (finish(reader.seek(prompt)) == engine.scores(prompt)).all()
        assert engine.cache == prompt


@pytest.mark.parametrize(("rewind", "expected"), [(True, len("hat is it")), (False, len("I see what is it"))])
def test_only_the_changed_tail_is_read(rewind, expected):
    engine = ByteEngine()
    responder = Responder(engine, settings({"llm.rewind": rewind}).llm, ENGLISH)
    finish(responder.listen("I see water.", may_end=False))
    assert engine.text(engine.cache).endswith("I see water")
    engine.tokens_read = 0
    finish(responder.listen("I see what is it?", may_end=False))
    assert engine.tokens_read == expected


def test_q_end_counts_closing_tokens_only():
    pieces = [b".", b'?"', b"!\n", b"<end>", b".com", b".5", b",", b" ."]
    q_end = SentenceEnd(Vocabulary(pieces, frozenset([3]), frozenset([3]), "", "", ""))
    assert q_end(np.zeros(8, np.float32)) == 0.5


@given(st.lists(st.sampled_from([*CONTROLS, "<|", "end|>", "<", "\ue000", "a"])).map("".join))
def test_text_never_becomes_a_control_token(text):
    def controls(said):
        exchange = Exchange(said, said, [ToolCall("tool", {"key": said}, said)])
        prompt = Prompt(ByteEngine(TAGGED), "Be brief." + said, builtin.specs())
        return [token for token in prompt.closed([exchange], exchange) + prompt.open([], said) if token > 255]

    assert controls(text) == controls("harmless")


def test_a_template_without_a_system_role_still_gets_the_prompt():
    engine = ByteEngine("{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + PLAIN_TEMPLATE)
    assert engine.text(Prompt(engine, "Be brief.", []).open([], "Hi")) == "<|start|>user\nBe brief.\n\nHi"


@pytest.mark.parametrize(("context_tokens", "least_kept"), [(4096, 6), (500, 1)])
def test_200_turns_keep_the_system_prompt_and_the_latest(context_tokens, least_kept):
    engine, llm = ByteEngine(script="Yes."), settings({"llm.context_tokens": context_tokens}).llm
    responder = Responder(engine, llm, ENGLISH)
    history = History(llm)
    for number in range(200):
        exchange = Exchange(f"Question {number}?", "")
        exchange.reply = "".join(responder.reply(exchange))
        history.remember(exchange, now=0)
        responder.use_history(history.exchanges)
        finish(responder.prepare())
        prompt = engine.text(engine.cache)
        assert llm.system_prompt in prompt and len(engine.cache) < context_tokens
        assert all(f"Question {n}?" in prompt for n in range(max(0, number + 1 - least_kept), number + 1))
    assert "Question 180?" not in prompt


def test_a_conversation_expires_in_sleep_too():
    history = History(settings({"llm.forget_after_s": 60}).llm)
    history.remember(Exchange("Hello?", "Hi."), now=100)
    history.age(now=130, slept_s=0)
    assert history.exchanges
    history.age(now=131, slept_s=30)
    assert not history.exchanges


def test_what_cannot_fit_is_refused():
    assert "".join(Responder(ByteEngine(), settings().llm, ENGLISH).reply(Exchange("x" * 5000, ""))) == ENGLISH.say(
        "dialogue.too_long"
    )
    with pytest.raises(BadInput, match="context_tokens"):
        Responder(ByteEngine(), settings({"llm.system_prompt": "x" * 5000}).llm, ENGLISH)


@pytest.mark.parametrize(
    ("template", "script", "listed"),
    [
        (TAGGED, '<tool_call>\n{"name": "set_timer", "arguments": {"seconds": 90}}', '"type": "function"'),
        (BARE, '{"name": "set_timer", "parameters": {"seconds": 90}}', '"type": "function"'),
        (PLAIN_TEMPLATE, '{"name": "set_timer", "arguments": {"seconds": 90}}', "set_timer(seconds, name)"),
    ],
    ids=["tagged", "bare", "generic"],
)
def test_a_call_is_decoded_in_the_models_format_and_never_spoken(template, script, listed):
    engine = ByteEngine(template, script=script)
    responder = Responder(engine, settings({"llm.context_tokens": 9000}).llm, ENGLISH)
    responder.use_tools(builtin.specs())
    assert not "".join(responder.reply(Exchange("Time my eggs", ""), may_call=True))
    assert finish(responder.reply(Exchange("Time my eggs", ""), may_call=True)) == ToolCall(
        "set_timer", {"seconds": 90}
    )
    assert listed in engine.text(engine.cache)


@pytest.mark.parametrize("seed", range(10))
def test_even_a_random_model_writes_valid_calls(seed):
    responder = Responder(ByteEngine(script="{"), settings().llm, ENGLISH)
    responder.use_tools(builtin.specs())
    call = finish(responder.reply(Exchange(f"Question {seed}", ""), may_call=True))
    jsonschema.validate(call.arguments, next(spec.schema for spec in builtin.specs() if spec.name == call.name))
