"""Some chat templates open a reasoning block themselves, so the model's text has only its closing tag."""

import re
from dataclasses import dataclass

_TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_LEFT_OPEN = re.compile(rf"<({_TAG})>\s*\Z")
_CLOSING = re.compile(rf"</({_TAG})>")


def without_reasoning(prompt: str) -> str:
    """Close a block that the prompt ends in, as Qwen3's template does when thinking is off."""
    opening = _LEFT_OPEN.search(prompt)
    return f"{prompt[: opening.start()]}<{opening[1]}>\n\n</{opening[1]}>\n\n" if opening else prompt


@dataclass
class Habit:
    """A server does not show its template, so this is learnt from its replies."""

    starts_reasoning: bool | None = None


class Answer:
    """One reply of a server, held back for as long as it may be reasoning."""

    def __init__(self, habit: Habit) -> None:
        self._habit = habit
        self._is_holding = habit.starts_reasoning is not False
        self._has_closed = False
        self._pieces: list[str] = []

    def feed(self, piece: str) -> list[str]:
        if self._has_closed:
            return [piece]
        self._pieces.append(piece)
        text = "".join(self._pieces)
        if closing := _CLOSING.search(text):
            self._has_closed = True
            self._learn(f"<{closing[1]}>" not in text[: closing.start()])
        if not self._is_holding:
            return [piece]
        return [text[closing.end() :]] if closing else []

    def finish(self) -> list[str]:
        """For a reply that ended by itself. If it closed no block, all of it was the answer."""
        if self._has_closed or not self._pieces:
            return []
        self._learn(False)
        return self._pieces if self._is_holding else []

    def _learn(self, started_reasoning: bool) -> None:
        """A model that has done it once may do it again."""
        self._habit.starts_reasoning = self._habit.starts_reasoning or started_reasoning
