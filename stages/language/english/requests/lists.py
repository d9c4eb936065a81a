"""Named lists."""

import re
from collections.abc import Mapping

from stages.language.english import lexicon
from stages.language.english.requests.common import ask, call, content, is_general, stems
from stages.language.meaning import WORDS, Clause, Mood, Reading, Role, Sense, Situation, Topic

_LINK = r"(?:\b(?:to|on|onto|in|into|from|off of|off|out of|of|for) )?"
_NAME_WORD = r"(?!(?:the|my|our|to|on|from|off) )[\w']+ "
_NAMED = re.compile(
    rf"{_LINK}(?:\b(?:the|my|our|an?|that) (?:new )?|^)((?:{_NAME_WORD}){{0,3}}?)list\b"  # "to my packing list"
    r"(?: (?:called|named) (.+))?"
    r"|\b(?:to|on|from|off) ((?:[\w']+ ){1,2}?)list\b"  # "to packing list"
)
_NAMED_WITHOUT_THE_NOUN = re.compile(r"\b(?:to|on|from|off) (?:the|my|our) (\w+)$")  # "to the shopping"
_PUTTING = frozenset("put stick pop write get throw chuck note".split())
_NO_ITEMS = frozenset(["", "something", "stuff", "things", "an item", "item", "few things"])
_CLEARING = ("clear", "empty", "wipe", "erase", "delete")
_TAKING_OFF = ("take", "remove", "clear", "empty", "cross", "scratch", "delete")
_NOT_FOR_ITEMS = ("turn", "switch", "shut", "stop", "forget")

_LIST_OF = re.compile(r"\blist of\b")
_WHICH_LISTS = re.compile(r"\b(?:what|which|how many|my|the|all)\b.*\blists\b")
_EXCEPTION = re.compile(r"\b(?:except(?: for)?|but|apart from|other than|besides)\b")
_ANYTHING = re.compile(r"\bany")
_OFF_OR_FROM = re.compile(r"\b(?:off|from|out of)\b")
_CREATES = re.compile(r"(?:create|make|start|get) a ")
_OTHER_SKILLS = re.compile(r"\d+ (?:more )?(?:min|sec|hour)|\b(?:timer|alarm|remind)")
_ON_IT = re.compile(r"\bon (?:it|there)\b")
_ELSEWHERE = re.compile(r"\b(?:to|on|in|from) (?:the|my|our) ")  # "add it to my calendar"
_ONLY_NUMBERS = re.compile(r"[\d. ]+(?:(?:and|to|plus) [\d. ]+)?")  # "add 2 and 3"
_WE_NEED = re.compile(r"\bwe (?:also )?need\b")
_AROUND_ITEMS = re.compile(
    r"\b(?:(?:to|on|from|off|in) (?:it|there|that)|down|off|out|back|again|as well|too)\b(?= *(?:,|$))"
    r"|^(?:off|out|down|me) "
)
_BETWEEN_ITEMS = re.compile(r"(?:^| )(?:,|and|plus|also)(?= |$)")
_DETERMINERS = re.compile(r"^(?:(?:some|the|an?|more|my) )+")


def read(clause: Clause, situation: Situation) -> Reading | None:
    if clause.mood is Mood.STATEMENT or is_general(clause, "list") or _LIST_OF.search(clause.text):
        return None
    if clause.asks and _WHICH_LISTS.search(clause.text):
        return call("show_lists")
    after_verb = clause.punctuated.removeprefix(clause.verb).strip()
    name, rest = _take_name(after_verb, situation.facts.lists())
    is_named = name is not None
    if not is_named and not _points_back(clause, situation, rest):
        return None
    topic = situation.about("list")
    if not name:
        name = topic.things[0].get("name", "") if topic else ""
    if exception := _EXCEPTION.search(rest):
        takes_off = clause.means(Sense.REMOVE) or _OFF_OR_FROM.search(clause.text)
        kept = _items(clause, rest[exception.end() :], situation)
        return call("clear_list", name=name, keep=kept) if takes_off and kept else None
    repeats_last_change = not is_named and not clause.verb  # "and eggs"
    repeated_tool = topic.tool if topic and repeats_last_change else ""
    return _request(clause, name, rest, _items(clause, rest, situation), repeated_tool)


