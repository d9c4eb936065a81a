"""The supervisor's part in one conversation, played around the real dialogue, with a record of all that happens."""

import contextlib
import re
from collections import Counter

from fastvoice.dialogue import events
from fastvoice.dialogue.machine import Dialogue
from fastvoice.runtime.requests import ATTEMPTS
from fastvoice.understanding.queries import Answer, Source
from stages.messages import LOCAL
from stages.pipeline.floor import Floor
from stages.pipeline.wiring import SUPERVISOR
from tests.simulation.stages import AudioOut, Llm, Process, Stt, Tts, Vad


class Supervisor(Process):
    def handle(self, message):
        self.conversation.tell(message)


class Conversation:
    def __init__(self, world, number):
        self.world = world
        self.number = number
        self.chance, self.clock, self.settings, self.language = (
            world.chance,
            world.clock,
            world.settings,
            world.language,
        )
        self.floor = Floor.private(self.clock)
        self.dialogue = Dialogue(number, self.floor, world.router, self.settings, self.language)
        self.room = {}  # the sound of each frame in which the user speaks
        self.spoken_frames = []
        self.has_speaker = True
        self.is_frozen = False  # its client plays nothing, and nobody can tell
        self.was_told_to_stop = False
        self.turns = set()
        self.outcomes = Counter()
        self.playbacks = []
        self.remembered = []
        self.calls = []  # each with all that had been played before it
        self.undone = []
        self._retries = {}
        kinds = {SUPERVISOR: Supervisor, "vad": Vad, "stt": Stt, "llm": Llm, "tts": Tts, "audio_out": AudioOut}
        self.processes = {name: kind(name, self) for name, kind in kinds.items()}
        self.supervisor = self.processes[SUPERVISOR]
        for name, process in self.processes.items():
            if name != "vad" or number == LOCAL:  # clients type, which makes a run much quicker
                process.start()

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
            self.supervisor.later(noticed_after_s, self._replace, process, loading_s)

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
        self.supervisor.receive()
        self.tell(events.StageLost(process.name, "was killed"))
        self.clock.after(loading_s, process.start)

    def _carry_out(self, action):
        match action:
            case events.Send():
                self.supervisor.send(action.stage, action.message)
            case events.RunTool():
                self._run(action)
            case events.Consult():
                matches = {text: re.fullmatch(r"dim \d+", text) for text in action.sentences}
                consulted = events.Consulted(action.epoch, matches if self.chance.random() < 0.9 else None)
                self.supervisor.later(self.chance.uniform(0, action.patience_s / 3), self.tell, consulted)
            case events.LookUp() if action.epoch:
                found = Answer("It is written.", Source("document", "a", "/a")) if self.chance.random() < 0.5 else None
                self.supervisor.later(self.chance.expovariate(5), self.tell, events.LookedUp(action.epoch, found))
            case events.UndoTool():
                self._retract(action.call)
            case events.RingingEnded() if self.chance.random() < 0.7:  # or else the write fails
                self.world.end_ringing(self, action)
            case events.Told():
                self.world.skills.announcer.told(action.notice)
            case events.Finished():
                self.outcomes[action.turn] += 1
                new_turn, attempt = self._retries.get(action.turn, (None, ATTEMPTS))
                if action.turn.worth_retrying and attempt < ATTEMPTS:
                    self.supervisor.later(0.1, self.request, new_turn, attempt + 1)

    def _run(self, action):
        call = action.call
        if any(spec.name == call.name for spec in self.world.skills.specs):
            for replaced in action.replaces:
                self._retract(replaced)
            ok, result = False, ""
            with contextlib.suppress(OSError):
                ok, result = True, self.world.run_skill(self, call, action.earlier)
        else:
            ok, result = self.chance.random() < 0.9, "It is done."
        self.calls.append((call, self.played()))
        self.supervisor.later(self.chance.expovariate(3), self.tell, events.ToolFinished(call, ok, result))

    def _retract(self, call):
        self.world.skills.retract(call)
        self.undone.append(call)
        self.world.deletions = [each for each in self.world.deletions if each[1] is not call]
        self.calls = [made for made in self.calls if made[0] is not call]
