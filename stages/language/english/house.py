"""The things of a house, as far as it matters who may get in."""

from itertools import groupby

from stages.language.meaning import Thing
from stages.language.words import words

_THINGS = {
    Thing.ENTRANCE: (
        "door doorway gate garage entrance entry barrier hatch lock deadbolt padlock latch buzzer intercom opener "
        "safe vault alarm security"
    ),
    Thing.SHADE: "window skylight curtain drape blind shade shutter awning damper",
    Thing.ROUTINE: "script automation scene routine macro service shell command",
}
_BY_WORD = {word: thing for thing, names in _THINGS.items() for word in names.split()}
_FITTINGS = "light lamp fan heater bell chime camera sensor speaker clock".split()


def things_named(text: str) -> Thing:
    """A word that only says where a fitting is, as in "garage door light", names no such thing."""
    singulars = (word.removesuffix("s") for word in words(text))
    runs = [(thing, list(run)) for thing, run in groupby(singulars, _BY_WORD.get)]
    next_words = [run[0] for _, run in runs[1:]]
    found = Thing.NONE
    for (thing, _), next_word in zip(runs, [*next_words, ""], strict=False):
        if thing and next_word not in _FITTINGS:
            found |= thing
    return found
