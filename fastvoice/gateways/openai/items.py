"""The conversation as a Realtime client sees it: a list of items."""

import secrets
from typing import Any, Protocol

from fastvoice.gateways.openai.errors import ApiError

MOST_KEPT = 100

Json = dict[str, Any]


class Emit(Protocol):
    def __call__(self, kind: str, /, **fields: object) -> None: ...


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


def new_item(kind: str, item_id: str | None = None, **fields: object) -> Json:
    return {"id": item_id or new_id("item"), "object": "realtime.item", "type": kind, "status": "completed", **fields}


class Items:
    def __init__(self, emit: Emit) -> None:
        self.last_id: str | None = None
        self._emit = emit
        self._kept: dict[str, Json] = {}

    def begin(self, item: Json) -> None:
        self._emit("conversation.item.added", previous_item_id=self.last_id, item=item)
        self.last_id = item["id"]
        self._kept[item["id"]] = item
        if len(self._kept) > MOST_KEPT:
            del self._kept[next(iter(self._kept))]

    def end(self, item: Json) -> None:
        self._emit("conversation.item.done", item=item)

    def add(self, item: Json) -> None:
        self.begin(item)
        self.end(item)

    def get(self, item_id: str, error_code: str) -> Json:
        if item_id not in self._kept:
            raise ApiError(f"none of the last {MOST_KEPT} items has that id", error_code)
        return self._kept[item_id]
