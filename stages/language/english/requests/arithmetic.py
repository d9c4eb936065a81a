"""Sums in words, rewritten as expressions."""

import re

from stages.language.english.requests.common import call
from stages.language.meaning import Clause, Reading, Situation, Topic

_N = r"(-?[\d.]+(?:/\d+)?|\([^a-z]*\))"  # a number, or an expression in brackets
_OPENING = (
    r"(?:what|how much|how many)"
    r"(?: is| are| was| does| do (?:i|you|we) get(?: if (?:i|you))?| would| will)?"
    r"|calculate|compute|evaluate|work out|figure out"
    r"|tell me|give(?: me)?|know|get|solve|find|do|the answer to|if (?:i|you|we)"
)
_CLOSING = (
    r"equals?|is|makes?|comes? to|be|is what|equals what"
    r"|each|altogether|in total|together|exactly|roughly|again"
)
_FRAME = re.compile(rf"^(?:{_OPENING})\b ?| ?\b(?:{_CLOSING})$")
_NOISE = re.compile(r"\b(?:the|an?|dollars?|bucks|pounds?|quid|euros?|sales|bill|check|meal|price|evenly|equally)\b")
_FRACTIONS = {"half": 2, "3rd": 3, "third": 3, "quarter": 4, "4th": 4, "5th": 5, "fifth": 5, "8th": 8, "10th": 10}
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # Numbers
        (r"\bone\b", "1"),
        (r"\bzero\b", "0"),
        (r"\b(\d+) and half\b", r"\1.5"),
        (r"\bnegative |^minus ", "-"),
        (r"([\d.]+) million\b", r"(\1 * 1000000)"),
        # Roots and powers
        (rf"\bsquare root (?:of )?{_N}", r"(\1 ** 0.5)"),
        (rf"\bcube root (?:of )?{_N}", r"(\1 ** (1 / 3))"),
        (rf"{_N} squared|^square (?:of )?{_N}", r"(\1\2 ** 2)"),
        (rf"{_N} cubed|^cube (?:of )?{_N}", r"(\1\2 ** 3)"),
        (r"\b(?:raised )?to power(?: of)?\b|\^", "**"),
        (r"\b(?:raised )?to (\d+)(?:st|nd|rd|th)(?: power)?", r"** \1"),
        # Percentages
        (rf"^(?:what )?percent(?:age)? of {_N} is {_N}", r"100 * \2 / \1"),
        (
            rf"^(?:(?:what )?percent(?:age)? is )?{_N} (?:is what percent(?:age)? of|as percent(?:age)? of) {_N}",
            r"100 * \1 / \2",
        ),
        (rf"^(?:what )?percent(?:age)? is {_N} (?:out )?of {_N}|^{_N} out of {_N} as percent\w*", r"100 * \1\3 / \2\4"),
        (rf"^(?:take |knock )?{_N} percent (?:off|discount on|less than)(?: of)? {_N}", r"\2 * (1 - \1 / 100)"),
        (
            rf"^(?:decrease |reduce )?{_N} (?:by|minus|less|with) {_N} percent(?: off| discount)$",
            r"\1 * (1 - \2 / 100)",
        ),
        (rf"^(?:(?:decrease|reduce) {_N} by|{_N} (?:minus|less)) {_N} percent$", r"\1\2 * (1 - \3 / 100)"),
        (
            rf"^(?:increase {_N} by|{_N} (?:plus|increased by|with)) {_N} percent(?: tip| tax| vat)?$",
            r"\1\2 * (1 + \3 / 100)",
        ),
        (rf"^add {_N} percent(?: tip| tax| vat)? (?:to|onto|on) {_N}", r"\2 * (1 + \1 / 100)"),
        (rf"{_N} percent (?:\w+ )?(?:of|on|for) {_N}", r"(\1 / 100 * \2)"),
        # Operations that are said as a phrase
        (
            rf"^(?:split|share|divide) {_N} (?:(?:between|among|into|by|in) )?{_N}(?: ways| people| of us| friends)?$",
            r"\1 / \2",
        ),
        (rf"^{_N} (?:split|shared|divided) (?:(?:between|among) )?{_N}(?: ways| people| of us| friends)?$", r"\1 / \2"),
        (rf"^(?:subtract|take(?: away)?) {_N} (?:away )?(?:from|off) {_N}", r"\2 - \1"),
        (rf"^difference between {_N} and {_N}", r"\1 - \2"),
        (rf"^(?:multiply|product of|times) {_N} (?:by|and|with|times) ", r"\1 * "),
        (rf"^divide {_N} by ", r"\1 / "),
        (rf"^(?:average|mean) of {_N} and {_N}$", r"(\1 + \2) / 2"),
        (rf"\b(?:double|twice) {_N}", r"(2 * \1)"),
        (rf"\btriple {_N}", r"(3 * \1)"),
        (rf"\bhalve {_N}", r"(\1 / 2)"),
        # Operators
        (r"\b(?:plus|add(?: on)?)\b(?= -?[\d(])(?!.* (?:and|to) )", "+"),
        (r"\b(?:minus|less|subtract|take away|take off|take)\b", "-"),
        (r"\b(?:times(?: by)?|multiplied by|multiply by|lots of|x)\b|×", "*"),
        (r"\b(?:divided by|divide by|over)\b|÷", "/"),
    ]
]
_SUM = re.compile(rf"(?:add(?: up)?|sum of|total of|sum|total) ((?:{_N} (?:and |to |plus )?)+{_N})")
_EXPRESSION = re.compile(r"(?=.*[\d)] ?[-+*/]+ ?[-\d(])[-+*/(). \d]+")
_FRACTION_OF = re.compile(rf"\b(?:(\d) |one )?({'|'.join(_FRACTIONS)})s? (?:of )?(?=[\d(])")  # "2 thirds of 9"
_WRITTEN_FRACTION_OF = re.compile(r"\b(\d+/\d+) of\b")
_HAS_AN_OPERAND = re.compile(r"\d|\b(?:that|it)\b")
_LAST_RESULT = re.compile(r"\b(?:that|it|this|result|answer)\b")
_OPENS_WITH_AN_OPERATOR = re.compile(r"[+*/]|- |-(?=[\d.]+$)")
_STAND_IN = "000.000"  # for the last result, while the words are rewritten; nobody says it
_WHOLE_STAND_IN = re.compile(rf"(?<![\d.]){re.escape(_STAND_IN)}(?![\d.])")


