"""What routing decides for a question."""

from dataclasses import dataclass

from stages.messages.writing import ToolCall


@dataclass(frozen=True)
class Plan:
    """The calls run in order. Their results are then said, followed by `words`; or else the model replies."""

    calls: tuple[ToolCall, ...] = ()
    words: str = ""
    by_model: bool = False
    proposed: ToolCall | None = None  # `words` ask whether to make this call


@dataclass(frozen=True)
class Asked:
    """The assistant's last words were a question."""

    plan: Plan
    at: float
    heard: bool  # it was played to its end, or nearly
