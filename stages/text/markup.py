"""Remove from a model's text whatever is meant for the eye, or for nobody."""

import re
import unicodedata
from collections.abc import Callable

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
_LATEX_SIGNS = {
    "times": "×", "cdot": "×", "div": "÷", "pm": "±", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "lt": "<",
    "gt": ">", "ne": "≠", "neq": "≠", "approx": "≈", "sim": "≈", "pi": "π", "sqrt": "√", "circ": "°", "to": "→",
    "rightarrow": "→", "left": "", "right": "", "quad": " ", "text": "", "textbf": "", "mathrm": "", "mathbf": "",
    "boxed": "",
}  # fmt: skip
_LATEX_ARGUMENT = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_TAG_NAME = r"[A-Za-z][\w:-]*"
_TAG = rf"</?{_TAG_NAME}(?:\s[^<>=]*=[^<>]*)?\s*/?>"  # not "<help@example.net>", nor "a<b and c>d"


def _grouped(term: str) -> str:
    return term if re.fullmatch(r"[\w.\\]+", term) else f"({term})"


def _latex_fraction(match: re.Match[str]) -> str:
    """The space keeps a whole number before it apart from its top."""
    return f" {_grouped(match[1])}/{_grouped(match[2])}"


def _latex_sign(match: re.Match[str]) -> str:
    return _LATEX_SIGNS.get(match[1], match[0])


# Signs that carry meaning become their plain form, which the language then reads. The rest are dropped.
_REPLACEMENTS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*", ""),  # terminal codes
    (r"!?\[([^\]]*)\]\([^)]*\)?", r"\1"),  # links
    (r"<(https?://[^<>\s]*|[^<>\s@]+@[^<>\s]+)>", r"\1"),  # addresses in angle brackets
    (rf"{_TAG}|<\|[^<>]*\|>", " "),
    (r"https?://(?:www\.)?([\w.-]*\w)\S*?(?=[.,;:!?)]*(?:\s|$))", r"\1"),
    (r"(?<![\w\\])\$(?![\s$])([^$]*[^\s$\\(-])\$(?!\w)", r"\1"),  # a formula, unlike "$5 or $6"
    (r"\$\$+|\$(?=\\)|\\[()]", ""),  # other marks around a formula
    (r"\\[,;: ]", " "),
    (rf"\\[dt]?frac{_LATEX_ARGUMENT}{_LATEX_ARGUMENT}", _latex_fraction),
    (r"\^(?=\{?\\circ)", ""),
    (r"\\([a-z]+)", _latex_sign),
    (r"(?<=\d)\*\*(?=\d)", "^"),
    (r"(?<=\d)\*(?=\d)", " × "),
    (r"(?<=[\w)] )\*(?= [\w(])", "×"),
    (r"(\d[^\s~,;:]{0,3}) ?[~～〜] ?(?=[-$€£¥]?\d)", r"\1–"),  # a range
    (r"(?<!~)~ ?(?=[-$€£¥]?\d)", "≈"),
    (r"[*`~\[\]{}\\]|#(?!\d)(?<![CF]#)|[-=]{3,}", ""),
    (r"\|+|_+(?![\w.+-]*@)", " "),  # an email address keeps its underscores
]
_INLINE = [(re.compile(pattern), replacement) for pattern, replacement in _REPLACEMENTS]
_NOT_SPOKEN = {"So", "Sk", "Cf", "Cc", "Cs", "Co", "Cn", "Me"}
_SPOKEN_SYMBOLS = "°^℃℉№"
_OPEN_LINK_OR_TAG = r"\[[^\]]*$|\]\([^)]*$|<[A-Za-z/][^>]*$"
_OPEN_FORMULA = r"(?<!\S)\$[A-Za-z\\][^$]*$|\{[^}]*$"
_OPEN_SIGN = r" [*~]$"
_UNFINISHED = re.compile(f"{_OPEN_LINK_OR_TAG}|{_OPEN_FORMULA}|{_OPEN_SIGN}")


class Visible:
    """Streaming text, less its hidden blocks. It holds back only what may be the start of one."""

    def __init__(self) -> None:
        self._held = self._closing = ""

    def feed(self, text: str) -> str:
        return "".join(map(self._take, text))

    def flush(self) -> str:
        held, self._held = self._held, ""
        return "" if self._closing else held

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
    if character.isspace() or character in _SPOKEN_SYMBOLS:
        return True
    return unicodedata.category(character) not in _NOT_SPOKEN and not "\ufe00" <= character <= "\ufe0f"


def plain(text: str, at_line_start: bool) -> str:
    if at_line_start:
        text = _LINE_START.sub("", text)
    for pattern, replacement in _INLINE:
        text = pattern.sub(replacement, text)
    return re.sub(r" (?=[.,;:!?](?: |$))", "", " ".join("".join(filter(_is_spoken, text)).split()))


def is_unfinished(text: str) -> bool:
    """Inside a link, a tag or a formula, or after a sign that may be markup or arithmetic."""
    return bool(_UNFINISHED.search(text))
