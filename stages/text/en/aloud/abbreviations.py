"""Abbreviations and street addresses. An abbreviation's dot stays where it also ends the sentence."""

from stages.text.en.aloud import numbers
from stages.text.en.aloud.numbers import END, START
from stages.text.en.aloud.rules import Rule, either

_LEADING = {
    "Dr.": "Doctor", "Mr.": "Mister", "Mrs.": "Missus", "Ms.": "Miz", "Prof.": "Professor", "Mt.": "Mount",
    "e.g.": "for example", "i.e.": "that is", "vs.": "versus", "approx.": "approximately", "Approx.": "Approximately",
}  # fmt: skip
_CLOSING = {
    "Jr.": "Junior", "Sr.": "Senior", "Inc.": "Incorporated", "Ltd.": "Limited", "etc.": "et cetera",
    "Jan.": "January", "Feb.": "February", "Mar.": "March", "Apr.": "April", "Jun.": "June", "Jul.": "July",
    "Aug.": "August", "Sep.": "September", "Sept.": "September", "Oct.": "October", "Nov.": "November",
    "Dec.": "December",
}  # fmt: skip
BEFORE_A_NUMBER = {
    "No.": "number", "Apt.": "Apartment", "Apt": "Apartment", "Ste.": "Suite", "ext.": "extension",
    "Ext.": "Extension", "Vol.": "Volume", "vol.": "volume", "Ch.": "Chapter", "Fig.": "Figure", "p.": "page",
    "pp.": "pages", "c.": "circa", "ca.": "circa",
}  # fmt: skip
_STREETS = {
    "St": "Street", "Ave": "Avenue", "Rd": "Road", "Blvd": "Boulevard", "Ln": "Lane", "Hwy": "Highway",
    "Pkwy": "Parkway", "Ct": "Court", "Pl": "Place", "Sq": "Square",
}  # fmt: skip
_DIRECTIONS = {
    "N": "North", "S": "South", "E": "East", "W": "West",
    "NE": "Northeast", "NW": "Northwest", "SE": "Southeast", "SW": "Southwest",
}  # fmt: skip
ABBREVIATIONS = {*_LEADING, *_CLOSING, *(f"{street}." for street in _STREETS)}
_SENTENCE_STARTS = """
    A After An And Ask At Bring But Call Come Do Enjoy For From Go He Head Her His How I If In It Its Just Let Look My
    Next On Once Our Park Parking Please See She So Take That The Their Then There These They This Turn Use Walk We What
    When Would You Your
""".split()
_SAINTS = """
    Albans Andrew Andrews Anne Anthony Augustine Basil Bernard Catherine Croix Francis George Helena Helens Ives James
    John Johns Joseph Jude Kitts Lawrence Louis Lucia Luke Mark Martin Mary Michael Moritz Nicholas Pancras Patrick
    Paul Peter Petersburg Stephen Thomas Tropez Valentine Vincent
""".split()

SENTENCE_FOLLOWS = rf"(?:$| {either(_SENTENCE_STARTS)}\b)"
_DOT = rf"(?:\.(?!{SENTENCE_FOLLOWS}))?"  # taken only if it does not end the sentence
_DIRECTION = either(_DIRECTIONS)
_STREET_NAME = r"(?:[A-Z][a-z]+|\d+(?:st|nd|rd|th))"
_STREET_WORD = either([*_STREETS, *_STREETS.values(), "Dr", "Drive", "Way"])
_NO_OPENING_WORD = rf"(?!{either([*_SENTENCE_STARTS, 'Visit', 'Mount', 'Near', 'To'])} )"


def _house(number: str, direction: str | None, street: str) -> str:
    """House numbers are said in pairs, as years are."""
    said = numbers.year(number) if len(number) == 4 else number
    return f"{said} {_DIRECTIONS[direction]} {street}" if direction else f"{said} {street}"


RULES = [
    Rule(rf"{START}(\d{{1,5}})(?: ({_DIRECTION})\.?)? ((?:{_STREET_NAME} ){{1,3}}{_STREET_WORD})\b", _house),
    Rule(rf"((?:\d[A-Z]?|\b[Oo]n|North|South|East|West) (?:{_STREET_NAME} ){{1,2}})Dr\b{_DOT}", r"\1Drive"),
    Rule(rf"\bDr\b(?=\.?,|\. [a-z]|\.{SENTENCE_FOLLOWS}){_DOT}", "Drive"),
    Rule(rf"\bSt\.?(?= {either(_SAINTS)}\b)", "Saint"),
    Rule(rf"\b{_NO_OPENING_WORD}({_STREET_NAME}) St\.(?= [A-Z])(?! {_DIRECTION}\b| Apt| Suite)", r"\1 Street."),
    Rule(rf"\bSt\.(?!{SENTENCE_FOLLOWS}| Apt| Suite)(?= [A-Z][a-z])", "Saint"),
    Rule(rf"\b({either(_STREETS)})\b{_DOT}", _STREETS.__getitem__),
    Rule(rf"\b({_STREET_WORD}) ([NS][EW])\b", lambda street, direction: f"{street} {_DIRECTIONS[direction]}"),
    Rule(rf"(?<![\w.])({either(BEFORE_A_NUMBER)}) ?(?=\d)", lambda short: f"{BEFORE_A_NUMBER[short]} "),
    Rule(rf"(?<![\w.])({either(_LEADING)})", _LEADING.__getitem__),
    Rule(rf"\b({either(short[:-1] for short in _CLOSING)})(?=\.){_DOT}", lambda short: _CLOSING[f"{short}."]),
]
SIGN_RULES = [
    Rule(r"[#№] ?(?=\d)", "number "),
    Rule(rf"{START}(\d{{1,3}},\d{{3}}|\d{{1,6}})(?:st|nd|rd|th){END}", numbers.ordinal),
    Rule(r" ?& ?", " and "),
]
