"""Keep a server's reasoning out of its replies, when only the end of that is marked."""

from dataclasses import dataclass

from stages.llm.chat_api import Delta
from stages.llm.reasoning import CLOSING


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
        self._deltas: list[Delta] = []

    def feed(self, delta: Delta) -> list[Delta]:
        said = Delta(delta.content, probability=delta.probability)
        if self._has_closed:
            return [said]
        self._deltas.append(said)
        text = "".join(each.content or "" for each in self._deltas)
        if closing := CLOSING.search(text):
            self._has_closed = True
            self._learn(f"<{closing[1]}>" not in text[: closing.start()])
        if not self._is_holding:
            return [said]
        return [Delta(text[closing.end() :])] if closing else []

    def finish(self) -> list[Delta]:
        """For a reply that ended by itself. If it closed no block, all of it was the answer."""
        if self._has_closed or not self._deltas:
            return []
        self._learn(False)
        return self._deltas if self._is_holding else []

    def _learn(self, started_reasoning: bool) -> None:
        """A model that has done it once may do it again."""
        self._habit.starts_reasoning = self._habit.starts_reasoning or started_reasoning
