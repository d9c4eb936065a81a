"""Conversions between units, by pint. Cups, pints and gallons are American unless they are called imperial."""

import functools
from typing import Any

from fastvoice.tools.skills.arithmetic import is_rounded
from fastvoice.tools.skills.common import Access, Effect, State, Tool, say

_FLUID = {"ounce": "fluid_ounce"}  # beside a volume


@functools.cache
def load_registry() -> Any:
    import pint  # a second's work, which a single command should not pay

    return pint.UnitRegistry()


def convert_units(state: State, source: str, target: str, amount: float = 0) -> Effect:
    """Convert between units."""
    registry = load_registry()
    for given, wanted in (source, target), (_FLUID.get(source, source), _FLUID.get(target, target)):
        quantity = registry.Quantity(amount, given)
        if quantity.is_compatible_with(wanted):
            value = round(quantity.to(wanted).magnitude, 9)
            values = {"amount": amount, "source": given, "value": value, "target": wanted}
            return Effect(say("units.result", rounded=is_rounded(value), **values))
    return Effect(say("units.impossible"))


TOOLS = (Tool(convert_units, Access.READS),)
