"""Conversions between units, by pint. Cups, pints and gallons are American unless they are called imperial."""

import functools
from typing import Any

from fastvoice.tools.skills.arithmetic import is_rounded
from fastvoice.tools.skills.common import say

_FLUID = {"ounce": "fluid_ounce"}  # beside a volume


@functools.cache
def load_registry() -> Any:
    import pint  # a second's work, which a single command should not pay

    return pint.UnitRegistry()


def convert_units(source: str, target: str, amount: float = 0) -> str:
    registry = load_registry()
    for given, wanted in (source, target), (_FLUID.get(source, source), _FLUID.get(target, target)):
        quantity = registry.Quantity(amount, given)
        if quantity.is_compatible_with(wanted):
            value = round(quantity.to(wanted).magnitude, 9)
            return say(
                "units.result", amount=amount, source=given, value=value, target=wanted, rounded=is_rounded(value)
            )
    return say("units.impossible")


TOOLS = (convert_units,)
