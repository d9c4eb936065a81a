"""Text cut into passages that are short enough to read while the user waits."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import regex

MOST_CHARS = 520
_BETWEEN_SENTENCES = regex.compile(r"(?<=[.!?][\"”)]?)(?<!\b(?:\p{Lu}|\p{Lu}\p{Ll})\.) (?=[\"“(]?\p{Lu})")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\ufffe]")
_SPACE = regex.compile(r"[\s\p{Cc}]+")


class Paragraph(NamedTuple):
    heading: str
    text: str


class Passage(NamedTuple):
    title: str  # of its document and its section
    text: str


def tidy(text: str) -> str:
    return _SPACE.sub(" ", _INVISIBLE.sub("", text)).strip()


def sentences(text: str) -> list[str]:
    return _BETWEEN_SENTENCES.split(text)


def passages(title: str, paragraphs: Iterable[Paragraph]) -> Iterator[Passage]:
    for heading, section in groupby(paragraphs, lambda paragraph: paragraph.heading):
        titles = dict.fromkeys(filter(None, map(tidy, (title, heading))))
        for text in _packed(filter(None, (tidy(paragraph.text) for paragraph in section))):
            yield Passage(", ".join(titles)[:MOST_CHARS], text)


def _packed(paragraphs: Iterable[str]) -> Iterator[str]:
    """Short paragraphs, such as the items of a list, share a passage. A long one starts its own."""
    packed = ""
    for paragraph in paragraphs:
        if packed and len(packed) + len(paragraph) > MOST_CHARS:
            yield packed.strip()
            packed = ""
        for piece in _pieces(paragraph):
            if packed and len(packed) + len(piece) > MOST_CHARS:
                yield packed.strip()
                packed = ""
            packed += f"{piece} "
        packed = f"{packed.strip()}\n"
    if packed:
        yield packed.strip()


def _pieces(paragraph: str) -> Iterator[str]:
    for sentence in sentences(paragraph):
        yield from textwrap.wrap(sentence, MOST_CHARS) if len(sentence) > MOST_CHARS else [sentence]
