"""Conversions between units, by pint. Cups, pints and gallons are American unless they are called imperial."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from fastvoice.skills.effects import Access, Effect, State, Tool, say
from fastvoice.skills.sums import is_rounded
from fastvoice.understanding.meaning import Topic
from fastvoice.understanding.request import Decision, Request, call
from fastvoice.understanding.values.amounts import amount_of
from stages.text.lexicon import Role

_FLUID = {"ounce": "fluid_ounce"}  # beside a volume

Quantity = tuple[float, str]


@functools.cache
def load_registry() -> Any:
    import pint  # a second's work, which a single command should not pay

    return pint.UnitRegistry()


def _matching(units: Sequence[str]) -> list[str] | None:
    """These units, if they all measure the same thing."""
    registry = load_registry()
    for reading in units, [_FLUID.get(unit, unit) for unit in units]:
        if all(registry.Unit(unit).is_compatible_with(reading[0]) for unit in reading):
            return list(reading)
    return None


def convert_units(
    state: State, source: str, target: str, amount: float = 0, plus: Sequence[Quantity] = (), and_rest_in: str = ""
) -> Effect:
    """Convert between units."""
    registry = load_registry()
    if not (units := _matching([target, and_rest_in or target, source, *(unit for _, unit in plus)])):
        return Effect(say("units.impossible"))
    target, smaller, *sources = units
    given = list(zip([amount, *(each for each, _ in plus)], sources, strict=True))
    value = round(sum(registry.Quantity(*quantity).to(target).magnitude for quantity in given), 9)
    result = [(value, target)]
    if and_rest_in:
        result = [
            (math.trunc(value), target),
            (round(registry.Quantity(value - math.trunc(value), target).to(smaller).magnitude, 9), smaller),
        ]
    return Effect(say("units.result", given=given, result=result, rounded=is_rounded(result[-1][0])))


def convert(request: Request, state: State) -> Decision | None:
    last = dict(request.topic.arguments) if request.topic and request.situation.fresh else {}
    asked = request.take("units_asked_for")
    given = _take_quantities(request) or _quantities_aside(request)
    bare = [found.get("unit") for found in request.take_all("unit")]
    targets = asked.all("unit") if asked else bare[-1:]
    if not asked and len(bare) == 2 and given:  # "in feet and inches"
        targets = bare
    elif not given and (sources := bare if asked else bare[:-1]):
        given = [(1, unit) for unit in sources]
    if last and not given and (number := request.take("units_bare_amount")):
        given = [(amount_of(number), last["source"])]
    request.take_all("units_of_what")
    arguments: dict[str, Any] = last | (
        {"amount": given[0][0], "source": given[0][1], "plus": list(map(list, given[1:]))} if given else {}
    )
    arguments |= dict(zip(("target", "and_rest_in"), [*targets, ""], strict=False)) if targets else {}
    if request.left_over() or not (given or targets) or not arguments.keys() >= {"source", "target"}:
        return None
    if not request.is_likely and not _matching([arguments["source"], arguments["target"]]):
        return None
    return call("convert_units", Topic("units", arguments=arguments), **arguments)


def _quantities_aside(request: Request) -> list[Quantity]:
    """In "it says 200 grams, what is that in ounces?", "that" is the 200 grams."""
    aside = request.situation.aside
    if not (aside and request.clause.has(Role.PRONOUN)):
        return []
    return _take_quantities(Request(request.intent, aside, request.situation, request.language))


def _take_quantities(request: Request) -> list[Quantity]:
    """In "5 foot 10", the 10 is of the next smaller unit."""
    quantities = []
    for found in request.take_all("units_quantity"):
        sign = -1 if found.has("units_minus") else 1
        quantities.append((sign * amount_of(found) + found.get("negative", 0), found.get("unit")))
        if found.has("units_rest"):
            quantities.append(
                (found.get("units_rest"), request.grammar.data["units"]["smaller"].get(found.get("unit"), "count"))
            )
    return quantities


TOOLS = (Tool(convert_units, Access.READS),)
INTENTS = {"units.convert": convert}
WARM_UP = load_registry
