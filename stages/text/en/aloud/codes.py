"""What is read sign by sign: email and web addresses, phone numbers and codes."""

import re

from stages.text.en.aloud import numbers
from stages.text.en.aloud.measures import UNIT
from stages.text.en.aloud.numbers import END, START
from stages.text.en.aloud.rules import Rule, either

CODE_WORDS = "code pin zip postcode passcode password otp extension ext ext. flight id".split()
NUMBERED_THINGS = "phone order account tracking confirmation reference serial card booking emergency".split()
DISTANT_CODE_WORDS = "zip postal postcode pin passcode".split()  # as in "the ZIP code for Salem is 97301"
DISTANCE_WORDS = 6
CALL_WORDS = "call dial calling dialing dialling".split()
LINKS = "is was number".split()  # may stand between one of those words and its digits

STATES = """
    AK AL AR AZ CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE NH NJ NM NV NY OH OK OR PA
    RI SC SD TN TX UT VA VT WA WI WV WY
""".split()

_SIGNS = {"@": "at", ".": "dot", "_": "underscore", "-": "dash", "+": "plus", "/": "slash"}
_EMAIL = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
_SITE = r"(?<![\w.-])(?:[\w-]+\.)+(?:com|org|net|gov|edu|io|uk)\b(?:/[\w-]+)*"
_LINK = rf"(?: {either(LINKS)}){{0,2}}:? #?"
_CODE_LEAD = rf"\b(?i:(?:{either(CODE_WORDS)}|{either(NUMBERED_THINGS)} number){_LINK})"
_DISTANT_LEAD = rf"\b(?i:{either(DISTANT_CODE_WORDS)})(?: [^\s\d]+){{1,{DISTANCE_WORDS - 1}}} (?:is|was) "
_CALL_LEAD = rf"\b(?i:{either(CALL_WORDS)}) "
_GROUPS = r"\d{2,}(?:[- ]\d{2,})*"
_NO_AMOUNT = rf"{END}(?! ?(?:%|{UNIT})| [a-z]{{2,}}[^\Wsuia]s\b)"


def _address(address: str) -> str:
    return " ".join(_SIGNS.get(part, part) for part in re.split(r"([@._+/-])", address) if part)


def _in_groups(number: str) -> str:
    """The commas make the voice pause between groups."""
    groups = ["eight hundred" if group == "800" else numbers.digits(group) for group in re.findall(r"\d+", number)]
    said = ", ".join(groups)
    return f"plus {said}" if number.startswith("+") else said


def _international(number: str) -> str | None:
    is_long_enough = sum(map(str.isdigit, number)) >= 8
    return _in_groups(number) if is_long_enough else None


def _local(first: str, last: str) -> str | None:
    is_round_range = int(first) % 10 == 0 and int(last) % 10 == 0 and not last.startswith("0")
    return None if is_round_range else _in_groups(f"{first}-{last}")


def _after_lead(lead: str, number: str) -> str:
    return lead + _in_groups(number)


ADDRESS_RULES = [
    Rule(rf"<?({_EMAIL})>?", _address),
    Rule(rf"({_SITE})", _address),
]
RULES = [
    Rule(rf"{START}(\d{{1,3}}(?:\.\d{{1,3}}){{3}}){END}", lambda ip: " dot ".join(map(numbers.digits, ip.split(".")))),
    Rule(r"(?<![\w)])(\+\d{1,15}(?:[-. ]?\(\d{1,4}\) ?\d{0,4})?(?:[-. ]\d{1,10}){0,6})\b", _international),
    Rule(rf"{START}((?:1[-. ])?(?:\(\d{{3}}\) ?|\d{{3}}[-. ])\d{{3}}[-. ]\d{{4}}){END}", _in_groups),
    Rule(rf"{START}(\(?0\d{{1,4}}\)?(?:[- ]\d{{2,8}}){{1,4}}){END}", _international),
    Rule(rf"{START}(1-8\d\d)-(?=[A-Z])", lambda start: f"{_in_groups(start)}, "),
    Rule(rf"({_CODE_LEAD})({_GROUPS}){_NO_AMOUNT}", _after_lead),
    Rule(rf"({_DISTANT_LEAD})(\d{{4,6}}(?:-\d{{4}})?){_NO_AMOUNT}", _after_lead),
    Rule(rf"({_CALL_LEAD})((?=\d{{3}}){_GROUPS}){_NO_AMOUNT}", _after_lead),
    Rule(rf"{START}(\d{{5}}-\d{{4}}|\d{{4}}(?: \d{{4}}){{3}}|\d+(?:-\d{{2,}}){{2,}}){END}(?! ?=)", _in_groups),
    Rule(rf"{START}(?<![-$€£])(\d{{3}})-(\d{{4}}){_NO_AMOUNT}", _local),
    Rule(rf"(\b{either(STATES)} )(\d{{5}}){_NO_AMOUNT}", _after_lead),  # a state and its ZIP code
    Rule(rf"{START}(0\d{{2,}}){END}", numbers.digits),
    Rule(rf"(?<![\d.])(\d+(?:\.\d+){{2,}}){END}", lambda version: version.replace(".", " point ")),
]
