"""Sums. The language's data rewrites the words as an expression, which is parsed and walked, never run."""

import ast
import math
import operator
import re
from collections.abc import Callable

from fastvoice.skills.effects import Access, Effect, State, Tool, say
from fastvoice.understanding.meaning import Topic
from fastvoice.understanding.request import TAKEN, Decision, Request, call
from stages.text.tokens import Token, Tokens

LONGEST_EXPRESSION = 1000
LARGEST_FACTORIAL = 170  # that a float holds
_EXPRESSION = re.compile(r"(?=.*[\d)] ?(?:[-+*/]+ ?[-\d(f]|$(?<=\))))(?:[-+*/(). \d]|factorial)+")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,  # on floats, so that a huge power overflows at once
}


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.UnaryOp(op=ast.USub()):
            return -_value(node.operand)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](_value(node.left), _value(node.right))
        case ast.Call(func=ast.Name(id="factorial"), args=[argument]) if _value(argument) in range(
            LARGEST_FACTORIAL + 1
        ):
            return float(math.factorial(int(_value(argument))))
    raise ValueError("not arithmetic")


def is_rounded(value: float) -> bool:
    return not math.isclose(value, round(value, 2 if abs(value) >= 1 else 3), rel_tol=1e-12, abs_tol=1e-9)


def calculate(state: State, expression: str, unit: str = "") -> Effect:
    """Arithmetic and percentages."""
    without_leading_zeros = re.sub(r"(?<![\d.])0+(?=\d)", "", expression.strip())
    try:
        value = _value(ast.parse(without_leading_zeros, mode="eval").body)
    except (ArithmeticError, SyntaxError, ValueError, RecursionError, MemoryError):
        value = math.nan
    if not math.isfinite(value):
        return Effect(say("sum.impossible"))
    return Effect(say("sum.result", value=value, unit=unit, rounded=is_rounded(value)))


def work_out(request: Request, state: State) -> Decision | None:
    if request.is_sure and request.clause.orders and not (request.cue or request.topic or request.wanted):
        request.cover(range(len(request.clause.tokens)))
        return request.ask("sum.which", "sum")
    units = {found.get("unit") for found in request.take_all("sum_unit")}
    request.take_all("sum_noise")
    tokens = Tokens(token for token in request.free if token.text != TAKEN)
    if last := request.topic and request.topic.arguments.get("expression"):
        tokens = _continued(tokens, f"({last.replace(' ', '')})", request)
    expression = request.grammar.rewrite("sums", tokens).line.strip()
    if len(expression) > LONGEST_EXPRESSION or not _EXPRESSION.fullmatch(expression) or len(units) > 1:
        return None
    request.cover(range(len(request.clause.tokens)))
    unit = units.pop() if units and "**" not in expression else ""
    return call("calculate", Topic("sum", arguments={"expression": expression}), expression=expression, unit=unit)


def _continued(tokens: Tokens, last: str, request: Request) -> Tokens:
    """The sum may build on the last one, as "double that" and "times 3" do."""
    stand_ins = request.grammar.words("sum_last_result")
    if stand_ins.isdisjoint(tokens.texts) and request.grammar["sum_operator"].at(tokens):
        return Tokens([Token(last, 0, 0), *tokens])
    return Tokens(token._replace(text=last) if token.text in stand_ins else token for token in tokens)


TOOLS = (Tool(calculate, Access.READS),)
INTENTS = {"sum.work_out": work_out}
