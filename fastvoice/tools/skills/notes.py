"""What the user has asked to have remembered, oldest first."""

from typing import Any, Literal

from msgspec import Struct

from fastvoice.storage.stored import Store
from fastvoice.tools.skills.common import Unclear, key_words, say

MOST_NOTES, LONGEST_NOTE = 500, 300
MOST_RECITED = 5


class _File(Struct):
    version: Literal[1] = 1
    notes: list[str] = []


_STORE = Store("notes.json", _File)


def stored() -> list[str]:
    return _STORE.read().notes


def sharing_most(about: str, notes: list[str]) -> list[str]:
    """The notes that have most of these words, if that is at least half of them."""
    wanted = key_words(about)
    shared = [len(wanted & key_words(note)) for note in notes]
    return [note for note, count in zip(notes, shared, strict=True) if count == max(shared) >= len(wanted) / 2]


def remember(text: str) -> str:
    with _STORE.editing() as file:
        if len(file.notes) >= MOST_NOTES or len(text) > LONGEST_NOTE:
            return say("note.full", count=MOST_NOTES, length=LONGEST_NOTE)
        file.notes = [*(note for note in file.notes if note != text), text]
    return say("note.kept", text=text)


def recall(about: str = "") -> str:
    """Of several notes about one thing, the newest."""
    texts = sharing_most(about, stored())[-1:] if about else stored()[-MOST_RECITED:]
    return say("note.recalled", texts=texts) if texts else say("note.none")


def forget(about: str = "", all: bool = False) -> str:
    with _STORE.editing() as file:
        meant = file.notes if all else sharing_most(about, file.notes)
        partly = [note for note in meant if not key_words(about) <= key_words(note)]
        if not all and len(partly) > 1:
            raise Unclear(say("note.which", texts=meant))
        file.notes = [note for note in file.notes if note not in meant]
    return say("note.forgotten", count=len(meant)) if meant else say("note.none")


def undo_remember(arguments: dict[str, Any]) -> None:
    with _STORE.editing() as file:
        file.notes = [note for note in file.notes if note != arguments["text"]]


TOOLS = (remember, recall, forget)
