"""Timers."""

import re
from typing import Any

from stages.language.english import durations
from stages.language.english.replies import say
from stages.language.english.requests.common import (
    ask,
    call,
    content,
    has_unknown_verb,
    is_general,
    means_what_rang,
    stems,
)
from stages.language.meaning import VALUE, Clause, Mood, Reading, Role, Sense, Situation, Topic

LONGEST_NAME = 30
_NOUN = r"timer|count ?down"
_OWN_WORDS = stems(
    "timer countdown count counting timing name time clock left remaining remain status "
    "long longer shorter much many minute second hour more less fewer extra new quick current active "
    "done finish finished ready go going doing running tell know ring last latest other need want "
    "alert ping buzz beep notify shout nudge pass passed elapsed moment sec lot"
)
_CONTROL_TOOLS = ("pause_timer", "resume_timer", "cancel_timer")
_LENGTHENING_VERBS = ("extend", "increase", "lengthen", "prolong", "bump")

# In these patterns, <> stands for a duration: see `_Request.shape`.
_WITHOUT_THE_NOUN = re.compile(
    r"^(?:time|count|(?:start|begin) (?:timing|counting))\b"
    r"|^(?:let me know|(?:tell|alert|ping|buzz|beep|notify|remind|nudge) me|give me a \w+|beep|ring)"
    r" (?:in|when|after|once)\b"  # "ping me in <>"
    r"|^(?:give me|get me|get|put|set|start|do|stick|pop|chuck) (?:a |an )?<>"
    r"(?: on| going| up)?(?: the clock)?(?: for .*)?$"  # "put <> on the clock"
    r"|^<> (?:on|for) (?:the|my) "  # "<> for the eggs"
)
_ASKS_WHAT_IS_LEFT = re.compile(r"\b(?:how (?:long|much|many)|time)\b.*\b(?:left|remain\w*|longer|to go|more)\b")
_NEW = re.compile(r"\b(?:an?|another|new|second|3rd) (?:<> )?(?:\w+ ){0,2}(?:timer|countdown|one)\b")
_HAS_NOUN = re.compile(rf"\b(?:{_NOUN})s?\b")
_GIVEN_NAME = re.compile(r"\b(?:named|called|(?:call|name|label) it) (?:the )?(.+?)(?: for\b| <>|$)")
_PLURAL = re.compile(r"\btimers\b")
_ALL_OF_THEM = re.compile(r"\b(?:timers|them)\b")
_ONE_OF = re.compile(r"\bone of\b")
_LATEST = re.compile(r"\b(?:last|latest)\b")
_THAT = re.compile(r"\b(?:that|this)\b")
_EXISTING = re.compile(r"\b(?:the|my|that) (?:\S+ )?(?:timer|one)")
_NAMED_ONE = re.compile(r"\bthe \w+ one\b")  # "the pasta one"
_AWAY_FROM = re.compile(r"(?:<>|\d) (?:off|from|out of)\b|^(?:take|knock) off\b|^\w+ <>$")  # "cut <> from the timer"
_NAMED_BY_LENGTH = re.compile(r"\b(?:the|my|that) <> (?:timer|one)|^\w+ <> timer")
_SHOULD_BE = re.compile(r"(?:it|that) should (?:be|have been) \d")
_ASKS_ABOUT_ITS_END = re.compile(r"how (?:long|is|are)|(?:is|are|when) .*(?:done|ready)|check")
_HOW_IT_IS_DOING = re.compile(r"(?<=\btimer) \w+ing\b")  # "the timer looking" names no timer
_STATUS = re.compile(r"\b(?:status|left|remaining)\b")
_TO_A_LENGTH = re.compile(r"\bto (?:<>|\d+$)")
_LESS = re.compile(r"\b(?:less|fewer|shorter|away)\b")
_MORE = re.compile(r"\b(?:more|extra|longer|additional)\b")
_ANOTHER_LENGTH = re.compile(r"\banother (?:<>|\d)(?! \w* ?timer)")  # "another 5 minutes"
_FOR_A_WHILE = re.compile(r"\bfor (?:now|a \w+|<>)$")
_NEGATIVE = re.compile(r"\b(?:negative|minus)\b|-\d")


