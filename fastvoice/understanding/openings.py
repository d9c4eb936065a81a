"""Whether a call to one of the user's tools may unlock, open or disarm something. In doubt, it may."""

import re

from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import Thing
from fastvoice.understanding.tools.catalogue import spaced, unprefixed
from stages.messages.writing import ToolCall, ToolSpec
from stages.text.lexicon import Sense, Word

PLACE_PARAMETERS = ("area", "room", "floor", "zone", "location", "place")  # "the garage" is no door there
_SHUTTING = {Sense.LOCK, Sense.CLOSE}


def may_open(spec: ToolSpec, call: ToolCall, language: RequestLanguage) -> bool:
    name = spaced(unprefixed(spec.name))
    given = {key: spaced(str(value)) for key, value in call.arguments.items() if key not in PLACE_PARAMETERS}
    values = list(given.values())
    specific, general = _sentences(spec, values)
    things = Thing.NONE
    for text in name, *given, *values, *general:
        things |= language.things_named(spaced(text))

    # What is done is said by a value such as "unlock"; or else by a sentence about this value; or else by the name.
    actions = [value for value in values if _opening_senses(language.analyse(value))] or specific or [name]
    senses = {sense for action in actions for sense in _opening_senses(language.analyse(action))}
    is_reversed = any(value is False for value in call.arguments.values())
    only_shuts = bool(senses & _SHUTTING) and not (is_reversed or senses & {Sense.OPEN, Sense.UNLOCK})
    if only_shuts:
        return False
    described = {sense for text in (name, *general) for word in language.analyse(text) for sense in word.senses}
    if Sense.UNLOCK in senses | described or things & (Thing.ENTRANCE | Thing.ROUTINE):
        return True
    raises_a_level = Sense.MORE in senses
    return (Sense.OPEN in senses or (is_reversed and Sense.LOCK in senses)) and not (raises_a_level or things)


def _opening_senses(words: tuple[Word, ...]) -> frozenset[Sense]:
    """Those of the first word, since a later "lock" may be the thing and not the act."""
    return words[0].senses if words else frozenset()


def _sentences(spec: ToolSpec, values: list[str]) -> tuple[list[str], list[str]]:
    """Of the description: those that name one of these values, and those that name no value at all."""
    properties = spec.schema.get("properties", {}).values()
    options = [
        spaced(str(option)) for schema in properties if isinstance(schema, dict) for option in schema.get("enum", [])
    ]
    sentences = re.split(r"[.;]\s", spec.description)
    specific = [text for text in sentences if any(_names(text, value) for value in values if value in options)]
    return specific, [text for text in sentences if not any(_names(text, option) for option in options)]


def _names(sentence: str, value: str) -> bool:
    return f" {value.lower()} " in f" {spaced(sentence).lower()} "
