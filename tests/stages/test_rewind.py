import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.dialogue.history import History
from stages.llm.engine import Vocabulary
from stages.llm.prompt import Prompt
from stages.llm.responder import MOST_CHOOSING_TOKENS, Responder
from stages.llm.rewind import Reader, SentenceEnd, finish
from stages.llm.writer import Writer
from stages.messages import Timeline
from stages.messages.speaking import Chunk
from stages.messages.writing import Exchange, ToolCall, ToolSpec, Write
from stages.pipeline.floor import Floor, Mark
from stages.support.errors import BadInput
from stages.text.language import load_language
from tests.fakes import CONTROLS, PLAIN_TEMPLATE, ByteEngine
from tests.support import settings

ENGLISH = load_language()
PROPERTIES = {"area": {"enum": ["hall", "attic"]}, "level": {"type": "integer"}, "name": {"type": "string"}}
TOOLS = [ToolSpec("dim", "Dim.", {"type": "object", "properties": PROPERTIES}), ToolSpec("ping", "Ping.", {})]
CALLS = "{% for c in m.tool_calls or [] %}CALL {{ c.function | tojson }}{% endfor %}"
WITH_CALLS = PLAIN_TEMPLATE.replace("{{ m.content }}", "{{ m.content }}" + CALLS)
TAGGED = "{% if tools %}{{ tools | tojson }} Use <tool_call>.{% endif %}" + WITH_CALLS
BARE = '{% if tools %}{{ tools | tojson }} Use {"name": n, "parameters": p}.{% endif %}' + WITH_CALLS


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=80), min_size=1), st.booleans(), st.data())
def test_any_series_of_prompts_predicts_as_a_fresh_read(prompts, trims, data):
    engine = ByteEngine(trims=trims)
    reader = Reader(engine)
    for prompt in prompts:
        passing = data.draw(st.sets(st.integers(1, len(prompt)), max_size=3))
        finish(reader.seek(prompt, also_after=passing))
        for length in passing:
            assert (reader.known(prompt[:length]) == engine.scores(prompt[:length])).all()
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
        prompt = Prompt(ByteEngine(TAGGED), "Be brief." + said, TOOLS, ENGLISH)
        return [token for token in prompt.closed([exchange], exchange) + prompt.open([], said) if token > 255]

    assert controls(text) == controls("harmless")


