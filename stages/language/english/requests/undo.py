"""Taking a change back."""

import re

from stages.language.english.requests.common import call
from stages.language.meaning import Clause, Reading, Situation

_LAST = r"(?: (?:it|that|this|what (?:i|you) (?:did|said)|(?:the|my|that|your) (?:last |previous )?\w+))?(?: again)?"
_UNDOES = re.compile(rf"(?:undo|revert|reverse|roll back){_LAST}|(?:i )?take (?:it|that) back|change (?:it|that) back")
_RESTORES = re.compile(
    rf"(?:put|bring|get) (?:(?:it|that|them|those) back|back (?:that|those))|(?:restore|undelete){_LAST}"
)
_REDOES = re.compile(r"redo(?: it| that)?|undo (?:the|that) undo")


def read(clause: Clause, situation: Situation) -> Reading | None:
    if _REDOES.fullmatch(clause.text):
        return call("redo")
    restores = bool(_RESTORES.fullmatch(clause.text))
    if restores or _UNDOES.fullmatch(clause.text):
        return call("undo", restore=restores, ask=situation.last_change_was_outside)
    return None
