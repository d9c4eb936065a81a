"""English. Larger parts are imported at first use, since each stage needs only some of them."""

import re
from collections.abc import Callable

from stages.language.english import claims, phrases, spoken
from stages.messages.writing import ToolCall, ToolSpec

_OTHER_LANGUAGES_VOICE = re.compile(r"(?!en_)[a-z]{2}_[A-Z]{2}-")


class English:
    is_never_meant = staticmethod(phrases.is_never_meant)
    is_often_invented = staticmethod(phrases.is_often_invented)
    remark = staticmethod(phrases.remark)
    goes_on = staticmethod(phrases.goes_on)
    joined = staticmethod(phrases.joined)
    asks_to_act = staticmethod(claims.asks_to_act)
    falsely_claims = staticmethod(claims.falsely_claims)
    reading_needs_next_word = staticmethod(spoken.needs_next_word)
    spoken = staticmethod(spoken.spoken)

    def templates(self, tools: list[ToolSpec]) -> Callable[[str], ToolCall | None]:
        from stages.language.english.templates import DirectRoutes

        return DirectRoutes(tools).match

    def say(self, reply: str, /, **values: object) -> str:
        from stages.language.english.replies import say

        return say(reply, values)

    def is_spoken_by(self, voice: str) -> bool:
        return not _OTHER_LANGUAGES_VOICE.match(voice)