def test_a_template_without_a_system_role_still_gets_the_prompt():
    engine = ByteEngine("{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + PLAIN_TEMPLATE)
    assert engine.text(Prompt(engine, "Be brief.", [], ENGLISH).open([], "Hi")) == "<|start|>user\nBe brief.\n\nHi"


@pytest.mark.parametrize(("context_tokens", "least_kept"), [(4096, 6), (500, 1)])
def test_200_turns_keep_the_system_prompt_and_the_latest(context_tokens, least_kept):
    engine, llm = ByteEngine(script="Yes."), settings({"llm.context_tokens": context_tokens}).llm
    responder = Responder(engine, llm, ENGLISH)
    history = History(llm, ENGLISH)
    for number in range(200):
        exchange = Exchange(f"Question {number}?", "")
        exchange.reply = "".join(responder.reply(exchange)) + f" {number}"
        history.remember(exchange, now=0)
        responder.use_history(history.exchanges)
        finish(responder.prepare())
        prompt = engine.text(engine.cache)
        assert llm.system_prompt in prompt and len(engine.cache) < context_tokens
        assert all(f"Question {n}?" in prompt for n in range(max(0, number + 1 - least_kept), number + 1))
    assert "Question 180?" not in prompt


def test_a_conversation_expires_in_sleep_too():
    history = History(settings({"llm.forget_after_s": 60}).llm, ENGLISH)
    history.remember(Exchange("Hello?", "Hi."), now=100)
    assert not history.has_expired(now=130, slept_s=0)
    assert history.has_expired(now=131, slept_s=30)


def test_the_history_drops_what_a_small_model_would_copy():
    history = History(settings().llm, ENGLISH)
    for question, reply in [
        ("Who wrote Emma?", "Jane Austen wrote it."),
        ("Any news?", "I'm sorry, but I have none."),
        ("Where is Peru?", "Where is Peru?"),
        ("One?", "That is a fine question to ask on such a day."),
        ("Two?", "That is a fine question to ask on such a night."),
    ]:
        history.remember(Exchange(question, reply), now=0)
    assert [exchange.question for exchange in history.exchanges] == ["Who wrote Emma?"]


def test_what_cannot_fit_is_refused():
    assert "".join(Responder(ByteEngine(), settings().llm, ENGLISH).reply(Exchange("x" * 5000, ""))) == ENGLISH.say(
        "dialogue.too_long"
    )
    with pytest.raises(BadInput, match="context_tokens"):
        Responder(ByteEngine(), settings({"llm.system_prompt": "x" * 5000}).llm, ENGLISH)


def choose(engine, must_pick=False, tools=TOOLS):
    return finish(Responder(engine, settings().llm, ENGLISH).choose("Dim it", tools, must_pick))


@pytest.mark.parametrize(
    ("template", "script", "listed"),
    [
        (TAGGED, '<tool_call>\n{"name": "dim", "arguments": {"level": 90}}', '"type": "function"'),
        (BARE, '{"name": "dim", "parameters": {"level": 90}}', '"type": "function"'),
        (PLAIN_TEMPLATE, '{"name": "dim", "arguments": {"level": 90}}', "dim(area, level, name)"),
    ],
    ids=["tagged", "bare", "generic"],
)
def test_a_call_is_decoded_in_the_models_format(template, script, listed):
    engine = ByteEngine(template, script=script)
    assert choose(engine) == ToolCall("dim", {"level": 90})
    assert listed in engine.text(engine.cache)


def test_the_model_may_pick_no_tool():
    assert choose(ByteEngine(script="It is dim.")) is None


def test_qwen3s_own_template_closing_token_and_order_of_keys(shared):
    template = (shared / "text/templates/Qwen-Qwen3-0.6B.jinja").read_text()
    call = '<tool_call>\n{"name": "dim", "arguments": {"name": "x", "area": "attic", "level": 9}}\n'
    engine = ByteEngine(template, script=call, merged=["}}\n"], reply_after="</think>\n\n")
    assert choose(engine) == ToolCall("dim", {"name": "x", "area": "attic", "level": 9})
    assert '<tools>\n{"type": "function"' in engine.text(engine.cache)


def test_the_prompt_for_a_pick_is_bounded():
    huge = ToolSpec("huge", "", {"properties": {"x": {"enum": [f"value {n}" for n in range(999)]}}})
    engine = ByteEngine(TAGGED, script='<tool_call>\n{"name": "ping", "arguments": {}}')
    assert choose(engine, tools=[TOOLS[1], huge]).name == "ping"
    assert len(engine.cache) < MOST_CHOOSING_TOKENS


@pytest.mark.parametrize("seed", range(10))
def test_even_a_random_model_writes_valid_calls(seed):
    tools = [ToolSpec("dim", f"Dim {seed}.", {"properties": {key: PROPERTIES[key] for key in ("area", "level")}})]
    jsonschema.validate(choose(ByteEngine(), must_pick=True, tools=tools).arguments, tools[0].schema)


def written(script, exchange=None, max_tokens=20):
    """What the voice is sent, and the last report to the dialogue."""
    chosen, floor, sent = settings({"llm.max_tokens": max_tokens, "llm.max_sentences": 0}), Floor.private(), []
    floor.commit(epoch := floor.open(), due=0)
    floor.note(epoch, Mark.CHUNKS_VOICED, 99)
    request = Write(epoch, [], exchange or Exchange("Why?", ""), Timeline())
    responder = Responder(ByteEngine(script=script), chosen.llm, ENGLISH)
    finish(Writer(request, responder, chosen, ENGLISH, floor, lambda _, message: sent.append(message)).write())
    return " ".join(message.written for message in sent if isinstance(message, Chunk)), sent[-2]


def test_a_long_reply_ends_with_its_sentence_and_can_be_continued():
    script = "First comes this. Then comes that. Last of all."
    text, report = written(script)
    assert text == "First comes this. Then comes that. Shall I go on?" and report.cut_short
    text, report = written(script, Exchange("Why?", "First comes this. Then comes that."))
    assert text == "Last of all." and not report.cut_short


def test_a_reply_that_repeats_a_sentence_ends_there():
    assert written("It is so. " * 9, max_tokens=200)[0] == "It is so. It is so."


@pytest.mark.parametrize("script", ["I'll make sure to have that ready.", "I have ordered it.", "Coming right up!"])
def test_the_model_may_promise_nothing(script):
    assert written(script, max_tokens=200)[0] == "Sorry, I can't do that."


def test_other_words_about_itself_are_no_promise():
    assert written("I'll tell you why.", max_tokens=200)[0] == "I'll tell you why."
