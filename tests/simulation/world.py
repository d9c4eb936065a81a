"""The supervisor's part, played around the real dialogue, with a record of all that happens."""

import functools
import random
import re
from collections import Counter

from fastvoice.dialogue import events
from fastvoice.dialogue.machine import Dialogue
from fastvoice.dialogue.plan import Plan
from fastvoice.dialogue.routing import Router
from fastvoice.runtime.requests import ATTEMPTS
from stages.floor import Floor
from stages.language import load_language
from stages.messages import LOCAL
from stages.messages.writing import Exchange, ToolCall, ToolSpec
from stages.wiring import SUPERVISOR
from tests.simulation.clock import VirtualClock
from tests.simulation.stages import AudioOut, Llm, Process, Stt, Tts, Vad
from tests.support import settings

VARIANTS = [
    {},
    {"turn.rule": "fixed", "turn.fixed_ms": 250},
    {"turn.rule": "published", "turn.speculate": False},
    {"turn.rule": "fixed", "turn.fixed_ms": 400, "turn.read_ahead": False},
]
LEVEL = {"level": {"type": "integer"}}
TOOLS = [
    ToolSpec(
        "gauge",
        "Set the gauge.",
        {"properties": LEVEL | {"room": {"enum": ["office"]}}},
        templates=["[set] [gauge] [to] {level} [in] [the] [{room}]"],  # so that most parts of a sentence match
    ),
    ToolSpec(
        "timer",
        "Start a timer. It can be undone, and so starts early.",
        {"properties": LEVEL | {"room": {"enum": ["office"]}}},
        templates=["start timer {level} [in] [the] [{room}]"],
    ),
    ToolSpec("unlock", "Unlock a door.", {"properties": LEVEL}, templates=["unlock door {level}"]),
]


class ScriptedRouter(Router):
    """Remarks, confirmations and templates are the real ones. "Tune N" is left to the model.

    "Dim N" is a sentence of Home Assistant's, and the rest is chat.
    """

    def __init__(self, settings):
        super().__init__(settings, load_language(), skills=None)
        self._match = functools.cache(load_language().templates(TOOLS))

    def route(self, question, context, history, matches=None):
        if plan := self._answer_remark(question, context):
            return plan
        if question.startswith("dim") and matches is None:
            return Plan(words="I cannot.", consult=(question,))
        if matches and matches[question]:
            return Plan("home_assistant", (ToolCall("dim", {"level": int(question.split()[1])}),))
        if call := self._match(question):
            return self._confirmed(Plan(calls=(call,)))
        return Plan("chat", chat=Exchange(question, ""), shortlist=tuple(TOOLS) if question.startswith("tune") else ())

    def can_undo(self, call):
        return call.name == "timer"

    def vet(self, call, plan, question, context):
        return Plan("tool", (call,)) if call else Plan("chat", chat=plan.chat)


@functools.cache
def _configured(variant):
    chosen = settings({"listen.mode": "open", "tools.confirm": ["unlock"], **VARIANTS[variant]})
    return chosen, ScriptedRouter(chosen.tools)


class Supervisor(Process):
    def handle(self, message):
        self.world.tell(message)


class World:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.clock = VirtualClock()
        self.floor = Floor.private(self.clock)
        self.language = load_language()
        self.settings, router = _configured(seed % len(VARIANTS))
        self.dialogue = Dialogue(LOCAL, self.floor, router, self.settings, self.language)
        self.room = {}  # the sound of each frame in which the user speaks
        self.spoken_frames = []
        self.has_speaker = True
        self.alarms = {}  # when each is due, for as long as it is stored
        self.turns = set()
        self.outcomes = Counter()
        self.playbacks = []
        self.remembered = []
        self.calls = []  # each with all that had been played before it
        self.undone = []
        self.removed_alarms = []  # likewise
        self._retries = {}
        kinds = {SUPERVISOR: Supervisor, "vad": Vad, "stt": Stt, "llm": Llm, "tts": Tts, "audio_out": AudioOut}
        self.processes = {name: kind(name, self) for name, kind in kinds.items()}
        self._supervisor = self.processes[SUPERVISOR]
        for process in self.processes.values():
            process.start()
        self._tick()

    def speak(self, delay_s, frames):
        for number, frame in enumerate(frames, int(100 * (self.clock.now + delay_s))):
            self.room[number] = frame
            self.spoken_frames.append(number)

    def request(self, new_turn, attempt=1):
        turn = new_turn()
        self._retries[turn] = new_turn, attempt
        self.turns.add(turn)
        self.tell(events.Requested(turn))

    def stall(self, name, for_s):
        self.processes[name].stalled_until = self.clock.now + for_s

    def kill(self, name, noticed_after_s, loading_s):
        process = self.processes[name]
        if process.running:
            process.die()
            self._supervisor.later(noticed_after_s, self._replace, process, loading_s)

    def tell(self, event):
        for action in self.dialogue.handle(event, self.clock.now):
            self._carry_out(action)
        self.turns.update(self.dialogue.open_turns)
        for exchange in self.dialogue.history.exchanges[-2:]:
            if not any(exchange is known for known in self.remembered):
                self.remembered.append(exchange)

    def played(self):
        return [" ".join(playback.played) for playback in self.playbacks]

    def _replace(self, process, loading_s):
        process.inbox = []
        self._supervisor.receive()
        self.tell(events.StageLost(process.name, "was killed"))
        self.clock.after(loading_s, process.start)

    def _tick(self):
        due = [
            events.Alarm(key, f"{key} is done", "timer", {}) for key, at in self.alarms.items() if at <= self.clock.now
        ]
        self.tell(events.Tick(due))
        self._supervisor.later(0.5, self._tick)

    def _carry_out(self, action):
        match action:
            case events.Send():
                self._supervisor.send(action.stage, action.message)
            case events.RunTool():
                self.calls.append((action.call, self.played()))
                finished = events.ToolFinished(action.call, ok=self.chance.random() < 0.9, result="It is done.")
                self._supervisor.later(self.chance.expovariate(3), self.tell, finished)
            case events.Consult():
                matches = {text: re.fullmatch(r"dim \d+", text) for text in action.sentences}
                consulted = events.Consulted(action.epoch, matches if self.chance.random() < 0.9 else None)
                self._supervisor.later(self.chance.uniform(0, action.patience_s / 3), self.tell, consulted)
            case events.UndoTool():
                self.undone.append(action.call)
                self.calls = [made for made in self.calls if made[0] is not action.call]
            case events.AlarmHeard() if self.chance.random() < 0.7:  # or else the write fails
                self.alarms.pop(action.alarm.key, None)
                self.removed_alarms.append((action.alarm.key, self.played()))
            case events.Finished():
                self.outcomes[action.turn] += 1
                new_turn, attempt = self._retries.get(action.turn, (None, ATTEMPTS))
                if action.turn.worth_retrying and attempt < ATTEMPTS:
                    self._supervisor.later(0.1, self.request, new_turn, attempt + 1)