class _Request:
    """A clause, and what it says about timers."""

    def __init__(self, clause: Clause, situation: Situation) -> None:
        self.clause = clause
        self.topic = situation.about("timer")
        self.follows_up = bool(situation.just_about("timer"))
        text = durations.with_decimals(clause.text)
        found = durations.find(text)
        self.lengths_s = [length.seconds for length in found]
        for length in reversed(found):
            text = f"{text[: length.start]}<>{text[length.end :]}"
        self.shape = text  # with <> for each duration
        self.has_noun = bool(_HAS_NOUN.search(text))
        words = content(_HOW_IT_IS_DOING.sub("", text).replace("<>", ""), _OWN_WORDS)
        # Those that could name a timer, which the "3rd" of "a 3rd timer" does not.
        self.other_words = [word for word in words if word != clause.verb and not word[0].isdigit()]
        self.running = situation.facts.timer_names()
        other_stems = stems(" ".join(self.other_words))
        self.known_name = next((name for name in self.running if stems(name) & other_stems), "")

    @property
    def points_back(self) -> bool:
        if not self.topic or self.other_words:
            return False
        return self.clause.has(Role.PRONOUN) or self.follows_up

    @property
    def names_a_running_timer(self) -> bool:
        return bool(self.known_name) and len(self.other_words) <= 2

    @property
    def name(self) -> str:
        explicit = _GIVEN_NAME.search(self.shape)
        name = explicit[1] if explicit else " ".join(self.other_words[-3:])
        return name.removesuffix("'s")[:LONGEST_NAME]

    @property
    def first_length_s(self) -> int:
        return self.lengths_s[0] if self.lengths_s else 0

    def selection(self, length_s: int = 0) -> dict[str, Any]:
        """The arguments that say which timers are meant."""
        if _ONE_OF.search(self.shape):
            return {}
        everything = self.clause.has(Role.ALL) or bool(_ALL_OF_THEM.search(self.shape))
        if self.name or length_s or everything:
            return {"name": self.name, "seconds": length_s, "all": everything}
        if _LATEST.search(self.shape):
            return {"latest": True}
        means_the_topic = not self.has_noun or _THAT.search(self.shape)
        return dict(self.topic.things[0]) if self.topic and means_the_topic else {}


def read(clause: Clause, situation: Situation) -> Reading | None:
    if clause.mood is Mood.STATEMENT and not _SHOULD_BE.match(clause.text):
        return None
    request = _Request(clause, situation)
    if is_general(clause, _NOUN) or not _is_about_timers(request):
        return None
    if not (request.known_name or request.lengths_s) and means_what_rang(clause, situation):
        return Reading(words=say("dialogue.okay", {}), acknowledges=True)
    if clause.asks or (clause.verb == "tell" and not request.lengths_s):
        return _status(request)
    if clause.has(Role.CONDITION) and not _WITHOUT_THE_NOUN.search(request.shape):
        return Reading(words=say("dialogue.no_conditions", {}))
    return _adjustment(request) or _control(request) or _new_timer(request)


def _is_about_timers(request: _Request) -> bool:
    if request.has_noun:
        return len(request.other_words) <= 4
    if request.clause.asks:
        return _question_implies_a_timer(request)
    return _order_implies_a_timer(request)


def _question_implies_a_timer(request: _Request) -> bool:
    text = request.clause.text
    asks_what_is_left = _ASKS_WHAT_IS_LEFT.search(text)
    if asks_what_is_left and not request.other_words:
        return True
    about_its_end = bool(asks_what_is_left or _ASKS_ABOUT_ITS_END.match(text))
    named = request.names_a_running_timer and "should" not in text
    return about_its_end and (named or request.points_back)


def _order_implies_a_timer(request: _Request) -> bool:
    clause = request.clause
    asks_what_is_left = _ASKS_WHAT_IS_LEFT.search(clause.text)
    if request.lengths_s and _WITHOUT_THE_NOUN.search(request.shape):
        return True
    if request.names_a_running_timer:
        return bool(request.lengths_s or clause.senses - {Sense.ADD} or clause.continues)
    if request.points_back:
        return bool(request.lengths_s or clause.senses or _bare_number(request) or asks_what_is_left)
    only_a_length = request.lengths_s and not request.other_words
    if only_a_length and clause.means(Sense.ADD, Sense.LESS):
        return bool(request.running)
    wants_another = clause.continues or _NEW.search(request.shape)
    if request.follows_up and request.lengths_s and wants_another:
        return True
    if request.topic and clause.senses and _NAMED_ONE.search(clause.text):
        return True
    return bool(asks_what_is_left) and not request.other_words


def _topic(selection: dict[str, Any], tool: str, length_s: int = 0) -> Topic:
    named = {key: selection[key] for key in ("name", "all") if selection.get(key)}
    return Topic("timer", tool, (named or {"latest": True},), {"seconds": length_s})


def _status(request: _Request) -> Reading:
    about_them_all = not request.known_name and _PLURAL.search(request.shape)
    selection = {} if about_them_all else request.selection(request.first_length_s)
    selection.pop("all", None)
    topic = _topic(selection, "list_timers") if selection else Topic("timer", "list_timers")
    return call("list_timers", topic, **selection)


def _bare_number(request: _Request) -> int:
    """In seconds. In "make that 45", the unit is the one that was used last."""
    numbers = [float(word.text) for word in request.clause.words if word.role is Role.NUMBER]
    if len(numbers) != 1 or request.lengths_s:
        return 0
    number = numbers[0]
    last_s = request.topic.arguments.get("seconds") if request.topic else 0
    if last_s and last_s < 60:
        return round(number)
    was_in_hours = last_s and last_s % 3600 == 0
    if was_in_hours and number < 5:
        return round(number * 3600)
    return round(number * 60)


