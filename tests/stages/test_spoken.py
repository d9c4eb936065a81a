"""What reaches the voice, after markup is stripped and the text is cut into chunks."""

import json
import re
import time
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from num2words import num2words

from stages.text.chunker import LONGEST_CHARS, Chunker
from stages.text.en import aloud as spoken
from stages.text.en.aloud.rules import Rule
from stages.text.language import load_language
from tests.fuzz.speaking import check_chunking
from tests.support import settings

DEFAULT = settings().tts
WHOLE_SENTENCES = settings({"tts.flush_words": 0}).tts
SENTENCES = Path(__file__).parents[2] / "benchmarks/data/speakable.jsonl"
# Where the rules choose other words than the label, with the same meaning.
OTHER_WORDINGS = {
    "minus one degree ": "minus one degrees ",
    "fifty kilograms to": "fifty to",
    "seventy thousand to": "seventy to",
    "one quarter to": "a quarter to",
    "seventy-two cents": "seventy-two",
    "per one hundred": "per hundred",
    "800 to 1200": "800 to twelve hundred",
    "three forty-two long": "three minutes forty-two seconds long",
    "144 over": "144 divided by",
    " OH ": " O H ",
    "dollars contract": "dollar contract",  # no chunk waits after "a", which would delay many replies
}
PIECES = [*"0123456789", *"-–/:.,$€%°~<>=+^x½²'\"() ", "00", "12", "1999", " km", " pm", "May ", "St. ", "Henry ", "IV"]


def said(text, tts=DEFAULT):
    return " ".join(phrase.spoken for phrase in Chunker(tts, load_language()).split(text))


def heard(text):
    """The words that the voice says. It reads digits as cardinals, and other signs must be gone."""
    text = re.sub(r"\d+", lambda number: num2words(int(number[0])), text)
    return [word for word in re.split(r"[\s,.?()-]+", text.lower()) if word not in ("", "and")]


def as_labelled(reading):
    for ours, labelled in OTHER_WORDINGS.items():
        reading = reading.replace(ours, labelled)
    return heard(reading)


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("row", rows(SENTENCES), ids=lambda row: row["kind"])
def test_each_kind_is_read_as_labelled(row):
    assert as_labelled(said(row["written"])) == heard(row["spoken"])


@pytest.mark.parametrize("row", rows(SENTENCES), ids=lambda row: row["kind"])
def test_where_chunks_end_does_not_change_a_reading(row):
    for words_before in range(DEFAULT.flush_words):
        text = "well " * words_before + row["written"]
        assert as_labelled(said(text)) == as_labelled(said(text, WHOLE_SENTENCES))


def test_shared_sentences_are_read_as_labelled(shared):
    sentences = rows(shared / "text/speakable.jsonl")
    exact = [heard(said(row["written"])) == heard(row["spoken"]) for row in sentences]
    assert sum(exact) >= 0.9 * len(sentences)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("Wait 3 ~ 4 days, or ~6.", "Wait 3 to 4 days, or about 6."),
        ("Use <3 or >8 of them.", "Use less than 3 or more than 8 of them."),
        ("So 2**3 = 8.", "So 2 cubed equals 8."),
        (r"Take $1\frac{1}{2}$ or $\frac{a+b}{2}$.", "Take one and a half or (a plus b) divided by 2."),
        (r"So $\sqrt{16} \times 2 = 8$.", "So the square root of 16 times 2 equals 8."),
        ("Pay $5 or $6.", "Pay five dollars or six dollars."),
        ("It is 3 x 10⁸ m/s.", "It is 3 times 10 to the power of eight meters per second."),
        ("Bake at 350 F.", "Bake at three hundred and fifty degrees Fahrenheit."),
    ],
)
def test_signs_keep_their_meaning(text, reading):
    assert said(text) == reading


@pytest.mark.parametrize(
    "text",
    [
        "Then Mary and I told John I would go.",
        "Malcolm X met Michael V. Smith.",
        "The IV drip and the XL shirt.",
        "COVID-19 and the F-16.",
        "About 5 in 10 have 2 A levels.",
        'He said "I am 5" and left.',
        "That's 1728.",
        "It took 1250 years.",
    ],
)
def test_lookalikes_are_left_alone(text):
    assert said(text) == text


def test_common_words_do_not_delay_the_first_chunk():
    for start in ("The capital of ", "The sky is ", "I think Paris "):
        assert list(Chunker(DEFAULT, load_language()).feed(start))


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_raises(text):
    said(text)


@pytest.mark.parametrize("piece", ["9", "1-", "1 ", "1.", "1/", "1,", "a.", "$1", "(", "Aa ", "1+"])
def test_repetition_does_not_stall(piece):
    started_s = time.process_time()
    load_language().spoken(piece * (LONGEST_CHARS // len(piece)))
    assert time.process_time() - started_s < 0.25


@pytest.mark.parametrize(
    "text", ["George Lucas", "John Lennon", "Pope John Xavier", "Chapter Index", "the last part Lee"]
)
def test_a_word_that_begins_like_a_numeral_is_a_word(text):
    assert spoken.written_out(text) == text


def test_text_that_a_rule_cannot_read_is_spoken_as_written(monkeypatch, caplog):
    monkeypatch.setattr(spoken, "_RULES", [Rule(r"(secret)", int)])
    assert said("The secret is $5.") == "The secret is $5."
    assert "ValueError" in caplog.text and "secret" not in caplog.text
    with pytest.raises(ValueError, match="secret"):
        check_chunking("The secret is $5.")


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("2026-03-04T07:05:00+00:00", "March fourth, twenty twenty-six at seven oh five AM UTC"),
        ("2026-03-04T19:00Z.", "March fourth, twenty twenty-six at seven PM UTC."),
        ("20260304T000500-0800", "March fourth, twenty twenty-six at twelve oh five AM UTC minus eight"),
        ("2026-03-04 12:30:09.123456", "March fourth, twenty twenty-six at twelve thirty PM and nine seconds"),
        ("2026-03-04 07:05:00 +0530", "March fourth, twenty twenty-six at seven oh five AM UTC plus five thirty"),
        ("2026-03-04T24:00", "March fourth, twenty twenty-six at midnight"),
        ("2026-03-04/2026-03-06", "March fourth, twenty twenty-six to March sixth, twenty twenty-six"),
        ("at 14:05:00Z or T09:30", "at two oh five PM UTC or nine thirty AM"),
        ("07:05:00-05:00", "seven oh five AM UTC minus five"),
        ("2026-W10-3 in 2026-W10", "March fourth, twenty twenty-six in week ten of twenty twenty-six"),
        ("2026-03, not 2007-08", "March twenty twenty-six, not two thousand and seven to oh eight"),
        ("UTC+05:45 or GMT-3", "UTC plus five forty-five or GMT minus three"),
        ("2026-03-04 09:00-10:30", "March fourth, twenty twenty-six nine o'clock to ten thirty"),
    ],
)
def test_iso_8601(text, reading):
    assert said(text) == reading


@given(st.datetimes(timezones=st.none() | st.timezones()), st.sampled_from("T "))
def test_no_digit_or_sign_of_a_timestamp_is_left(moment, separator):
    assume(not moment.utcoffset() or moment.utcoffset().seconds % 1800 == 0)  # not a town's mean time
    assert re.fullmatch(rf"{moment:%B} [a-z, -]+ at [a-z -]+ {moment:%p}[A-Za-z -]*", said(moment.isoformat(separator)))
