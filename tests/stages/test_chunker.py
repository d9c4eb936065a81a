import pytest
from hypothesis import given
from hypothesis import strategies as st

from stages.text.chunker import LONGEST_CHARS, Chunker
from stages.text.language import load_language
from tests.support import settings

SEVEN = settings({"tts.first_flush_words": 0}).tts
EVERY_WORD = settings({"tts.flush_words": 1}).tts
FRAGMENTS = ["Dr.", "3.14", "$5", "km", "**", "<think>", "</think>", "[a](b)", "[[", "]]", "```", "\n", "- ", "😀", "word", ".", " ", " ", "<", "1."]  # fmt: skip


def phrases(pieces, tts=SEVEN):
    chunker = Chunker(tts, load_language())
    return [*(phrase for piece in pieces for phrase in chunker.feed(piece)), *chunker.flush()]


def chunks(text, tts=SEVEN):
    return [phrase.spoken for phrase in phrases([text], tts)]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join) | st.text(), st.data())
def test_tokenisation_does_not_matter(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert phrases(pieces) == phrases([text])
    assert not any("[[" in chunk or "\x1b" in chunk for chunk in chunks(text))


@given(st.lists(st.from_regex("[b-h]{3,8}", fullmatch=True), min_size=1))
def test_plain_words_flush_in_sevens(words):
    assert chunks(" ".join(words)) == [" ".join(words[n : n + 7]) for n in range(0, len(words), 7)]


def test_flush_settings():
    text = "one two three four five six seven eight nine ten eleven. Twelve."
    assert [len(chunk.split()) for chunk in chunks(text, settings().tts)] == [3, 7, 1, 1]
    assert [len(chunk.split()) for chunk in chunks(text, settings({"tts.flush_words": 0}).tts)] == [11, 1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("**Bold** and _soft_ and `code`.", "Bold and soft and code."),
        ("# Title\n- first\n* second\n2. third", "Title first second third"),
        ("See [the long manual page](https://example.org/a_b) now.", "See the long manual page now."),
        ("2 * 3 = 6", "2 times 3 equals 6"),
        ("Nice 😀👍🏽 day ❤️", "Nice day"),
        ("😀", ""),
        ("<think>secret. plan.</think>Hello.", "Hello."),
        ("Hello. <think>never closed. More", "Hello."),
        ("Say [[ həˈloʊ ]] twice.", "Say twice."),
        ('Wait. <tool_call>{"name": "x"}</tool_call>', "Wait."),
        ("\x1b[31mRed\x1b[0m <b>text</b>", "Red text"),
        ("The answer is 42", "The answer is 42"),
        ("42.", "42."),
        ("It costs $3.50.", "It costs three dollars and fifty cents."),
        ("Only £1 or €2.5 million", "Only one pound or two point five million euros"),
        ("At 3:05 p.m. or 14:00", "At three oh five PM or fourteen hundred"),
        ("On 2024-03-01", "On March first, twenty twenty-four"),
        ("Born July 4, 1976", "Born July fourth, nineteen seventy-six"),
        ("Run 5 km at -3°C, 1 kg, 50%", "Run five kilometers at minus three degrees Celsius, one kilogram, 50 percent"),
        ("Mr. Lee, e.g. of St. Louis", "Mister Lee, for example of Saint Louis"),
        ("Bake 10-15 min", "Bake 10 to fifteen minutes"),
    ],
)
def test_what_is_said(text, said):
    assert " ".join(chunks(text)) == said
    assert " ".join(phrase.spoken for phrase in phrases(text, EVERY_WORD)) == said


def test_no_chunk_ends_at_a_title_or_inside_an_amount():
    assert chunks("Dr. Lee owes 3.14 euros", EVERY_WORD) == ["Doctor Lee", "owes", "3.14 euros"]


def test_an_endless_word_is_cut():
    assert max(map(len, chunks("a" * 3000))) <= LONGEST_CHARS + 1
