"""Routing to Home Assistant's own conversation agent.

It can say what a sentence would do without doing it. Routing does no I/O, so it runs twice: the first run notes the
sentences in `wanted`, and the second finds Home Assistant's opinion of them in `matches`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from fastvoice.dialogue.plan import Plan
from fastvoice.dialogue.routing.catalogue import unprefixed
from fastvoice.dialogue.routing.house import SAFE_INTENTS, Entity, House
from fastvoice.dialogue.routing.wants import Want, Wants
from stages.language import Language
from stages.language.meaning import Clause, Mood, Role, Sense, Situation, Topic
from stages.language.words import words
from stages.messages.writing import ToolCall, ToolSpec
from stages.settings import ToolSettings

COMMAND, QUESTION = "home_assistant", "ask_home_assistant"  # as tool calls
_OPENING_INTENTS = ("HassTurnOn", "HassTurnOff", "HassToggle", "HassSetPosition")
_READING_INTENTS = (
    *("HassGetState", "HassGetWeather", "HassGetCurrentDate", "HassGetCurrentTime"),
    *("HassClimateGetTemperature", "HassTimerStatus"),
)


@dataclass(frozen=True)
class Match:
    intent: str  # nothing for an automation's own sentence
    targets: tuple[str, ...] = ()

    @property
    def only_reads(self) -> bool:
        return self.intent in _READING_INTENTS

    @property
    def is_users_own(self) -> bool:
        """It starts an automation or a script, which cannot be looked into."""
        return not self.intent.startswith("Hass")


Matches = Mapping[str, Match | None]


class Home:
    def __init__(self, settings: ToolSettings, language: Language) -> None:
        self.house: House | None = None
        self.matches: Matches = {}
        self.wanted: list[str] = []
        self._settings = settings.home_assistant
        self._trusted = settings.trust
        self._language = language

    def plan(self, clause: Clause, situation: Situation, wants: Wants) -> Plan | None:
        """If one of Home Assistant's sentences matches."""
        if not self._settings.url or clause.negated or self._is_ordinary(clause, situation, wants):
            return None
        meant = self._resolved(clause, situation)
        for sentence in self._wordings(clause, meant):
            if sentence not in self.matches:
                self.wanted.append(sentence)
            elif (match := self.matches[sentence]) and self._fits(match, meant):
                return self._carried_out(sentence, meant, match)
        return None

    def attempt(self, clause: Clause, situation: Situation, wants: Wants) -> Plan | None:
        """Its second, looser recogniser cannot be asked beforehand, and may act. So it gets only plain commands."""
        if not self.house or clause.negated or clause.general or clause.wants_words:
            return None
        meant = self._resolved(clause, situation)
        if not meant.orders or meant.has(Role.CONDITION) or self._language.names_a_time(meant):
            return None
        is_aimless = meant.mood is Mood.FRAGMENT and not (meant.senses or meant.has(Role.NUMBER))
        if is_aimless or not self.house.phrase_in(meant) or not self._language.is_plain(meant, self.house.stems):
            return None
        return self._carried_out(meant.text, meant, match=None)

    # Its MCP server

    def serves(self, tool: ToolSpec, tools: Iterable[ToolSpec]) -> bool:
        return any(other.server == tool.server and _is_an_intent(other.name) for other in (tool, *tools))

    def may_open(self, call: ToolCall) -> bool:
        """There, "turn off" unlocks a lock, and each script is a tool."""
        intent = unprefixed(call.name)
        if not self._settings.confirm_opening:
            return False
        if intent not in _OPENING_INTENTS:
            return not _is_an_intent(intent)
        given = call.arguments.get("domain") or []
        domains = [str(domain) for domain in (given if isinstance(given, list) else [given])]
        if not self.house:
            return any(intent not in SAFE_INTENTS.get(domain, [intent]) for domain in domains or SAFE_INTENTS)
        name, area, floor = (str(call.arguments.get(slot) or "") for slot in ("name", "area", "floor"))
        targets = self.house.selected_by(name, area or floor, domains)
        return bool(self._opened(Match(intent, tuple(entity.id for entity in targets))))

    # What is meant

    def _is_ordinary(self, clause: Clause, situation: Situation, wants: Wants) -> bool:
        """A question about the world at large, which need not wait for Home Assistant or be shown to it."""
        refers_to_it = clause.yes_or_no and clause.has(Role.PRONOUN) and situation.about("home")
        names_a_thing = self.house and self.house.names_a_thing(clause)
        if refers_to_it or names_a_thing or not (clause.asks or clause.wants_words):
            return False
        return wants.of(clause) in (Want.CHAT, Want.ABILITIES)

    def _resolved(self, clause: Clause, situation: Situation) -> Clause:
        """With "it" replaced by what was last spoken of; or for "and the bedroom", the last sentence about that."""
        topic = situation.about("home")
        if not topic or not self.house:
            return clause
        if self._only_names(clause):
            return self._said_of(clause, topic, self.house) if situation.fresh else clause
        if self.house.phrase_in(clause) or not clause.has(Role.PRONOUN):
            return clause
        said = [topic.arguments["phrase"] if word.role is Role.PRONOUN else word.text for word in clause.words]
        return self._clause(" ".join(said), clause)

    def _only_names(self, clause: Clause) -> bool:
        phrase = self.house.phrase_in(clause).split() if self.house else []
        telling = (word for word in clause.words if word.role in (Role.CONTENT, Role.NUMBER, Role.ACTION))
        return bool(phrase) and clause.mood is Mood.FRAGMENT and all(word.text in phrase for word in telling)

    def _said_of(self, clause: Clause, topic: Topic, house: House) -> Clause:
        last, phrase = topic.arguments["clause"], house.phrase_in(clause)
        if not (clause.continues or clause.corrects or last.asks):
            return clause
        old = topic.arguments["phrase"]
        if phrase == house.place_in(clause) and house.place_in(last):
            old = house.place_in(last)
        elif phrase == house.place_in(clause):
            if not house.kind_in(last):
                return clause
            phrase = self._language.say("home.kind_in_place", kind=house.kind_in(last), place=phrase)
        return self._clause(last.text.replace(old, phrase, 1), clause)

    def _clause(self, text: str, otherwise: Clause) -> Clause:
        return next(iter(self._language.clauses(text)), otherwise)

    def _wordings(self, clause: Clause, meant: Clause) -> list[str]:
        """Last for "did you lock the door?" comes a question that it is sure to know."""
        wordings = [meant.text]
        if meant is clause and len(self._language.clauses(clause.sentence)) == 1:
            wordings.append(clause.sentence)
        if meant.yes_or_no and self.house and (phrase := self.house.phrase_in(meant)):
            wordings.append(self._language.say("home.state_of", phrase=phrase))
        return list(dict.fromkeys(wordings))

    def _fits(self, match: Match, clause: Clause) -> bool:
        """Its sentences leave out so many words that a question, a remark or a bare name can match a command."""
        is_a_command = clause.orders and not self._only_names(clause)
        return match.only_reads or is_a_command or (match.is_users_own and not clause.asks)

    # What it may do

    def _carried_out(self, sentence: str, clause: Clause, match: Match | None) -> Plan:
        only_reads = bool(match and match.only_reads)
        calls = (ToolCall(QUESTION if only_reads else COMMAND, {"text": sentence}),)
        phrase = self.house.phrase_in(clause) if self.house else ""
        topic = Topic("home", arguments={"phrase": phrase, "clause": clause}) if phrase else Topic("unknown")
        if only_reads or not self._settings.confirm_opening or not (question := self._question(clause, match)):
            return Plan("home_assistant", calls, topic=topic)
        return Plan("home_assistant", words=question, proposed=calls, topic=topic)

    def _question(self, clause: Clause, match: Match | None) -> str:
        """What must be asked first, if anything."""
        if any(fnmatchcase(" ".join(words(clause.sentence)), entry.lower()) for entry in self._trusted):
            return ""
        if match and match.targets and not match.is_users_own:
            opened = self._opened(match)
            return self._language.say("home.confirm", entities=opened) if opened else ""
        if (match and match.is_users_own) or clause.means(Sense.UNLOCK) or self._perhaps_opened(clause):
            return self._language.say("home.confirm", entities=[], sentence=clause.text)
        return ""

    def _guards_in(self, entity_ids: Iterable[str]) -> list[Entity]:
        guards = (self.house or House([], [], self._language)).guards_in(entity_ids)
        return [guard for guard in guards if not any(fnmatchcase(guard.id, entry) for entry in self._trusted)]

    def _opened(self, match: Match) -> list[Entity]:
        def is_safe(guard: Entity) -> bool:
            """Whatever is done to a scene, it may open its members."""
            return guard.id in match.targets and match.intent in SAFE_INTENTS.get(guard.domain, ())

        return [guard for guard in self._guards_in(match.targets) if not is_safe(guard)]

    def _perhaps_opened(self, clause: Clause) -> bool:
        only_shuts = clause.senses and clause.senses <= {Sense.LOCK, Sense.CLOSE, Sense.LESS}
        if not self.house or only_shuts:
            return False
        is_about_the_house = self.house.phrase_in(clause) or clause.means(Sense.OPEN, Sense.OFF)
        return bool(is_about_the_house and self._guards_in(entity.id for entity in self.house.within_reach(clause)))


def _is_an_intent(tool: str) -> bool:
    return unprefixed(tool).startswith("Hass")
