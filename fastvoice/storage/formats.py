"""How a list of entries is written as a versioned JSON file, and what can be saved of a damaged one."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypeVar

import msgspec

Row = Any
Content = dict[str, Any]


class Keyed(Protocol):
    @property
    def key(self) -> str: ...


E = TypeVar("E", bound=Keyed)


class Format(Generic[E]):
    def __init__(self, name: str, kind: type[E], version: int = 1, field: str = "", saved: bool = True) -> None:
        """What is not `saved` lasts until the process ends."""
        self.name = name
        self.kind = kind
        self.version = version
        self.field = field or name
        self.saved = saved

    @property
    def file(self) -> str:
        return f"{self.name}.json"

    def rows(self, content: Content) -> list[Row]:
        """Each entry as the present version writes it. Older versions are migrated here."""
        return msgspec.convert(content.get(self.field), list)

    def content(self, entries: Sequence[E]) -> Content:
        return {self.field: entries}

    def encode(self, entries: Sequence[E]) -> bytes:
        return msgspec.json.encode({"version": self.version, **self.content(entries)}) + b"\n"

    def decode(self, raw: bytes) -> list[E]:
        """Raises `ValueError` unless the whole file is sound."""
        content = msgspec.json.decode(raw.decode(json.detect_encoding(raw)), type=Content)
        if content.get("version", 1) not in range(1, self.version + 1):
            raise ValueError("it is from a newer release")
        return [msgspec.convert(row, self.kind) for row in self.rows(content)]

    def is_outdated(self, raw: bytes) -> bool:
        """The file is sound, but should be written again."""
        return False

    def salvage(self, raw: bytes) -> list[E]:
        import json_repair

        text = raw.decode(json.detect_encoding(raw), errors="replace")
        rows = []
        with contextlib.suppress(ValueError, RecursionError):
            rows = self.rows(msgspec.convert(json_repair.loads(text), Content))
        is_cut_short = not text.rstrip().rstrip(",").endswith(("}", "]", '"'))
        entries = []
        for row in rows[:-1] if is_cut_short else rows:  # half a note can be worse than none
            with contextlib.suppress(ValueError):
                entries.append(msgspec.json.decode(msgspec.json.encode(row), type=self.kind))
        return entries