def _adjustment(request: _Request) -> Reading | None:
    clause = request.clause
    if clause.verb in ("restart", "reset") and not request.lengths_s:
        selection = request.selection() | {"all": False}
        return call("change_timer", _topic(selection, "change_timer"), **selection)
    lengths_s = list(request.lengths_s)
    which_s = 0
    if naming := _NAMED_BY_LENGTH.search(request.shape):
        position = request.shape[: naming.start()].count("<>")
        which_s = lengths_s.pop(position)
    amount_s = lengths_s[-1] if lengths_s else _bare_number(request)
    if not amount_s and not clause.means(Sense.MORE, Sense.LESS, Sense.CHANGE, Sense.ADD):
        return None
    how = _direction(request)
    wants_a_new_one = _NEW.search(request.shape.replace("another <> ", ""))
    if not how or wants_a_new_one:
        return None
    if not amount_s:
        return ask("timer.how_long", f"{clause.text} {VALUE}")
    selection = request.selection(which_s) | {"all": False}
    return call("change_timer", _topic(selection, "change_timer", amount_s), **selection, **{how: amount_s})


def _direction(request: _Request) -> str:
    """The argument of `change_timer` that takes the amount, or empty if no change is asked for."""
    clause = request.clause
    if _TO_A_LENGTH.search(request.shape) and clause.means(Sense.MORE, Sense.LESS, Sense.CHANGE, Sense.OFF):
        return "length"
    takes_away = clause.means(Sense.OFF, Sense.REMOVE) and _AWAY_FROM.search(request.shape)
    if clause.means(Sense.LESS) or takes_away or _LESS.search(clause.text):
        return "subtract"
    more = _MORE.search(clause.text) or _ANOTHER_LENGTH.search(request.shape)
    if more or clause.means(Sense.ADD) or clause.verb in _LENGTHENING_VERBS:
        return "add"
    if clause.means(Sense.CHANGE):
        return "length"
    the_same_one = request.points_back and not clause.continues
    existing = request.known_name or the_same_one or "the timer" in clause.text
    restates = clause.corrects or clause.verb == "make" or "should" in clause.text or " to <>" in request.shape
    return "length" if existing and request.running and restates else ""


def _control(request: _Request) -> Reading | None:
    tool = _control_tool(request)
    if tool is None:
        return None
    if tool not in _CONTROL_TOOLS:
        return _status(request)
    length_names_it = tool == "cancel_timer" or "<> " in request.shape  # unlike in "pause it for <>"
    selection = request.selection(request.first_length_s if length_names_it else 0)
    return call(tool, _topic(selection, tool), **selection)


def _control_tool(request: _Request) -> str | None:
    clause = request.clause
    stops_for_a_while = clause.means(Sense.OFF) and _FOR_A_WHILE.search(request.shape)
    if clause.means(Sense.PAUSE) or stops_for_a_while:
        return "pause_timer"
    could_exist = request.known_name or not request.has_noun
    is_new = request.lengths_s or _NEW.search(request.shape)
    starts_again = clause.means(Sense.ON) and could_exist and not is_new
    if clause.means(Sense.RESUME) or starts_again:
        return "resume_timer"
    if clause.means(Sense.REMOVE, Sense.OFF):
        return "cancel_timer"
    only_names_another = clause.continues and not clause.verb and not clause.has(Role.NUMBER)  # "and the rice"
    if request.topic and request.follows_up and only_names_another:
        return request.topic.tool
    return None


def _new_timer(request: _Request) -> Reading | None:
    clause = request.clause
    if _STATUS.search(clause.text):
        return _status(request)
    lengths_s = request.lengths_s
    if not lengths_s and request.follows_up and clause.continues:
        lengths_s = [_bare_number(request)]
    is_plural = "timers" in request.shape
    if is_plural and len(lengths_s) > 1 and not request.name:
        return _several_timers(lengths_s)
    existing = _EXISTING.search(request.shape)
    if (is_plural and not lengths_s) or (existing and clause.wants_words):
        return _status(request)
    only_names_it = not clause.verb and "the <>" in request.shape
    if existing and (has_unknown_verb(clause) or only_names_it):
        return Reading(words=say("timer.what", {}))
    if _NEGATIVE.search(clause.text):
        return Reading(words=say("timer.out_of_range", {}))
    if not any(lengths_s):
        wanted = request.has_noun and not clause.wants_words
        return ask("timer.how_long", f"{clause.text} {VALUE}") if wanted else None
    if len(lengths_s) > 1 or is_plural:
        return Reading(words=say("timer.one_length", {}))
    topic = _topic({"name": request.name}, "set_timer", lengths_s[0])
    return call("set_timer", topic, seconds=lengths_s[0], name=request.name)


def _several_timers(lengths_s: list[int]) -> Reading:
    calls = (made for length_s in lengths_s for made in call("set_timer", seconds=length_s).calls)
    return Reading(tuple(calls), topic=_topic({"all": True}, "set_timer"))
