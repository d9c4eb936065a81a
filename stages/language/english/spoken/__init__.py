"""Write numbers, signs and abbreviations as an English speaker says them. Each file holds the rules for one kind."""

from stages.language.english.spoken import abbreviations, arithmetic, codes, dates, measures, money, roman, times
from stages.language.english.spoken.boundaries import needs_next_word

__all__ = ["needs_next_word", "spoken"]

# A rule turns digits into words, which later rules leave alone. So the most particular shapes come first.
_RULES = [
    *codes.ADDRESS_RULES,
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


def spoken(text: str) -> str:
    """Plain numbers stay digits, which the voice reads well."""
    for rule in _RULES:
        text = rule.apply(text)
    return " ".join(text.split())
