import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stages.llm.backend import Generation
from stages.llm.expectations import expectations
from stages.llm.responder import Responder
from stages.llm.review import Review
from stages.messages.writing import Exchange
from stages.text.language import load_language
from tests.fakes import ByteEngine
from tests.support import settings

ENGLISH = load_language()


def heard(question, reply, pieces=None, most_sentences=2):
    """A piece that starts with ~ is unlikely. What would be said instead comes after a bar."""

    def generate(generation):
        for piece in pieces or re.findall(r" ?~?[^ ~]+", reply):
            generation.probability = 0.05 if "~" in piece else 0.9
            yield piece.replace("~", "")

    review = Review(expectations(Exchange(question, ""), most_sentences, ENGLISH), 0.2, ENGLISH)
    return f"{''.join(review.pieces(Generation(99, generate))).strip()}|{review.instead}".removesuffix("|")


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("Where did Ada study?", "Ada studied at Ha~rvard.", "Ada studied at|I'm not sure."),
        ("When did Ada die?", "~1852.", "|I'm not sure."),
        ("What did Ada play?", "Ada played the ~harp.", "Ada played the|I'm not sure."),
        ("Where is Giza?", "Giza is in northern Egypt, close to ~Luxor.", "Giza is in northern Egypt,"),
        ("Who was first?", "John F. Kennedy was the first. He died in ~1970.", "John F. Kennedy was the first."),
        ("Who was first?", "Sure! It was ~Bob.", "Sure! It was|I'm not sure."),
        ("What did Rome have?", "Rome did have the Rome.", "Rome did have the|I'm not sure."),
        ("Where did Ada die?", "Ada died in 1852.", "Ada died in|I'm not sure."),
        ("How many suns are there?", "There is one.", "There is one."),
        ("Which is older, Rome or Oslo?", "Rome is older than Oslo.", "Rome is older than Oslo."),
        ("Why is the sky blue?", "Air ~scatters blue light.", "Air scatters blue light."),
        ("Why is the sky blue?", "It was painted by ~Bob.", "It was painted by|I'm not sure."),
        ("Tell me a story.", "Once, ~Bob met ~7 cats. He ran. They ran.", "Once, Bob met 7 cats. He ran. They ran."),
        ("Where should I go on holiday?", "Try ~Lisbon.", "Try Lisbon."),
        ("Who wrote the song Yesterday?", "It was ~Bob.", "It was|I'm not sure."),
        ("What is salt?", "It is a mineral. It is white. It is cheap.", "It is a mineral. It is white."),
        ("I got the eggs.", "I got the eggs.", "I got|Okay."),
        ("The capital of Peru", "The capital of Peru is Lima.", "The capital of Peru is Lima."),
    ],
)
def test_what_is_heard(question, reply, expected):
    assert heard(question, reply) == expected


def test_a_sentence_that_runs_on_ends_at_a_comma():
    said = heard("It is a nice day.", "Yes indeed " + "and the sun is out, " * 20)
    assert said.endswith("out,") and 15 < len(said.split()) <= 30


@given(st.lists(st.sampled_from(["It", "Bob", " ", " ", "7", ",", ".", "\n", "is", "~Zed", "~99"]), min_size=1))
def test_only_a_beginning_is_heard_and_never_a_doubtful_word(pieces):
    said = heard("Who?", "", pieces).partition("|")[0]
    assert "".join(pieces).replace("~", "").strip().startswith(said)
    assert not any(word.startswith(("Zed", "99")) for word in said.split())


@given(st.text("ab .,\n", min_size=1).filter(str.strip))
def test_a_story_passes_whole_however_it_is_cut(text):
    assert heard("Tell me a story", "", list(text)) == heard("Tell me a story", "", [text]) == text.strip()


@pytest.mark.parametrize(
    ("question", "script", "is_avoided"),
    [
        ("Another one", "Why did the hen cross it?", True),
        ("Pigs are clever", "Pigs are clever.", True),
        ("Where did the hen cross?", "Why did the hen cross it?", False),
    ],
)
def test_a_recent_phrase_or_an_echo_is_avoided_except_in_a_fact(question, script, is_avoided):
    responder = Responder(ByteEngine(script=script), settings().llm, ENGLISH)
    reply = "".join(responder.reply(Exchange(question, ""), ["Why did the hen cross it?"]))
    assert reply.startswith(script[:15]) != is_avoided
