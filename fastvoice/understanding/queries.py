"""A question as the sources of knowledge are asked it, and what they answer."""

from dataclasses import dataclass
from typing import Literal

from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import Clause
from stages.messages.writing import Exchange
from stages.support.settings import KnowledgeSettings
from stages.text.words import words

REFERS_BACK_TURNS = 3


@dataclass(frozen=True)
class Query:
    text: str  # with "he" or "it" replaced by what is meant
    words: tuple[str, ...]  # those worth searching for
    is_general: bool  # it is not about the user or the present moment, so an encyclopedia may know
    yes_or_no: bool = False
    term: str = ""  # to be defined
    subject: str = ""  # of "who was …" or "tell me about …"

    def has_a_source(self, knowledge: KnowledgeSettings) -> bool:
        return bool(self.term or knowledge.folders or knowledge.databases or (knowledge.zim and self.is_general))


@dataclass(frozen=True)
class Source:
    kind: Literal["document", "article", "dictionary", "database"]
    name: str
    path: str


@dataclass(frozen=True)
class Answer:
    words: str
    source: Source | None  # None if the words say that it cannot tell


NOT_SAID = Answer("", None)  # a source is about the subject, but does not answer this


def query_for(clause: Clause, history: list[Exchange], is_chat: bool, language: RequestLanguage) -> Query | None:
    """None unless the clause asks for a fact. If it `is_chat`, routing found nothing in it about how things are now."""
    grammar, sentence = language.grammar, clause.sentence
    tokens = language.tokens(sentence).without_punctuation()
    term = _slot("asks_for_a_definition", clause, language)
    asks = clause.asks or clause.wants_words or grammar["asking"].find(tokens) or sentence.rstrip().endswith("?")
    if not term and (not asks or grammar["wants_invention"].find(tokens)):
        return None
    whole = clause.written if len(language.clauses(sentence)) == 1 else sentence
    text = with_its_subject(whole, history, "third_person", language)
    if not (key_words := language.key_words_in(text)):
        return None
    is_timeless = is_chat or bool(grammar["about_the_past"].find(tokens))
    is_general = is_timeless and not (grammar["of_the_user"].find(tokens) or grammar["wants_an_opinion"].find(tokens))
    subject = _slot("asks_about_a_subject", clause, language)
    return Query(text, tuple(key_words), is_general, clause.yes_or_no, term, subject)


def _slot(rule: str, clause: Clause, language: RequestLanguage) -> str:
    found = language.grammar[rule].at(clause.tokens)
    place = found.indices_of("term") if found else range(0)
    return clause.as_said(place.start, place.stop) if place else ""


def with_its_subject(question: str, history: list[Exchange], pronouns: str, language: RequestLanguage) -> str:
    """With the first match of that rule spelt out. A question that names something itself is taken to mean that."""
    tokens = language.tokens(question)
    if language.names_in(question) or not (found := language.grammar[pronouns].find(tokens)):
        return question
    if not (subject := _last_subject(history, language)):
        return question
    if language.grammar["possessive"].at(tokens, found.start):
        subject = language.say("knowledge.possessive", owner=subject)
    pronoun = tokens[found.start]
    return f"{question[: pronoun.start]}{subject}{question[pronoun.end :]}"


def _last_subject(history: list[Exchange], language: RequestLanguage) -> str:
    """Whom the last "who" was answered with, or else what the last question without a pronoun named."""
    for exchange in reversed(history[-REFERS_BACK_TURNS:]):
        tokens = language.tokens(exchange.question)
        asked = set(words(exchange.question))
        new_names = [
            name for name in language.names_in(exchange.reply, with_first=True) if asked.isdisjoint(words(name))
        ]
        if new_names and language.grammar["asks_for_a_person"].find(tokens):
            return new_names[0]
        if names := language.names_in(exchange.question):
            return names[0]
        if not language.grammar["third_person"].find(tokens):
            break
    return ""
