"""A typed Python function as a tool: `tools.functions = ["examples/functions.py:roll_dice"]`."""

import random


def roll_dice(sides: int = 6, count: int = 1) -> str:
    """Roll a die, or several."""
    return f"You rolled {sum(random.randint(1, sides) for _ in range(count))}."


roll_dice.read_only = True  # type: ignore[attr-defined]  # it changes nothing, so it need not wait
