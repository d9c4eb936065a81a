"""What routing needs of the built-in skills."""

from collections.abc import Sequence
from typing import Protocol

from fastvoice.announcements import Notice
from fastvoice.storage.formats import Keyed
from stages.language.meaning import Facts
from stages.messages.writing import ToolCall


class Foreseen(Protocol):
    @property
    def reply(self) -> str: ...

    @property
    def is_unclear(self) -> bool: ...

    @property
    def question(self) -> str: ...

    @property
    def edits(self) -> Sequence[Keyed]: ...


class Skills(Facts, Protocol):
    def foresee(self, call: ToolCall, conversation: int) -> Foreseen: ...

    def notices(self) -> list[Notice]: ...

    def notes_about(self, question: str) -> list[str]: ...
