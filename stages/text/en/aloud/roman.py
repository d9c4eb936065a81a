"""Roman numerals: an ordinal after a ruler's name, and a cardinal after a word such as "Chapter"."""

from stages.text.en.aloud import numbers
from stages.text.en.aloud.rules import Rule, either

RULERS = """
    Abdullah Adrian Afonso Ahmed Albert Alexander Alfonso Amenhotep Baldwin Benedict Boniface Carl Carlos Casimir
    Catherine Charles Christian Clement Cleopatra Conrad Constantine Cyrus Darius David Edward Elizabeth Emmanuel Felipe
    Ferdinand Francis Frederick Frederik George Gregory Gustaf Gustav Haakon Harald Harold Henri Henry Innocent Isabella
    Ivan James John Joseph Julius Justinian Leo Leopold Louis Ludwig Margrethe Mary Maximilian Mehmed Mohammed
    Moctezuma Murad Napoleon Nebuchadnezzar Nicholas Olaf Otto Paul Pedro Peter Philip Pius Ptolemy Rainier Rama Rameses
    Ramesses Ramses Richard Robert Selim Seti Sixtus Stephen Suleiman Thutmose Urban Victor Wilhelm William Xerxes
""".split()
TITLES = "King Queen Pope Emperor Empress Tsar Czar Sultan Pharaoh Prince Duke Kaiser Shah".split()
COUNTED = """
    Act Appendix Article Book Bowl Category Chapter Class Episode Grade Level Mark Part Phase Psalm Scene Schedule
    Section Series Stage Tier Title Type Vatican Vol. Volume War
""".split()
_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50}

_NUMERAL = r"(?=[IVXL])((?:XL|L?X{0,3})(?:IX|IV|V?I{0,3}))(?<=[IVXL])\b"  # each part may be empty, but not all
_NOT_A_LETTER = r"(?![-&]|['’](?:m|ll|ve|d)\b)"
_PRONOUN_GOES_ON = either("am think have know love like need want can will would said say saw met read mean".split())
_NOT_THE_PRONOUN = rf"(?!I {_PRONOUN_GOES_ON}\b)"
_NOT_AN_INITIAL = r"(?![IVXL]\. (?!(?:He|She|His|Her|It|The|They|This|In)\b)[A-Z]|L\b)"
_RULER = rf"(?:{either(RULERS)}|{either(TITLES)} [A-Z]\w+)"
_AFTER_A_NAME = rf"{_NOT_THE_PRONOUN}{_NOT_AN_INITIAL}{_NUMERAL}{_NOT_A_LETTER}"
_ALSO_ABBREVIATIONS = {"IV", "XL", "XXL", "XX", "XXX", "LI", "LV", "LX"}


def _value(numeral: str) -> int:
    values = [_VALUES[letter] for letter in numeral]
    following = [*values[1:], 0]
    return sum(-this if this < after else this for this, after in zip(values, following, strict=True))


def _ordinal(name: str, numeral: str) -> str:
    return f"{name} the {numbers.ordinal(_value(numeral))}"


def _cardinal(word: str, numeral: str) -> str:
    return f"{word} {numbers.cardinal(_value(numeral))}"


def _alone(numeral: str) -> str | None:
    if len(numeral) < 2 or numeral in _ALSO_ABBREVIATIONS:
        return None
    return numbers.cardinal(_value(numeral))


RULES = [
    Rule(r"\bWW ?(II?|[12])\b", lambda war: "World War one" if war in ("I", "1") else "World War two"),
    Rule(rf"\b({either(COUNTED)}) {_NOT_THE_PRONOUN}(?!L\b){_NUMERAL}{_NOT_A_LETTER}", _cardinal),
    Rule(rf"\b((?i:{either(COUNTED)})) (?![IXL]\b){_NUMERAL}", _cardinal),
    Rule(rf"\b({_RULER}) {_AFTER_A_NAME}", _ordinal),
    Rule(rf"\b({either(RULERS)} (?:[A-Z]\. )?[A-Z][a-z]+) (III?|IV)\b", _ordinal),  # an heir
    Rule(r"(?<![.?!] )\b(?!An |The )([A-Z][a-z]+) (IV)\b(?! [a-z]*(?:fluid|drip|line))", _cardinal),  # a sequel
    Rule(rf"\b{_NUMERAL}", _alone),
]
