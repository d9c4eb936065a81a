"""One seeded schedule of speech, requests and faults, and what must hold after it."""

import itertools
from collections import Counter
from functools import partial

from fastvoice.dialogue import events
from fastvoice.dialogue.turn import Kind, Outcome, Turn
from stages.wiring import STAGES
from tests.simulation.speech import frames_of
from tests.simulation.stages import as_recording
from tests.simulation.world import World

# Each sentence, with the call that all of it asks for. A part of it can ask for another.
SENTENCES = {
    "why is the sky blue": None,
    "set gauge to {}": ("gauge", {}),
    "set gauge to {} in the office": ("gauge", {"room": "office"}),
    "please do not set gauge to {}": None,
    "start timer {}": ("timer", {}),
    "start timer {} in the office": ("timer", {"room": "office"}),
    "tune {}": ("gauge", {}),
    "unlock door {}": ("unlock", {}),
    "dim {}": ("dim", {}),
    "yes": None,
    "yeah": None,
    "stop": None,
    "": None,  # a noise
}
LONGEST_PAUSE_S = 0.9  # inside a sentence; a longer one is its end, by `tools.act_after_ms`
NEXT_QUESTION = "why is the sky blue"


class Schedule:
    def __init__(self, seed):
        self.world = World(seed)
        self._chance = self.world.chance
        self._numbers = itertools.count(1)  # so that every sentence and call can be told apart
        self._wanted = []
        self._said_stop = False

    def run(self):
        world = self.world
        length_s = self._plan_speech()
        mishaps = [self._kill] * 4 + [self._stall] * 2 + [self._request] * 3
        mishaps += [self._alarm, self._command, self._unplug]
        for _ in range(self._chance.randint(1, 6)):
            during_speech_s = self._chance.choice(world.spoken_frames) / 100 - world.clock.now
            at_s = self._chance.choice([during_speech_s, self._chance.uniform(0, length_s)])
            world.clock.after(at_s, self._chance.choice(mishaps))
        world.clock.run(length_s + 7)
        self._until_idle()
        self._check()
        self._ask_next_question()

    def _sentence(self, text=None):
        if text is None:
            text = self._chance.choice(list(SENTENCES))
        self._said_stop |= text == "stop"
        number = next(self._numbers)
        if call := SENTENCES[text]:
            self._wanted.append((call[0], {"level": number, **call[1]}))
        return text.format(number)

    def _voiced(self, sentence):
        words = sentence.split(" ")
        pauses_s = [self._chance.uniform(0.1, LONGEST_PAUSE_S) * (self._chance.random() < 0.2) for _ in words[1:]]
        return frames_of(words, [*pauses_s, 0])

    def _plan_speech(self):
        at_s, sentence = 0.5, ""
        for _ in range(self._chance.randint(1, 3)):
            sentence = self._sentence("yes" if sentence.startswith("unlock") else None)
            frames = self._voiced(sentence)
            self.world.speak(at_s, frames)
            at_s += len(frames) / 100 + self._chance.uniform(0.2, 3)
        return at_s

    def _kill(self):
        noticed_after_s = self._chance.choice([0.01, 0.25, 2.5])  # the last is a freeze
        self.world.kill(self._chance.choice(list(STAGES)), noticed_after_s, loading_s=self._chance.uniform(0.1, 3))

    def _stall(self):
        self.world.stall(self._chance.choice(list(self.world.processes)), self._chance.uniform(0.05, 2))

    def _request(self):
        kind = self._chance.choice([Kind.TYPED, Kind.ANNOUNCEMENT, Kind.RECORDING])
        if kind is Kind.ANNOUNCEMENT:
            self.world.request(partial(Turn, kind, "Dinner is ready."))
        elif kind is Kind.TYPED:
            self.world.request(partial(Turn, kind, self._sentence() or "why", patience_s=0))
        else:
            samples = as_recording(self._voiced(self._sentence()))
            self.world.request(partial(Turn, kind, patience_s=0, samples=samples))

    def _alarm(self):
        self.world.alarms[f"alarm{next(self._numbers)}"] = self.world.clock.now

    def _command(self):
        self.world.tell(self._chance.choice([events.Interrupt(), events.Reset()]))

    def _unplug(self):
        self.world.has_speaker = False
        self.world.clock.after(self._chance.uniform(0.1, 5), setattr, self.world, "has_speaker", True)

    def _until_idle(self):
        """Nothing is reset: only an alarm that was heard is told to stop ringing, once all else is over."""
        world = self.world
        for _ in range(60):
            if not world.dialogue.open_turns and not world.alarms:
                break
            world.clock.run(1)
        assert not world.alarms, f"these alarms never rang: {world.alarms}"
        assert not world.dialogue.open_turns, f"these turns hang: {world.dialogue.open_turns}"
        assert not world.floor.epochs(), "an epoch holds the floor with no turn"
        if world.removed_alarms:
            world.tell(events.Interrupt())

    def _check(self):
        world = self.world
        for turn in world.turns:
            assert turn.outcome and world.outcomes[turn] == 1, f"{world.outcomes[turn]} outcomes for {turn}"
        for call, played in world.calls:
            made = call.name, call.arguments
            assert made in self._wanted, f"{call} ran twice, or on part of a sentence"
            self._wanted.remove(made)
            if call.name == "unlock":
                assert any(text.startswith("Should I unlock") for text in played), "a yes to a question not heard"
        replies = Counter(exchange.reply for exchange in world.remembered if exchange.reply)
        assert replies <= Counter(world.played()), f"the history holds {replies}, but {world.played()} was played"
        for key, played in world.removed_alarms:
            assert any(text.startswith(f"{key} is") or (text == key and self._said_stop) for text in played), (
                f"{key} was removed unheard"
            )

    def _ask_next_question(self):
        world = self.world
        earlier = set(world.turns)
        world.speak(1.5, frames_of(NEXT_QUESTION.split(), [0] * 5))
        world.clock.run(6)
        outcomes = [(turn.text, turn.outcome) for turn in world.turns - earlier]
        assert outcomes == [(NEXT_QUESTION, Outcome.ANSWERED)], f"the next question led to {outcomes}"


def violation(seed):
    """What went wrong in this schedule, or nothing."""
    try:
        Schedule(seed).run()
    except Exception as error:
        return f"seed {seed}: {type(error).__name__}: {error}"
    return None
