"""Routing by rule, one clause at a time: a template, a built-in skill, Home Assistant, or one of the user's tools."""

from dataclasses import replace

from fastvoice.dialogue.plan import Plan, Route
from fastvoice.dialogue.routing.grounding import Fit
from fastvoice.dialogue.routing.guards import Guards, inquires
from fastvoice.dialogue.routing.home import Home
from fastvoice.dialogue.routing.matching import Matcher
from fastvoice.dialogue.routing.skills import Skills
from fastvoice.dialogue.routing.wants import Want, Wants
from stages.language import Language
from stages.language.meaning import VALUE, Clause, Mood, Role, Situation, Topic
from stages.messages.writing import Exchange, ToolSpec
from stages.settings import ToolSettings

_BEYOND_TEMPLATES: tuple[Route, ...] = ("home_assistant", "tool")


class Rules:
    def __init__(
        self,
        tools: dict[str, ToolSpec],
        settings: ToolSettings,
        language: Language,
        skills: Skills,
        matcher: Matcher,
        wants: Wants,
        home: Home,
        guards: Guards,
    ) -> None:
        self._built_in = {name for name, tool in tools.items() if tool.built_in}
        self._settings = settings
        self._language = language
        self._skills = skills
        self._matcher = matcher
        self._wants = wants
        self._home = home
        self._guards = guards
        with_templates = [tool for tool in tools.values() if tool.templates and settings.direct]
        self._match_template = language.templates(with_templates) if with_templates else None

    def plan(self, question: str, situation: Situation) -> Plan | None:
        clauses = self._language.clauses(question)
        if plan := self._template_plan(question, clauses):
            return self._guards.harmless(plan, clauses[0], situation) if clauses else plan
        plans: list[Plan] = []
        others: list[Clause] = []
        for clause in clauses:
            plan = self._clause_plan(clause, situation)
            if situation.aside and (not plan or plan.stem):
                plan = self._with_amount_from(situation.aside, clause, replace(situation, aside=None)) or plan
            if plan:
                plan = self._guards.harmless(plan, clause, situation)
                plans.append(plan)
            else:
                others.append(clause)
            if topic := plan.topic if plan else self._matcher.topic_of(clause):
                situation = replace(situation, topic=topic, fresh=True)
            is_aside = not plan and clause.mood is Mood.STATEMENT
            situation = replace(
                situation, aside=clause if is_aside else None, after_question=inquires(clause, situation)
            )
        return self._combined(plans, others) if plans else None

    def _template_plan(self, text: str, clauses: list[Clause]) -> Plan | None:
        if not (call := self._match_template and self._match_template(text)):
            return None
        negations = tuple(f"{clause.words[0].text} " for clause in clauses if clause.negated)
        if any(str(value).startswith(negations) for value in call.arguments.values()):  # a wildcard took "don't"
            return None
        return Plan(calls=(call,), topic=Topic("tool", call.name, (call.arguments,)))

    def _clause_plan(self, clause: Clause, situation: Situation) -> Plan | None:
        if plan := self._template_plan(clause.text, [clause]):
            return plan
        fits = self._matcher.fits(clause, situation)
        if not (fits and fits[0].is_exact) and (plan := self._skill_plan(clause, situation)):
            return plan
        if plan := self._home.plan(clause, situation, self._wants):
            return plan
        return self._tool_plan(fits, clause) or self._home.attempt(clause, situation, self._wants)

    def _tool_plan(self, fits: list[Fit], clause: Clause) -> Plan | None:
        if not fits:
            return None
        best = fits[0]
        may_be_general = not best.tool.spec.changes and not clause.yes_or_no and (best.doubtful or best.unknown)
        return None if may_be_general else self._matcher.plan(fits, clause, by_rule=self._settings.direct)

    def _skill_plan(self, clause: Clause, situation: Situation) -> Plan | None:
        reading = self._language.read(clause, situation) if self._built_in else None
        if not reading or any(call.name not in self._built_in for call in reading.calls):
            return None
        for call in reading.calls:
            foreseen = self._skills.foresee(call, situation.conversation)
            if foreseen.is_unclear:
                return Plan(words=foreseen.reply, stem=f"{clause.text} {VALUE}", unclear=reading.calls)
        return Plan(
            calls=reading.calls,
            words=reading.words,
            stem=reading.stem,
            topic=reading.topic,
            acknowledges=reading.acknowledges,
        )

    def _with_amount_from(self, aside: Clause, clause: Clause, situation: Situation) -> Plan | None:
        """In "the rice takes 12 minutes, set a timer for that", "that" is the 12 minutes."""
        if not (amount := self._language.quantity_in(aside)):
            return None
        words = [amount if word.role is Role.PRONOUN else word.text for word in clause.words]
        plan = self.plan(" ".join(words if clause.has(Role.PRONOUN) else [*words, amount]), situation)
        return plan if plan and plan.calls else None

    def _combined(self, plans: list[Plan], others: list[Clause]) -> Plan:
        calls = tuple(call for plan in plans for call in plan.calls)
        too_many = len(calls) > self._settings.max_calls
        if len(plans) == 1 and not too_many and (not others or plans[0].shortlist):
            return plans[0]
        requests = [clause for clause in others if clause.mood in (Mood.COMMAND, Mood.QUESTION) and not clause.negated]
        wanted = {self._wants.of(clause): clause for clause in requests}
        words = [plan.words for plan in plans if plan.words and not plan.asks]
        if too_many or wanted.keys() - {Want.CHAT}:
            words.append(self._language.say("dialogue.cannot_rest"))
        asking = next((plan for plan in reversed(plans) if plan.asks), Plan())  # one question at a time, and last
        chat = wanted.get(Want.CHAT)
        if asking.asks or not (chat and chat.content and (chat.asks or chat.wants_words)):
            chat = None
        return replace(
            asking,
            route=next(
                (route for route in _BEYOND_TEMPLATES if any(plan.route == route for plan in plans)), "template"
            ),
            calls=calls[: self._settings.max_calls],
            focus=tuple(value for plan in plans for value in plan.focus),
            words=" ".join(dict.fromkeys([*words, asking.words])).strip(),
            chat=Exchange(chat.written, "") if chat else None,
            acknowledges=any(plan.acknowledges for plan in plans),
            topic=next((plan.topic for plan in reversed(plans) if plan.topic), None),
        )
