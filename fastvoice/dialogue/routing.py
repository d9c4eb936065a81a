"""Decide what to do about a question, before any model speaks."""

from fastvoice.dialogue.plan import Asked, Plan
from stages.language import Language, Remark
from stages.messages.writing import ToolCall, ToolSpec
from stages.settings import ToolSettings


class Router:
    def __init__(self, settings: ToolSettings, language: Language) -> None:
        self._settings = settings
        self._language = language
        self.use_tools([])

    def use_tools(self, tools: list[ToolSpec]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._match = self._language.templates(tools) if tools and self._settings.direct else None

    def route(self, question: str, asked: Asked | None) -> Plan:
        remark = self._language.remark(question)
        if asked and asked.plan.proposed and Remark.AGREES in remark:
            return Plan(calls=(asked.plan.proposed,)) if asked.heard else asked.plan
        if asked and Remark.DECLINES in remark:
            return Plan(words=self._language.say("dialogue.declined"))
        if Remark.STOPS in remark:
            return Plan()
        if self._match and (call := self._match(question)):
            return self._confirmed(Plan(calls=(call,)))
        return Plan(by_model=True)

    def vet(self, call: ToolCall) -> Plan:
        """The plan for a call that the model asked for."""
        return self._confirmed(Plan(calls=(call,), by_model=True))

    def changes(self, call: ToolCall) -> bool:
        return call.name not in self._tools or self._tools[call.name].changes

    def _confirmed(self, plan: Plan) -> Plan:
        (call,) = plan.calls
        if call.name in self._settings.confirm:
            return Plan(words=self._language.say("dialogue.confirm", call=call), proposed=call)
        return plan
