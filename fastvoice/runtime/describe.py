"""What `fastvoice tools` shows."""

from typing import Any

from fastvoice.dialogue.replying import HOME_PATIENCE_S
from fastvoice.runtime.toolbox import ToolRunner
from fastvoice.understanding.context import Context
from fastvoice.understanding.router import Router


async def describe_tools(tools: ToolRunner, router: Router, sentence: str | None) -> dict[str, Any]:
    """The tools; or how `sentence` would be routed at the start of a conversation."""
    if sentence is None:
        keys = ("name", "description", "changes", "built_in")
        return {"tools": [{key: getattr(spec, key) for key in keys} for spec in tools.specs]}
    plan = router.route(sentence, Context(), history=[])
    if plan.consult:
        matches = await tools.match(plan.consult, HOME_PATIENCE_S)
        plan = router.without_home(plan) if matches is None else router.route(sentence, Context(), [], matches)
    meant = (*plan.calls, *plan.proposed, *plan.unclear)
    return {
        "route": "tool" if plan.shortlist else plan.route,
        "tool_calls": [{"name": call.name, "arguments": call.arguments} for call in meant],
        "shortlist": [spec.name for spec in plan.shortlist],
        "reply": plan.words,
    }
