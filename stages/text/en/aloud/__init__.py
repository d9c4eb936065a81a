"""Write numbers, signs and abbreviations as an English speaker says them. Each file holds the rules for one kind."""

import logging

from stages.text.en.aloud import abbreviations, arithmetic, codes, dates, iso, measures, money, roman, times
from stages.text.en.aloud.boundaries import needs_next_word

__all__ = ["needs_next_word", "spoken", "written_out"]

log = logging.getLogger(__name__)

# A rule turns digits into words, which later rules leave alone. So the most particular shapes come first.
_RULES = [
    *codes.ADDRESS_RULES,
    *iso.RULES,
    *roman.RULES,
    *abbreviations.RULES,
    *measures.SPELLINGS,
    *dates.RULES,
    *times.RULES,
    *codes.RULES,
    *arithmetic.RANGE_RULES,
    *money.RULES,
    *measures.RULES,
    *arithmetic.RULES,
    *abbreviations.SIGN_RULES,
    *dates.YEAR_RULES,
]


def written_out(text: str) -> str:
    """Plain numbers stay digits, which the voice reads well."""
    for rule in _RULES:
        text = rule.apply(text)
    return " ".join(text.split())


def spoken(text: str) -> str:
    """A faulty rule must not cost the reply. The fuzzers call `written_out`, so that they still see the fault."""
    try:
        return written_out(text)
    except Exception as error:
        log.warning("A reading rule raised %s, so some text is spoken as written", type(error).__name__)
        return text
