"""What must hold of any text on its way to the voice."""

import re
import unicodedata
from itertools import pairwise
from random import Random

from stages.text.chunker import LONGEST_CHARS, Chunker
from stages.text.en.aloud import written_out
from stages.text.language import Language
from stages.text.markup import Visible, plain
from tests.support import settings

VOICES = [settings(changes).tts for changes in ({}, {"tts.flush_words": 1}, {"tts.flush_words": 0})]
MOST_GROWTH = 40  # "≠" becomes "is not equal to", and "7" may become "seven hundred and"
HELD_CHARS = len("<reasoning>")
NO_MARKUP = re.compile(r"[A-Za-z][A-Za-z0-9 ,.;:?!'\"()%-]*")


class Unguarded(Language):
    """A rule's exception reaches the fuzzer."""

    spoken = staticmethod(written_out)


UNGUARDED = Unguarded("en")


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


def letters_and_digits(text):
    return "".join(filter(str.isalnum, text))


def pieces_of(text):
    """Split at random, but the same way each time, so that the text alone reproduces a failure."""
    random = Random(text)
    cuts = sorted(random.choices(range(len(text) + 1), k=random.randint(1, len(text) + 1)))
    return [text[start:end] for start, end in pairwise([0, *cuts, None])]


def check_reading(text):
    text = text[: LONGEST_CHARS + HELD_CHARS]  # the rules see one chunk at a time
    said = written_out(text)
    ordinary_words = [word for word in text.split() if re.fullmatch("[a-z]{8,}", word)]
    assert is_subsequence("".join(ordinary_words), said), "a word was lost"
    assert letters_and_digits(said) or not letters_and_digits(text), "nothing is left to say"
    assert said.count("None") <= text.count("None"), "a rule said None"
    assert len(said) <= MOST_GROWTH * len(text), "it grew beyond reason"


def visible(pieces):
    shown = Visible()
    return "".join(map(shown.feed, pieces)) + shown.flush()


def check_markup(text):
    shown = visible([text])
    assert is_subsequence(shown, text), "text was invented"
    assert visible(pieces_of(text)) == shown, "the split changed what is shown"
    assert "§§" not in visible([f"<think>{text.replace('</think>', ' ')}§§"]), "reasoning is shown"
    for line in shown.splitlines():
        line = line[: LONGEST_CHARS + HELD_CHARS]
        bare = plain(line, at_line_start=True)
        assert not set(bare) & set("*`[]{}\\|"), "markup is left"
        assert not any(unicodedata.category(character)[0] == "C" for character in bare), "a control code is left"
        assert is_subsequence(letters_and_digits(bare).replace("π", ""), line), "words were invented"
        if NO_MARKUP.fullmatch(line):
            assert letters_and_digits(bare) == letters_and_digits(line), "plain words were lost"


def check_chunking(text):
    chunker = Chunker(Random(text).choice(VOICES), UNGUARDED)
    streamed = [*(phrase for piece in pieces_of(text) for phrase in chunker.feed(piece)), *chunker.flush()]
    whole = Chunker(Random(text).choice(VOICES), UNGUARDED).split(text)
    assert streamed == whole, "the split changed the chunks"
    for phrase in whole:
        assert letters_and_digits(phrase.spoken), "a chunk has nothing to say"
        assert len(letters_and_digits(phrase.written)) <= LONGEST_CHARS + HELD_CHARS, "a chunk is too long"
        assert "[[" not in phrase.spoken, "the voice would read phonemes"
    if NO_MARKUP.fullmatch(text):
        written = "".join(phrase.written for phrase in whole)
        assert letters_and_digits(written) == letters_and_digits(text), "plain words were lost or repeated"
