"""Self-corrections inside one sentence: "for ten minutes, no, fifteen"."""

import re

from stages.language.english import durations, lexicon
from stages.language.english.politeness import bare
from stages.language.meaning import Role, Word

_MARK = r"no|sorry|wait|actually|i meant?|(?:or )?rather|scratch that|hang on|oops|(?:better )?make (?:that|it)"
_SURE_MARK = r"no wait|wait no|no sorry|no actually|actually no|i mean|scratch that|no make (?:that|it)"
_MARK_AFTER_A_PAUSE = rf"[,.] (?:oh |or )?(?!make it|no need)(?:{_MARK})"
_FURTHER_MARKS = rf"(?: (?:[,.]|{_MARK}))*"
_REPAIR = re.compile(rf" (?:{_MARK_AFTER_A_PAUSE}|{_SURE_MARK}){_FURTHER_MARKS}(?: |$)")
_TAKES_BACK = re.compile(r"(?:never ?mind|forget (?:it|that)|cancel that|do not(?: bother| do that)?|leave it)?[ ,.!]*")
_QUANTITY = r"\d[\d:.]*(?: [ap]m)?"
_KINDS_OF_VALUE = (durations.PATTERN, _QUANTITY, r"\b(?:on|off)\b")
_OPENING_PREPOSITION = re.compile(r"^(?:for|at|in|to) ")


def repaired(text: str) -> str:
    mark = _REPAIR.search(text)
    if not mark or not bare(text[: mark.start()]).text:
        return text
    first = text[: mark.start()]
    second = repaired(text[mark.end() :])
    if _TAKES_BACK.fullmatch(second):
        return f"do not {bare(first).text}"
    correction = bare(second)
    opening = correction.text.partition(" ")[0]
    if correction.continues or not opening:
        return f"{first} , {second}"
    is_question = opening in lexicon.ASKING or opening in lexicon.AUXILIARIES
    starts_afresh = correction.requested or lexicon.is_verb(opening) or is_question
    if starts_afresh:
        return second
    if opening in lexicon.SUBJECTS:
        return text
    return _substituted(first, correction.text)


def _substituted(first: str, correction: str) -> str:
    """The correction takes the place of the last thing of its own kind."""
    first = durations.with_decimals(first)
    correction = durations.with_decimals(correction)
    head = _OPENING_PREPOSITION.sub("", correction)
    for kind in _KINDS_OF_VALUE:
        new = re.match(kind, head)
        old = list(re.finditer(kind, first))
        if new and old:
            start, end = old[-1].span()
            return first[:start] + new[0] + first[end:] + head[new.end() :]
    return _with_last_noun_replaced(lexicon.analyse(first.split()), lexicon.analyse(correction.split()))


def _with_last_noun_replaced(words: tuple[Word, ...], correction: tuple[Word, ...]) -> str:
    """At most as many content words go as the correction has in its first run of them."""
    start = next((index for index, word in enumerate(correction) if word.role is Role.CONTENT), 0)
    new_words = correction[start:]
    length = next((index for index, word in enumerate(new_words) if word.role is not Role.CONTENT), len(new_words))
    end = max((index + 1 for index, word in enumerate(words) if word.role is Role.CONTENT), default=len(words))
    earliest = max(0, end - length)
    begin = end
    while begin > earliest and words[begin - 1].role is Role.CONTENT:
        begin -= 1
    return " ".join(word.text for word in (*words[:begin], *new_words, *words[end:]))
