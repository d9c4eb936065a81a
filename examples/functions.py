"""A typed Python function as a tool: `tools.functions = ["examples/functions.py:roll_dice"]`."""

import random


def roll_dice(sides: int = 6) -> str:
    """Roll a die."""
    return f"You rolled {random.randint(1, sides)}."


roll_dice.read_only = True  # type: ignore[attr-defined]  # it changes nothing, so it need not wait
