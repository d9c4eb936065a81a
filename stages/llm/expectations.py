"""What kind of reply a user's words call for."""

from dataclasses import dataclass
from enum import Enum, auto

from stages.messages.writing import Exchange
from stages.text.language import Language
from stages.text.words import words


class Doubt(Enum):
    """Which of the reply's words must be likely."""

    NOTHING = auto()  # a joke or some advice can be worded in any way
    NAMES_AND_NUMBERS = auto()  # so can the rest of an explanation
    ANY_WORD = auto()  # a model that knows a short answer does not waver on the way to it


@dataclass(frozen=True)
class Expectations:
    said: list[str]  # the user's words
    doubt: Doubt
    most_sentences: int  # 0 for no limit
    may_promise: bool  # the model can do nothing, but it may tell of a tool's result or translate a promise
    offers_a_choice: bool  # so the answer may be one of its own words
    wants_a_name: bool
    is_statement: bool
    is_about_the_user: bool  # and a statement


def expectations(exchange: Exchange, most_sentences: int, language: Language) -> Expectations:
    tokens = language.tokens(exchange.question).without_punctuation()

    def has(rule: str) -> bool:
        return bool(language.grammar[rule].find(tokens))

    asks = has("asks_something") or exchange.question.rstrip().endswith("?")
    doubt = Doubt.NAMES_AND_NUMBERS if has("wants_an_explanation") else Doubt.ANY_WORD
    if exchange.calls or not asks or has("wants_invention") or has("wants_an_opinion"):
        doubt = Doubt.NOTHING
    is_unlimited = exchange.calls or exchange.reply or has("wants_more")
    is_statement = not asks and has("states_something")
    return Expectations(
        words(exchange.question),
        doubt,
        most_sentences=0 if is_unlimited else most_sentences,
        may_promise=bool(exchange.calls) or has("promise") or has("wants_invention"),
        offers_a_choice=has("offers_a_choice"),
        wants_a_name=has("wants_a_name"),
        is_statement=is_statement,
        is_about_the_user=is_statement and tokens.first in language.grammar.words("first_person"),
    )
