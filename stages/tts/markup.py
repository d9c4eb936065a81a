"""Remove from a model's text whatever is meant for the eye, or for nobody."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

# Everything from the opening to the closing is skipped, even if the closing never comes.
_HIDDEN = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<reasoning>": "</reasoning>",
    "<tool_call>": "</tool_call>",
    "```": "```",
    "[[": "]]",
    '{"': "\n",
}
_LINE_START = re.compile(r"^\s*(?:(?:#{1,6}|[-*+•>]|\d{1,2}[.)])(?:\s+|$))+")
_INLINE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*", ""),
        (r"!?\[([^\]]*)\]\([^)]*\)?", r"\1"),
        (r"</?[A-Za-z][^<>]*>|<\|[^<>]*\|>", " "),
        (r"https?://(?:www\.)?([\w.-]*\w)\S*?(?=[.,;:!?)]*(?:\s|$))", r"\1"),
        (r"(?<=\d)\*(?=\d)", " × "),
        (r"(?<=[\w)] )\*(?= [\w(])", "×"),
        (r"[*`~\[\]{}\\]|#(?!\d)(?<![CF]#)|[-=]{3,}", ""),
        (r"[_|]+", " "),
    ]
]
_NOT_SPOKEN = {"So", "Sk", "Cf", "Cc", "Cs", "Co", "Cn", "Me"}
_UNFINISHED = re.compile(r"\[[^\]]*$|\]\([^)]*$|<[A-Za-z/][^>]*$")


class Visible:
    """Streaming text, less its hidden blocks. It holds back only what may be the start of one."""

    def __init__(self) -> None:
        self._held = self._closing = ""

    def feed(self, text: str) -> str:
        return "".join(map(self._take, text))

    def flush(self) -> str:
        held, self._held = self._held, ""
        return "" if self._closing else held

    def filter(self, pieces: Iterable[str]) -> Iterator[str]:
        yield from map(self.feed, pieces)
        yield self.flush()

    def _take(self, character: str) -> str:
        self._held += character
        if self._closing:
            self._held = self._held[-len(self._closing) :]
            if self._held == self._closing:
                self._held = self._closing = ""
            return ""
        shown = ""
        while not any(opening.startswith(self._held) for opening in _HIDDEN):
            shown, self._held = shown + self._held[0], self._held[1:]
        if self._held in _HIDDEN:
            self._held, self._closing = "", _HIDDEN[self._held]
        return shown


def _is_spoken(character: str) -> bool:
    if character.isspace() or character in "°^":
        return True
    return unicodedata.category(character) not in _NOT_SPOKEN and not "\ufe00" <= character <= "\ufe0f"


def plain(text: str, at_line_start: bool) -> str:
    if at_line_start:
        text = _LINE_START.sub("", text)
    for pattern, replacement in _INLINE:
        text = pattern.sub(replacement, text)
    return re.sub(r" (?=[.,;:!?](?: |$))", "", " ".join("".join(filter(_is_spoken, text)).split()))


def is_unfinished(text: str) -> bool:
    """Inside a link or a tag."""
    return bool(_UNFINISHED.search(text))
