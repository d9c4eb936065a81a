"""Put a conversation into the model's own chat template."""

import json
import re
import time
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from stages.llm.engine import Engine
from stages.llm.reasoning import without_reasoning
from stages.llm.tool_format import ToolFormat
from stages.messages.writing import Exchange, ToolSpec
from stages.support.errors import BadInput
from stages.text.language import Language

_CUT = "\ue000"  # stands where the user has not finished speaking

Turns = list[dict[str, Any]]


def _refuse(reason: str) -> NoReturn:
    raise jinja2.TemplateError(reason)


def _compile(template: str) -> jinja2.Template:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    # Jinja's own tojson escapes HTML, which no model was trained on.
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    environment.globals.update(raise_exception=_refuse, strftime_now=time.strftime)
    return environment.from_string(re.sub(r"{%-? *(end)?generation *-?%}", "", template))


class Prompt:
    def __init__(self, engine: Engine, system_prompt: str, tools: list[ToolSpec], language: Language) -> None:
        self._engine = engine
        vocabulary = engine.vocabulary
        if not vocabulary.template:
            raise BadInput("this model has no chat template; choose an instruction-tuned one")
        self._template = _compile(vocabulary.template)
        controls = {vocabulary.pieces[token].decode(errors="ignore") for token in vocabulary.control}
        self._control = re.compile("|".join(map(re.escape, sorted(text for text in controls if len(text) > 1))) or "$^")
        self.tool_format = ToolFormat(vocabulary.template, tools, self.plain, language)
        self._system = self.tool_format.system_prompt(self.plain(system_prompt))
        self._has_system_role = True
        try:
            self.closed([], Exchange("Hello", ""))
        except jinja2.TemplateError:
            self._has_system_role = False

    def plain(self, text: str) -> str:
        """Break up anything in `text` that the tokenizer would take for a control token."""
        text, found = text.replace(_CUT, ""), 1
        while found:
            text, found = self._control.subn(lambda match: f"{match[0][0]} {match[0][1:]}", text)
        return text

    def open(self, history: list[Exchange], words: str) -> list[int]:
        """The prompt up to the user's last word, with their turn left open."""
        turns = [*self._past(history), {"role": "user", "content": self.plain(words) + _CUT}]
        return self._engine.tokenize(self._render(turns).partition(_CUT)[0])

    def closed(self, history: list[Exchange], current: Exchange) -> list[int]:
        """The prompt up to where the model speaks, and as much of its reply as there is."""
        prompt = without_reasoning(self._render(self._past(history) + self._asked(current)))
        return self._engine.tokenize(prompt + self.plain(current.reply))

    def _asked(self, exchange: Exchange) -> Turns:
        calls = (turn for call in exchange.calls for turn in self.tool_format.turns(call))
        return [{"role": "user", "content": self.plain(exchange.question)}, *calls]

    def _past(self, history: list[Exchange]) -> Turns:
        turns = list(self.tool_format.examples)
        for exchange in history:
            turns += [*self._asked(exchange), {"role": "assistant", "content": self.plain(exchange.reply)}]
        return turns

    def _render(self, turns: Turns) -> str:
        if self._system and self._has_system_role:
            turns = [{"role": "system", "content": self._system}, *turns]
        elif self._system:
            turns = [{"role": "user", "content": f"{self._system}\n\n{turns[0]['content']}"}, *turns[1:]]
        return self._template.render(
            messages=turns,
            add_generation_prompt=True,
            enable_thinking=False,
            bos_token=self._engine.vocabulary.bos,
            eos_token=self._engine.vocabulary.eos,
            **self.tool_format.template_arguments,
        )
