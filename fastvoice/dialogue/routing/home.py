"""Routing to Home Assistant's own conversation agent.

It can say what a sentence would do without doing it. Routing does no I/O, so it runs twice: the first run notes the
sentences in `wanted`, and the second finds Home Assistant's opinion of them in `matches`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from fastvoice.dialogue.plan import Plan
from fastvoice.dialogue.routing.catalogue import unprefixed
from fastvoice.dialogue.routing.house import SAFE_INTENTS, Entity, House
from fastvoice.dialogue.routing.wants import Want, Wants
from stages.language import Language
from stages.language.meaning import Clause, Mood, Role, Sense, Situation, Topic
from stages.messages.writing import ToolCall
from stages.settings import HomeAssistantSettings

COMMAND, QUESTION = "home_assistant", "ask_home_assistant"  # as tool calls
_OPENING_INTENTS = ("HassTurnOn", "HassTurnOff", "HassToggle", "HassSetPosition")


@dataclass(frozen=True)
class Match:
    intent: str  # nothing for an automation's own sentence
    targets: tuple[str, ...] = ()

    @property
    def only_reads(self) -> bool:
        return self.intent.startswith("Hass") and "Get" in self.intent


Matches = Mapping[str, Match | None]


class Home:
    def __init__(self, settings: HomeAssistantSettings, language: Language) -> None:
        self.house: House | None = None
        self.matches: Matches = {}
        self.wanted: list[str] = []
        self._settings = settings
        self._language = language

    def plan(self, clause: Clause, situation: Situation, wants: Wants) -> Plan | None:
        """If one of Home Assistant's sentences matches."""
        if not self._settings.url or clause.negated or self._is_ordinary(clause, situation, wants):
            return None
        meant = self._resolved(clause, situation)
        is_alone = len(self._language.clauses(clause.sentence)) == 1
        for sentence in dict.fromkeys([meant.text, clause.sentence if is_alone else clause.text]):
            if sentence not in self.matches:
                self.wanted.append(sentence)
            elif match := self.matches[sentence]:
                return self._carried_out(sentence, meant, match)
        return None

    def attempt(self, clause: Clause, situation: Situation, wants: Wants) -> Plan | None:
        """Its second, looser recogniser cannot be asked beforehand. So it gets only plain requests about the house."""
        if not self.house or clause.negated or clause.general or clause.mood is Mood.STATEMENT or clause.wants_words:
            return None
        is_put_off = clause.has(Role.CONDITION) or self._language.names_a_time(clause)
        if is_put_off or self._is_ordinary(clause, situation, wants):
            return None
        meant = self._resolved(clause, situation) if clause.orders else clause
        if clause.orders and not self._language.is_plain(meant, self.house.stems):
            return None
        is_aimless = clause.mood is Mood.FRAGMENT and not (clause.senses or clause.has(Role.NUMBER))
        if is_aimless or not self.house.phrase_in(meant) or (clause.asks and wants.of(clause) is not Want.WORLD):
            return None
        return self._carried_out(meant.text, meant, match=None)

    def must_confirm(self, call: ToolCall) -> bool:
        """For the tools of Home Assistant's MCP server, where "turn off" unlocks a lock."""
        intent = unprefixed(call.name)
        if intent not in _OPENING_INTENTS or not self._settings.confirm_opening:
            return False
        given = call.arguments.get("domain") or []
        domains = [str(domain) for domain in (given if isinstance(given, list) else [given])]
        if not self.house:
            return any(intent not in SAFE_INTENTS.get(domain, [intent]) for domain in domains or SAFE_INTENTS)
        name, area, floor = (str(call.arguments.get(slot) or "") for slot in ("name", "area", "floor"))
        targets = self.house.selected_by(name, area or floor, domains)
        return bool(self._opened(Match(intent, tuple(entity.id for entity in targets))))

    def _is_ordinary(self, clause: Clause, situation: Situation, wants: Wants) -> bool:
        """A question about the world at large, which need not wait for Home Assistant or be shown to it."""
        refers_to_it = clause.yes_or_no and clause.has(Role.PRONOUN) and situation.about("home")
        names_a_thing = self.house and self.house.names_a_thing(clause)
        if refers_to_it or names_a_thing or not (clause.asks or clause.wants_words):
            return False
        return wants.of(clause) in (Want.CHAT, Want.ABILITIES)

    def _resolved(self, clause: Clause, situation: Situation) -> Clause:
        """With "it" replaced by what was last spoken of."""
        topic = situation.about("home")
        if not topic or not self.house or self.house.phrase_in(clause) or not clause.has(Role.PRONOUN):
            return clause
        words = [topic.arguments["phrase"] if word.role is Role.PRONOUN else word.text for word in clause.words]
        return next(iter(self._language.clauses(" ".join(words))), clause)

    def _carried_out(self, sentence: str, clause: Clause, match: Match | None) -> Plan:
        only_reads = match.only_reads if match else clause.asks
        calls = (ToolCall(QUESTION if only_reads else COMMAND, {"text": sentence}),)
        phrase = self.house.phrase_in(clause) if self.house else ""
        topic = Topic("home", arguments={"phrase": phrase}) if phrase else Topic("unknown")
        if only_reads or not self._settings.confirm_opening:
            return Plan("home_assistant", calls, topic=topic)
        is_known = bool(match and match.targets and match.intent.startswith("Hass"))
        opened = self._opened(match) if match and is_known else self._perhaps_opened(clause)
        if not opened and not clause.means(Sense.UNLOCK):
            return Plan("home_assistant", calls, topic=topic)
        words = self._language.say("home.confirm", entities=opened if is_known else [], sentence=clause.text)
        return Plan("home_assistant", words=words, proposed=calls, topic=topic)

    def _opened(self, match: Match) -> list[Entity]:
        house = self.house or House([], [], self._language)
        guards = house.guards_in(match.targets)
        # Whatever is done to a scene, it may open its members.
        return [g for g in guards if g.id not in match.targets or match.intent not in SAFE_INTENTS[g.domain]]

    def _perhaps_opened(self, clause: Clause) -> list[Entity]:
        only_shuts = clause.senses and clause.senses <= {Sense.LOCK, Sense.CLOSE, Sense.LESS}
        if not self.house or only_shuts:
            return []
        is_about_the_house = self.house.phrase_in(clause) or clause.means(Sense.OPEN, Sense.OFF)
        return self.house.guards_in(entity.id for entity in self.house.within_reach(clause) if is_about_the_house)
