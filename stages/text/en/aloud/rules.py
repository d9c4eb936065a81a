"""A rule is a pattern and what to say in its place."""

import re
from collections.abc import Callable, Iterable


class Rule:
    """`say` is a template for `re.sub`, or a function of the pattern's groups that returns None to change nothing."""

    def __init__(self, pattern: str, say: str | Callable[..., str | None]) -> None:
        self._pattern = re.compile(pattern)
        self._say = say

    def apply(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text)

    def _replacement(self, match: re.Match[str]) -> str:
        if isinstance(self._say, str):
            return match.expand(self._say)
        said = self._say(*match.groups())
        return match[0] if said is None else said


def either(options: Iterable[str]) -> str:
    """A pattern for any one of these, longest first. It captures nothing."""
    longest_first = sorted(options, key=lambda option: (-len(option), option))
    return f"(?:{'|'.join(map(re.escape, longest_first))})"


def phrase(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
