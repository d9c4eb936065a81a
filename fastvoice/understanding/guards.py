"""What every call must pass, whichever route found it."""

from collections.abc import Callable, Iterable

import msgspec

from fastvoice.understanding.intents import Skills
from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import Clause, Mood, Situation, Thing
from fastvoice.understanding.openings import may_open
from fastvoice.understanding.plan import QUESTION, Plan
from fastvoice.understanding.tools.catalogue import goes_by, is_named_as_reading
from stages.messages.writing import ToolCall, ToolSpec
from stages.support.settings import ToolSettings
from stages.text.lexicon import Sense

# Whether a call to a tool of Home Assistant's MCP server may open something. None for any other tool.
HomeMayOpen = Callable[[ToolSpec, ToolCall, Iterable[ToolSpec]], bool | None]


def inquires(clause: Clause, situation: Situation) -> bool:
    """It is a question, or a follow-up to one, such as "and the bedroom"."""
    leans_on_the_last = clause.continues or clause.corrects or clause.sentence.rstrip().endswith("?")
    follows_a_question = situation.after_question and clause.mood is Mood.FRAGMENT and leans_on_the_last
    return clause.mood is Mood.QUESTION or follows_a_question


class Guards:
    def __init__(
        self,
        tools: dict[str, ToolSpec],
        settings: ToolSettings,
        language: RequestLanguage,
        skills: Skills,
        home_may_open: HomeMayOpen,
    ) -> None:
        self._tools = tools
        self._settings = settings
        self._language = language
        self._skills = skills
        self._home_may_open = home_may_open

    def changes(self, call: ToolCall) -> bool:
        return self._tools[call.name].changes if call.name in self._tools else call.name != QUESTION

    def is_built_in(self, call: ToolCall) -> bool:
        return call.name in self._tools and self._tools[call.name].built_in

    def harmless(self, plan: Plan, clause: Clause, situation: Situation) -> Plan:
        """A question changes nothing. It may only lead to an offer to use a tool that is named as if it reads."""
        proposed = [call for call in plan.proposed if not is_named_as_reading(call.name, self._language)]
        if inquires(clause, situation) and any(map(self.changes, (*plan.calls, *proposed))):
            return Plan(plan.route, words=self._language.say("dialogue.only_asked"))
        return plan

    def confirmed(self, plan: Plan, question: str, situation: Situation) -> Plan:
        """With a question in place of each call that needs a yes."""
        free, held, questions = [], list(plan.proposed), []
        for call in plan.calls:
            effect = self._skills.foresee(call, situation.conversation) if self.is_built_in(call) else None
            if effect and effect.question:
                held.append(msgspec.structs.replace(call, agreed=effect.edited_keys))
                questions.append(effect.question)
            elif self._needs_a_yes(call, question if len(plan.calls) == 1 else ""):
                held.append(call)
                questions.append(self._language.say("dialogue.confirm", calls=[call]))
            else:
                free.append(call)
        if not questions:
            return plan
        words = " ".join(["" if plan.pending else plan.words, *questions]).strip()
        return Plan(plan.route, tuple(free), words=words, proposed=tuple(held), topic=plan.topic)

    def _needs_a_yes(self, call: ToolCall, question: str) -> bool:
        if any(goes_by(call.name, entry) for entry in self._settings.confirm):
            return True
        spec = self._tools.get(call.name)
        if not spec or spec.built_in or not spec.changes:  # `Home` asks about its own sentences
            return False
        if any(goes_by(call.name, entry) for entry in self._settings.trust):
            return False
        if (opens := self._home_may_open(spec, call, self._tools.values())) is not None:
            return opens
        return may_open(spec, call, self._language) or self._asks_to_open(question)

    def _asks_to_open(self, question: str) -> bool:
        """The user's words can tell what a tool's name does not."""
        is_a_shade = self._language.things_named(question) is Thing.SHADE
        for clause in self._language.clauses(question):
            opens = clause.means(Sense.OPEN) and not (clause.means(Sense.MORE) or is_a_shade)
            if clause.orders and (opens or clause.means(Sense.UNLOCK)):
                return True
        return False
