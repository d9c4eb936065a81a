"""A coin, dice and random numbers."""

import random

from fastvoice.skills.effects import Access, Effect, State, Tool, say
from fastvoice.understanding.request import Decision, Request, call

MOST_DICE = 20


def flip_coin(state: State) -> Effect:
    """Flip a coin."""
    return Effect(say("chance.coin", heads=random.random() < 0.5))


def roll_dice(state: State, count: int = 1, sides: int = 6) -> Effect:
    """Roll dice."""
    if not (1 <= count <= MOST_DICE and sides >= 2):
        return Effect(say("chance.no_such_dice", most=MOST_DICE))
    return Effect(say("chance.dice", rolls=[random.randint(1, sides) for _ in range(count)]))


def pick_number(state: State, low: int = 0, high: int = 0) -> Effect:
    """Pick a number at random."""
    return Effect(say("chance.number", number=random.randint(*sorted((low, high)))))


def coin(request: Request, state: State) -> Decision | None:
    return call("flip_coin") if request.cue or request.repeats else None


def dice(request: Request, state: State) -> Decision | None:
    sides, count = request.take("chance_sides"), request.take("chance_count")
    if not request.cue or any(request.clause.words[index].text[0].isdigit() for index in request.left_over()):
        return None
    return call("roll_dice", count=count and count.get("whole_count"), sides=sides and sides.get("whole"))


def number(request: Request, state: State) -> Decision | None:
    limits = request.take("chance_range")
    if not request.cue or request.left_over():
        return None
    return call("pick_number", low=limits.get("low", 1) if limits else 1, high=limits.get("high") if limits else 100)


TOOLS = (Tool(flip_coin, Access.READS), Tool(roll_dice, Access.READS), Tool(pick_number, Access.READS))
INTENTS = {"chance.coin": coin, "chance.dice": dice, "chance.number": number}