def read(clause: Clause, situation: Situation) -> Reading | None:
    if clause.general or not _HAS_AN_OPERAND.search(clause.text):
        return None
    text = " ".join(_NOISE.sub("", clause.text).split())
    while (shorter := _FRAME.sub("", text)) != text:
        text = shorter
    last = situation.about("sum")
    expression = _continued(text, last.arguments["expression"]) if last else _rewritten(text)
    if not _EXPRESSION.fullmatch(expression):
        return None
    return call("calculate", Topic("sum", arguments={"expression": expression}), expression=expression)


def _continued(text: str, last_expression: str) -> str:
    """The sum may build on the last one, as "double that" and "times 3" do."""
    expression = _rewritten(_LAST_RESULT.sub(_STAND_IN, text))
    if _OPENS_WITH_AN_OPERATOR.match(expression):
        expression = f"{_STAND_IN} {expression}"
    return _WHOLE_STAND_IN.sub(f"({last_expression})", expression)


def _rewritten(text: str) -> str:
    text = _FRACTION_OF.sub(lambda found: f"{found[1] or 1} / {_FRACTIONS[found[2]]} * ", text)
    text = _WRITTEN_FRACTION_OF.sub(r"\1 *", text)
    if added := _SUM.fullmatch(text):
        return " + ".join(re.findall(_N, added[1]))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text
