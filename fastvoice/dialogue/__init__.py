"""The one owner of every turn: a state machine that takes events and returns actions.

Start at `turn.py` for the states, then `machine.py`. Nothing here reads a clock, a file or a ring.
"""
