"""Find the user's tool that a clause asks for."""

from typing import Any

from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import UNKNOWN, Clause, Mood, Pending, Situation, Topic
from fastvoice.understanding.plan import Plan
from fastvoice.understanding.tools import typed
from fastvoice.understanding.tools.catalogue import Catalogue, Parameter, Tool, holds
from fastvoice.understanding.tools.grounding import Fit, Grounding
from stages.messages.writing import ToolCall, ToolSpec
from stages.text.embeddings import Meanings, Vectors
from stages.text.lexicon import Role, Sense

SHORTLIST = 4
NEAR, VERY_NEAR = 0.35, 0.45  # cosines between a request and a tool's description
MOST_OPTIONS_SAID = 4


class Matcher:
    def __init__(self, specs: list[ToolSpec], language: RequestLanguage, meanings: Meanings) -> None:
        self._language = language
        self._meanings = meanings
        self._catalogue = Catalogue(specs, language, meanings)
        self._by_name = {tool.spec.name: tool for tool in self._catalogue.tools}

    def fits(self, clause: Clause, situation: Situation) -> list[Fit]:
        """The best ones; several only if they are equally good."""
        if clause.negated or clause.mood is Mood.STATEMENT:
            return []
        topic = self._topic_meant(clause, situation)
        tools = self._catalogue.touched_by(clause)
        points_at_nothing = clause.has(Role.PRONOUN) and not clause.content and situation.topic in (None, UNKNOWN)
        if topic:
            names = {name for thing in topic.things for name in thing}
            tools += [t for t in self._catalogue.tools if t not in tools and self._can_follow(t, topic, names)]
        elif points_at_nothing:  # "switch it on": any tool that could will do, to ask what is meant
            tools = [tool for tool in self._catalogue.tools if tool.senses & clause.senses][:1]
        found = [fit for tool in tools if (fit := self._fit(tool, clause, topic, situation))]
        best = min((fit.rank for fit in found), default=None)
        return [fit for fit in found if fit.rank == best]

    def _things_in(self, clause: Clause) -> dict[str, Any]:
        """Such as a device and its room. Empty unless it names something that a tool cannot do without."""
        named = (thing for stems, thing in self._catalogue.things.items() if holds(clause.words, stems))
        things = dict(sorted(named, key=lambda thing: len(str(thing[1]))))
        return things if things.keys() & self._catalogue.required_things else {}

    def topic_of(self, clause: Clause) -> Topic | None:
        """After "the window is open", "it" is the window."""
        things = self._things_in(clause)
        return Topic("tool", things=(things,)) if things else None

    def plan(self, fits: list[Fit], clause: Clause, by_rule: bool, senses: frozenset[Sense] = frozenset()) -> Plan:
        """`senses` are those of the request that this clause completes."""
        say = self._language.say
        fit = fits[0]
        changes = fit.tool.spec.changes
        refusal = say("dialogue.cannot" if changes else "dialogue.cannot_know")
        if changes and fit.has_conditions:
            return Plan("tool", words=say("dialogue.no_conditions"))
        if fit.unknown:
            is_a_name = changes and fit.unknown.replace(" ", "").isalpha() and fit.unknown not in fit.things[0].values()
            return Plan(
                "tool", words=say("dialogue.cannot_find", thing=fit.unknown) if is_a_name else refusal, topic=UNKNOWN
            )
        if fit.missing and not fit.needs_model:
            return self._ask_for(fit.missing, fit, fit.calls[-1], senses or clause.senses)
        if fit.needs_model or len(fits) > 1 or not by_rule:
            return Plan("tool", words=refusal, shortlist=tuple(f.tool.spec for f in fits[:SHORTLIST]), must_pick=True)
        calls = tuple(ToolCall(fit.tool.spec.name, arguments) for arguments in _distinct(fit.calls))
        settings = {name: value for name, value in fit.calls[-1].items() if name not in fit.things[-1]}
        senses = senses or clause.senses or frozenset(fit.tool.senses_for(list(fit.calls[-1].values())))
        topic = Topic("tool", fit.tool.spec.name, tuple(fit.things), settings, senses)
        if changes and (fit.doubtful or clause.asks):
            return Plan("tool", words=say("dialogue.confirm", calls=calls), proposed=calls, topic=topic)
        return Plan("tool", calls, focus=tuple(fit.focus), topic=topic)

    def answer(self, pending: Pending, clause: Clause, situation: Situation) -> Plan | None:
        """None if the clause does not give the value that was asked for."""
        if not (tool := self._by_name.get(pending.intent)):
            return None
        so_far: Topic = pending.values["so_far"]
        fit = self._fit(tool, clause, so_far, situation, pending.wanted)
        if not fit or (fit.missing and fit.missing.name == pending.wanted) or fit.needs_model:
            return None
        fit.doubtful |= pending.values["needs_a_yes"]
        return self.plan([fit], clause, by_rule=True, senses=so_far.senses)

    def shortlist(self, clause: Clause, meaning: Vectors) -> tuple[tuple[ToolSpec, ...], bool]:
        """The nearest tools that the clause could give values to, and whether the first is very near."""
        near = [
            (tool, likeness)
            for tool, likeness in self._catalogue.nearest(meaning, NEAR)
            if (clause.orders or not tool.spec.changes) and self._could_be_filled(tool, clause)
        ][:SHORTLIST]
        return tuple(tool.spec for tool, _ in near), bool(near and near[0][1] >= VERY_NEAR)

    def vet(self, call: ToolCall, clause: Clause, situation: Situation) -> Plan | None:
        """The model's call, less the values that the user did not give. None if nothing is left of it."""
        tool = self._by_name.get(call.name)
        fit = self._fit(tool, clause, self._topic_meant(clause, situation), situation) if tool else None
        if not tool or (fit and fit.unknown and tool.spec.changes):
            return None
        arguments = dict(fit.calls[0]) if fit else {}
        for parameter in tool.parameters:
            value = call.arguments.get(parameter.name)
            composed = parameter.required and parameter.kind != "enum" and not tool.spec.changes  # a query, say
            if value is not None and (composed or self._was_said(value, parameter, clause)):
                arguments[parameter.name] = value
        missing = next((p for p in tool.parameters if p.required and p.name not in arguments), None)
        if missing:
            return self._ask_for(missing, fit, arguments, clause.senses) if fit else None
        taken = {word.stem for word in self._language.analyse(str(list(arguments.values())))}
        if tool.spec.changes and any(word.role is Role.CONDITION and word.stem not in taken for word in clause.words):
            return Plan("tool", words=self._language.say("dialogue.no_conditions"))
        calls = (ToolCall(call.name, arguments),)
        topic = Topic("tool", call.name, tuple(fit.things[:1]) if fit else ({},), arguments)
        if tool.spec.changes and not (fit and fit.named and not fit.doubtful):  # only the model thinks so
            return Plan("tool", words=self._language.say("dialogue.confirm", calls=calls), proposed=calls, topic=topic)
        return Plan("tool", calls, topic=topic)

    def _fit(
        self, tool: Tool, clause: Clause, topic: Topic | None, situation: Situation, wanted: str = ""
    ) -> Fit | None:
        return Grounding(
            tool, clause, topic, self._catalogue, self._meanings, self._language, situation.now, wanted
        ).fit()

    def _topic_meant(self, clause: Clause, situation: Situation) -> Topic | None:
        if not (topic := situation.about("tool")) or (clause.has(Role.ALL) and not clause.has(Role.PRONOUN)):
            return None
        leans_on_it = clause.mood is Mood.FRAGMENT and (clause.continues or clause.corrects) and not clause.senses
        only_says_how = not self._things_in(clause) and clause.orders
        refers = clause.has(Role.PRONOUN) and not self._things_in(clause)
        return topic if refers or (situation.fresh and (leans_on_it or only_says_how)) else None

    def _can_follow(self, tool: Tool, topic: Topic, names: set[str]) -> bool:
        return tool.spec.name == topic.tool or any(parameter.name in names for parameter in tool.parameters)

    def _could_be_filled(self, tool: Tool, clause: Clause) -> bool:
        def could_be_said(parameter: Parameter) -> bool:
            if parameter.kind == "enum":
                return any(self._was_said(value, parameter, clause) for value in parameter.values.values())
            return not parameter.is_numeric or clause.has(Role.NUMBER)

        required = [parameter for parameter in tool.parameters if parameter.required]
        only_numbers = bool(required) and all(parameter.is_numeric for parameter in required)
        opposes = tool.senses and clause.senses and not tool.senses & clause.senses
        return not (opposes or (only_numbers and tool.spec.changes)) and all(map(could_be_said, required))

    def _was_said(self, value: Any, parameter: Parameter, clause: Clause) -> bool:
        if isinstance(value, list | dict):
            parts = value.values() if isinstance(value, dict) else value
            return bool(value) and all(self._was_said(part, parameter, clause) for part in parts)
        if isinstance(value, bool):
            return bool(parameter.stems & set(clause.content))
        if isinstance(value, int | float):
            numbers = [float(word.text) for word in clause.words if word.role is Role.NUMBER]
            length = typed.length(parameter.name, clause, self._language.grammar)
            return bool(value == length.value) if length else value in numbers
        wanted = {word.stem for word in self._language.analyse(str(value).replace("_", " "))}
        return bool(wanted) and wanted <= {word.stem for word in clause.words}

    def _ask_for(self, parameter: Parameter, fit: Fit, arguments: dict[str, Any], senses: frozenset[Sense]) -> Plan:
        question = "dialogue.which" if parameter.kind == "enum" else "dialogue.what"
        words = self._language.say(question, parameter=parameter.name, options=fit.options[:MOST_OPTIONS_SAID])
        so_far = Topic("tool", fit.tool.spec.name, tuple(fit.things), arguments, senses)
        values = {"so_far": so_far, "needs_a_yes": fit.doubtful or fit.tool.may_tell}
        return Plan("tool", words=words, pending=Pending(fit.tool.spec.name, values, parameter.name))


def _distinct(calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [call for index, call in enumerate(calls) if call not in calls[:index]]
