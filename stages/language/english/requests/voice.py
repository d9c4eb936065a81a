"""How loudly and how fast the assistant speaks."""

import re

from stages.language.english.requests.common import call, content, stems
from stages.language.meaning import Clause, Mood, Reading, Role, Sense, Situation, Topic

_OWN_WORDS = stems(
    "volume voice sound speak speaking talk talking speech say speed pace rate little lot much more less tad touch bit "
    "slightly really very yourself hear barely hardly normal usual default level percent notch keep far even try"
)
_QUALITIES = {
    re.compile(r"\b(?:loud(?:er|ly)?|shouting)\b"): ("change_volume", 1),
    re.compile(r"\b(?:quiet(?:er|ly)?|soft(?:er|ly)?|low)\b"): ("change_volume", -1),
    re.compile(r"\b(?:fast(?:er)?|quick(?:er|ly)?)\b"): ("change_speed", 1),
    re.compile(r"\bslow(?:er|ly)?\b"): ("change_speed", -1),
}
_OUTSIDE = ("tool", "home", "unknown")  # topics in which "it" is not this voice
_STEPS = {Sense.MORE: 1, Sense.LESS: -1}
_NAMED_LEVEL = re.compile(r"\b(?:max|maximum|full|min|minimum|lowest|highest|half)\b")
_COMPARES = re.compile(r"(?:loud|quiet|soft|fast|quick|slow)er\b|\bmore\b")
_COMPLAINS = re.compile(r"\b(?:too|less|so)\b")
_CANNOT_HEAR = re.compile(r"\b(?:barely|hardly|can not) hear you\b")
_SPEED = re.compile(r"\b(?:speed|pace|rate)\b")
_NORMAL = re.compile(r"\b(?:normal|usual|default)\b")
_SETTING = re.compile(r"\b(?:speed|pace|volume)\b")
_ABOUT_THE_VOICE = re.compile(r"\b(?:volume|voice|sound|speak\w*|talk\w*|speed|pace|yourself)\b|^(?:turn|keep) it\b")


def read(clause: Clause, situation: Situation) -> Reading | None:
    if clause.mood is Mood.QUESTION:
        return None
    text = _NAMED_LEVEL.sub("", clause.text)
    for quality, (tool, step) in _QUALITIES.items():
        if quality.search(text) and not content(quality.sub("", text), _OWN_WORDS):
            return _by_quality(clause, text, tool, step)
    if content(text, _OWN_WORDS):
        return None
    if _CANNOT_HEAR.search(text):
        return call("change_volume", step=1)
    about_a_device = clause.has(Role.PRONOUN) and situation.topic and situation.topic.kind in _OUTSIDE
    if clause.mood is Mood.STATEMENT or clause.negated or about_a_device:
        return None
    return _by_setting(clause, text)


def _by_quality(clause: Clause, text: str, tool: str, step: int) -> Reading | None:
    """A step towards the quality, as in "louder", or away from it, as in "too loud"."""
    describes = clause.mood is Mood.STATEMENT and not _COMPARES.search(text)  # "you are shouting"
    if _COMPLAINS.search(text) or describes:
        return call(tool, Topic("voice", tool), step=-step)
    if clause.negated:
        return None
    return call(tool, Topic("voice", tool), step=step)


def _by_setting(clause: Clause, text: str) -> Reading | None:
    """As in "normal speed", "volume 5" and "volume up"."""
    tool = "change_speed" if _SPEED.search(text) else "change_volume"
    if _NORMAL.search(text) and _SETTING.search(text):
        return call(tool, reset=True)
    if "volume" in text and (level := _level(clause)):
        return call(tool, level=level)
    step = next((step for sense, step in _STEPS.items() if clause.means(sense)), 0)
    if step and _ABOUT_THE_VOICE.search(text):
        return call(tool, Topic("voice", tool), step=step)
    return None


def _level(clause: Clause) -> int:
    """Out of ten."""
    for word in clause.words:
        if word.share is not None:
            return max(1, round(10 * word.share))
        if word.role is Role.NUMBER and " by " not in clause.text:
            number = float(word.text)
            is_percentage = number > 10 or "percent" in clause.text
            level = round(number / 10 if is_percentage else number)
            return min(10, max(1, level))
    return 0
