"""Sums. An expression is parsed and walked, never run."""

import ast
import math
import operator
import re
from collections.abc import Callable

from fastvoice.tools.skills.common import Access, Effect, State, Tool, say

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
    raise ValueError("not arithmetic")


def is_rounded(value: float) -> bool:
    return not math.isclose(value, round(value, 2 if abs(value) >= 1 else 3), rel_tol=1e-12, abs_tol=1e-9)


def calculate(state: State, expression: str) -> Effect:
    """Arithmetic and percentages."""
    without_leading_zeros = re.sub(r"(?<![\d.])0+(?=\d)", "", expression.strip())
    try:
        value = _value(ast.parse(without_leading_zeros, mode="eval").body)
    except (ArithmeticError, SyntaxError, ValueError, RecursionError, MemoryError):
        value = math.nan
    if not math.isfinite(value):
        return Effect(say("sum.impossible"))
    return Effect(say("sum.result", value=value, rounded=is_rounded(value)))


TOOLS = (Tool(calculate, Access.READS),)