def _request(clause: Clause, name: str, rest: str, items: list[str], repeated_tool: str) -> Reading | None:
    """What is to be done with the list of this name."""
    about = Topic("list", things=({"name": name},), arguments={"items": items})
    if clause.asks or clause.verb in ("tell", "give"):
        seeks_items = clause.yes_or_no and not _ANYTHING.search(clause.text)
        sought = [word for item in items for word in content(item)] if seeks_items else []
        return call("read_list", about, name=name, items=sought)
    takes_off = _OFF_OR_FROM.search(clause.text) and clause.verb != "add"
    if clause.means(Sense.REMOVE) or takes_off:
        removes_everything = clause.has(Role.ALL) and not content(rest)
        clears = not items and clause.verb in _CLEARING and not _OFF_OR_FROM.search(clause.text)
        if removes_everything or clears:
            return call("clear_list", about, name=name)
        return _change("remove_from_list", name, items, clause)
    if name and not items and _CREATES.match(clause.text):
        return call("add_to_list", about, name=name)
    only_names_items = clause.mood is Mood.FRAGMENT and items
    if clause.means(Sense.ADD) or clause.verb in _PUTTING or only_names_items:
        return _change(repeated_tool or "add_to_list", name, items, clause)
    return call("read_list", about, name=name) if clause.mood is Mood.FRAGMENT else None


def _take_name(text: str, lists: Mapping[str, list[str]]) -> tuple[str | None, str]:
    """The name is empty for "the list", and None if no list is mentioned."""
    for known in lists:
        if found := re.search(rf"{_LINK}(?:(?:the|my|our) )?\b{re.escape(known)} list\b", text):
            return known, text.replace(found[0], " , ")
    mentions = filter(_holds_only_a_name, _NAMED.finditer(text))
    if found := next(mentions, None) or _NAMED.search(text, 1):
        said = found[2] or found[1] or found[3] or ""
        return " ".join(content(said)), text.replace(found[0], " , ")
    found = _NAMED_WITHOUT_THE_NOUN.search(text)
    if found and stems(found[1]) in map(stems, (*lists, "shopping")):
        return found[1], text[: found.start()]
    return None, text


def _holds_only_a_name(found: re.Match[str]) -> bool:
    """A long match at the very start, with no article, may have taken in an item."""
    is_short = len(found[0].split()) <= 2
    return found.start() > 0 or is_short or found[0].startswith(("the", "my", "our", "a "))


def _points_back(clause: Clause, situation: Situation, rest: str) -> bool:
    """The clause is about a list, although it mentions none."""
    if _OTHER_SKILLS.search(clause.text):
        return False
    removes = clause.means(Sense.REMOVE, Sense.OFF)
    if removes and clause.verb not in _NOT_FOR_ITEMS and _names_a_held_item(rest, situation):
        return True
    topic = situation.about("list")
    if not topic:
        return False
    if clause.asks:
        only_a_pronoun = clause.has(Role.PRONOUN) and not content(rest)
        return only_a_pronoun or bool(_ON_IT.search(clause.text))
    if _ELSEWHERE.search(rest) or _ONLY_NUMBERS.fullmatch(rest):
        return False
    if clause.mood is Mood.FRAGMENT:
        follows_a_change = situation.fresh and bool(topic.tool)
        return follows_a_change and clause.continues and not clause.senses
    puts_on_it = clause.verb in _PUTTING and (clause.continues or _ON_IT.search(rest))
    needs_more = situation.fresh and _WE_NEED.search(clause.sentence.lower())
    takes_off = removes and clause.verb in _TAKING_OFF
    return bool(puts_on_it or needs_more or takes_off or clause.means(Sense.ADD))


def _names_a_held_item(text: str, situation: Situation) -> bool:
    held = " ".join(item for items in situation.facts.lists().values() for item in items)
    named = " ".join(content(text))
    return bool(stems(named) & stems(held))


def _items(clause: Clause, text: str, situation: Situation) -> list[str]:
    items = []
    for part in _BETWEEN_ITEMS.split(_AROUND_ITEMS.sub(" ", text)):
        item = _DETERMINERS.sub("", " ".join(part.split()))
        is_pronoun = lexicon.role_of(item) is Role.PRONOUN
        if is_pronoun and situation.aside:
            items += content(situation.aside.text)[-1:]
        elif is_pronoun and situation.topic:
            items += situation.topic.arguments.get("items", [])
        elif item not in _NO_ITEMS and content(item):
            items.append(clause.as_said(item))
    return items


def _change(tool: str, name: str, items: list[str], clause: Clause) -> Reading:
    if not items:
        verb, link = ("add", "to") if tool == "add_to_list" else ("remove", "from")
        return ask(f"list.what_to_{verb}", f"{verb} {WORDS} {link} the {name} list")
    return call(tool, Topic("list", tool, ({"name": name},), {"items": items}), name=name, items=items)
