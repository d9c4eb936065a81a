"""What must hold of any conversation with the built-in skills and the example home."""

import asyncio
import os
import re
import tempfile
from pathlib import Path
from unittest import mock

import jsonschema

from examples import smart_home
from fastvoice import config, models
from fastvoice.announcements import Alarm
from fastvoice.dialogue.following import follow
from fastvoice.dialogue.turn import Kind, Outcome, Reply, Turn
from fastvoice.integrations.mcp.connection import spec_of
from fastvoice.runtime.routing import make_router
from fastvoice.understanding.context import Context
from stages.messages.speaking import Played
from stages.text.chunker import Chunker
from tests.fuzz.speaking import UNGUARDED, VOICES
from tests.support import built_in_skills


def _stored(home):
    files = (file for file in Path(home).rglob("*") if file.is_file())
    return {file: content for file in files if (content := file.read_bytes())}  # a lock is an empty file


class Requests:
    def __init__(self):
        self._skills = built_in_skills()
        tools = [*self._skills.specs, *map(spec_of, asyncio.run(smart_home.server.list_tools()))]
        self._schemas = {tool.name: jsonschema.Draft202012Validator(tool.schema) for tool in tools}
        self._built_in = {tool.name for tool in self._skills.specs}
        tool_settings = models.prepare(config.load(Path(os.devnull)), ["tools"]).settings.tools
        self._router = make_router(tool_settings, self._skills)
        self._router.load()
        self._router.use_tools(tools)

    def check(self, sentences):
        """Each conversation starts with nothing stored. Returns how many calls it led to."""
        context = Context()
        if len(sentences[0]) % 4 == 0:  # a quarter begin while something rings
            context.rang(Alarm("key", "", "alarm", {"text": "stir"}), now=0)
        with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, FASTVOICE_HOME=home):
            has_braces = "{" in "".join(sentences)  # which a later reply may say back
            return sum(self._check_turn(sentence, context, home, has_braces) for sentence in sentences)

    def _check_turn(self, sentence, context, home, has_braces):
        before = _stored(home)
        plan = self._router.route(sentence, context, history=[])
        for call in (*plan.calls, *plan.proposed):
            assert call.name in self._schemas, "it calls a tool that does not exist"
            assert self._schemas[call.name].is_valid(call.arguments), f"the arguments do not fit {call.name}"
            self._router.foresee(call, context)
        assert _stored(home) == before, "routing or foreseeing changed what is stored"

        results = [self._skills.run(call) for call in plan.calls if call.name in self._built_in]
        reply = " ".join([*results, plan.words])
        assert has_braces or not re.search(r"\{\w+\}", reply), "a reply has an unfilled slot"
        Chunker(VOICES[0], UNGUARDED).split(reply)

        turn = Turn(Kind.TYPED, sentence, reply=Reply(plan=plan, written=reply), calls=list(plan.calls))
        turn.outcome, turn.played = Outcome.ANSWERED, Played(0, reply or "…", interrupted=False)
        follow(context, turn, now=0)
        return len(plan.calls)
