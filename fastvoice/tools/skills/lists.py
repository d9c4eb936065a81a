"""Named lists."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from fastvoice.storage.stored import Store
from fastvoice.tools.skills.common import Unclear, key_words, say

MOST_LISTS, MOST_ITEMS = 50, 200

Lists = dict[str, list[str]]


class _File(Struct):
    version: Literal[1] = 1
    lists: Lists = {}


_STORE = Store("lists.json", _File)


def stored() -> Lists:
    return _STORE.read().lists


def _named(lists: Lists, name: str, holding: Sequence[str] = ()) -> str:
    """With no name: the list that holds these items, or the only one, or the usual one."""
    if name:
        return next((known for known in lists if key_words(known) == key_words(name)), name)
    candidates = [known for known, items in lists.items() if _found(holding, items)] or list(lists)
    if len(candidates) == 1:
        return candidates[0]
    usual = _named(lists, say("list.usual"))
    if candidates and usual not in candidates:
        raise Unclear(say("list.which", names=candidates))
    return usual


def _found(sought: Sequence[str], items: list[str]) -> dict[str, str]:
    """For each that is there, the item: "milk" finds "milk" before "oat milk"."""
    closest_first = sorted(items, key=len)
    pairs = (
        (name, next((item for item in closest_first if key_words(name) <= key_words(item)), "")) for name in sought
    )
    return {name: item for name, item in pairs if item}


def add_to_list(items: Sequence[str] = (), name: str = "") -> str:
    with _STORE.editing() as file:
        name = _named(file.lists, name)
        held = file.lists.get(name, [])
        new = [item for item in dict.fromkeys(items) if key_words(item) not in map(key_words, held)]
        if len({*file.lists, name}) > MOST_LISTS or len(held) + len(new) > MOST_ITEMS:
            return say("list.full", lists=MOST_LISTS, items=MOST_ITEMS)
        file.lists[name] = held + new
    return say("list.added" if items else "list.started", items=items, name=name)


def remove_from_list(items: Sequence[str], name: str = "") -> str:
    with _STORE.editing() as file:
        name = _named(file.lists, name, holding=items)
        found = _found(items, file.lists.get(name, []))
        if found:
            file.lists[name] = [item for item in file.lists[name] if item not in found.values()]
    missing = [item for item in items if item not in found]
    return say("list.removed", found=list(found.values()), missing=missing, name=name)


def clear_list(name: str = "") -> str:
    with _STORE.editing() as file:
        name = _named(file.lists, name)
        existed = file.lists.pop(name, None) is not None
    return say("list.cleared" if existed else "list.no_such", name=name)


def read_list(name: str = "", items: Sequence[str] = ()) -> str:
    """With `items`, only whether they are on it."""
    lists = stored()
    name = _named(lists, name, holding=items)
    if not items:
        return say("list.items", name=name, items=lists.get(name, []))
    found = _found(items, lists.get(name, []))
    return say("list.holds" if found else "list.lacks", name=name, items=list(found.values()))


def show_lists() -> str:
    return say("list.all", names=list(stored()))


TOOLS = (add_to_list, remove_from_list, clear_list, read_list, show_lists)
