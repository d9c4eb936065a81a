"""One seeded schedule of speech, requests and faults, and what must hold after it."""

import itertools
from collections import Counter
from functools import partial

from fastvoice.dialogue import events
from fastvoice.dialogue.turn import Kind, Outcome, Turn
from fastvoice.skills.missed import MISSED
from fastvoice.skills.notes.tools import NOTES, Note
from stages.messages.writing import ToolCall
from stages.pipeline.wiring import STAGES
from tests.simulation.speech import frames_of
from tests.simulation.stages import as_recording
from tests.simulation.world import World

# Each sentence, with the call to a tool that all of it asks for. A part of it can ask for another.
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
    "remember {}": None,
    "forget {}": None,
    "forget all": None,
    "undo": None,
    "remind {}": None,
    "cancel it": None,
    "snooze": None,
    "yes": None,
    "yeah": None,
    "stop": None,
    "": None,  # a noise
}
LONGEST_PAUSE_S = 0.9  # inside a sentence; a longer one is its end, by `tools.act_after_ms`
NEXT_QUESTION = "why is the sky blue"
NEEDS_A_YES = ("unlock door", "forget all")
OLD_NOTES = {Note("91"), Note("92")}
FOR_A_CLIENT = ["remind {}", "remind {}", "cancel it", "remember {}", "forget {}", "forget all", "yes", "undo", "stop"]


class Schedule:
    def __init__(self, seed):
        self.world = World(seed)
        self.world.files.write(NOTES, sorted(OLD_NOTES, key=str))
        self._local = self.world.local
        self._clock = self.world.clock
        self._chance = self.world.chance
        self._numbers = itertools.count(1)  # so that every sentence and call can be told apart
        self._wanted = []
        self._needs_waking = self.world.settings.listen.mode == "wake"

    def run(self):
        if self._needs_waking:  # so that all speech strays into its ringing
            self._alarm()
        length_s = self._plan_speech()
        mishaps = [self._kill] * 4 + [self._stall] * 2 + [self._request] * 3
        mishaps += [self._alarm, self._command, self._unplug, self._client]
        for _ in range(self._chance.randint(1, 6)):
            during_speech_s = self._chance.choice(self._local.spoken_frames) / 100 - self._clock.now
            at_s = self._chance.choice([during_speech_s, self._chance.uniform(0, length_s)])
            self._clock.after(at_s, self._chance.choice(mishaps))
        self._clock.run(length_s + 7)
        self._until_idle()
        for conversation in self.world.conversations:
            self._check_turns(conversation)
        self._check_deletions()
        self._check_rings()
        self._ask_next_question()
        self._undo_everything()

    # What happens

    def _sentence(self, conversation, text=None, is_stray=False):
        if text is None:
            text = self._chance.choice(list(SENTENCES))
        conversation.was_told_to_stop |= text in ("stop", "snooze") or text.startswith("cancel")
        number = (
            self._chance.choice(sorted(note.text for note in OLD_NOTES)) if text == "forget {}" else next(self._numbers)
        )
        if (call := SENTENCES[text]) and not is_stray:
            self._wanted.append((call[0], {"level": number, **call[1]}))
        return text.format(number)

    def _voiced(self, sentence):
        words = sentence.split(" ")
        pauses_s = [self._chance.uniform(0.1, LONGEST_PAUSE_S) * (self._chance.random() < 0.2) for _ in words[1:]]
        return frames_of(words, [*pauses_s, 0])

    def _plan_speech(self):
        at_s, sentence = 0.5, ""
        for _ in range(self._chance.randint(1, 3)):
            answer = "yes" if sentence.startswith(NEEDS_A_YES) else None
            sentence = self._sentence(self._local, answer, is_stray=self._needs_waking)
            frames = self._voiced(sentence)
            self._local.speak(at_s, frames)
            at_s += len(frames) / 100 + self._chance.uniform(0.2, 3) + 2 * (sentence == "forget all")
        return at_s

    def _kill(self):
        noticed_after_s = self._chance.choice([0.01, 0.25, 2.5])  # the last is a freeze
        self._local.kill(self._chance.choice(list(STAGES)), noticed_after_s, loading_s=self._chance.uniform(0.1, 3))

    def _stall(self):
        self._local.stall(self._chance.choice(list(self._local.processes)), self._chance.uniform(0.05, 2))

    def _request(self):
        kind = self._chance.choice([Kind.TYPED, Kind.ANNOUNCEMENT, Kind.RECORDING])
        if kind is Kind.ANNOUNCEMENT:
            self._local.request(partial(Turn, kind, "Dinner is ready."))
        elif kind is Kind.TYPED:
            self._type(self._local)
        else:
            samples = as_recording(self._voiced(self._sentence(self._local)))
            self._local.request(partial(Turn, kind, patience_s=0, samples=samples))

    def _type(self, conversation, text=None):
        conversation.request(partial(Turn, Kind.TYPED, self._sentence(conversation, text) or "why", patience_s=0))

    def _client(self):
        """It joins, types a few sentences, and may then freeze."""
        client = self.world.join()
        times_s = sorted(self._chance.uniform(0, 5) for _ in range(self._chance.randint(1, 3)))
        for at_s in times_s:
            self._clock.after(at_s, self._type, client, self._chance.choice(FOR_A_CLIENT))
        self._clock.after(times_s[-1] + 0.01, self._perhaps_freeze, client)

    def _perhaps_freeze(self, client):
        client.is_frozen = not client.dialogue.open_turns[1:] and self._chance.random() < 0.5

    def _alarm(self):
        self.world.remind_now(f"job{next(self._numbers)}")

    def _command(self):
        command = self._chance.choice([events.Interrupt(), events.Reset()])
        self._local.was_told_to_stop |= isinstance(command, events.Interrupt)
        self._local.tell(command)

    def _unplug(self):
        self._local.has_speaker = False
        self._clock.after(self._chance.uniform(0.1, 5), setattr, self._local, "has_speaker", True)

    def _until_idle(self):
        """Nothing is reset. In some schedules, somebody at last tells the alarms to stop."""
        world = self.world
        somebody_is_home = self._chance.random() < 0.7
        for _ in range(300):
            open_turns = [turn for conversation in world.conversations for turn in conversation.dialogue.open_turns]
            if not open_turns and not world.pending:
                break
            if somebody_is_home and not self._local.dialogue.open_turns:
                self._local.was_told_to_stop = True
                self._local.tell(events.Interrupt())
            self._clock.run(1)
        assert not open_turns, f"these turns hang: {open_turns}"
        assert not world.pending, f"these reminders never rang out: {world.pending}"
        assert not self._local.floor.epochs(), "an epoch holds the floor with no turn"

    # What must hold

    def _check_turns(self, conversation):
        for turn in conversation.turns:
            assert turn.outcome and conversation.outcomes[turn] == 1, (
                f"{conversation.outcomes[turn]} outcomes for {turn}"
            )
            if self._needs_waking and turn.utterance and not turn.utterance.recording:
                assert all(call.name == "snooze_alarm" for call in turn.calls), f"stray speech ran {turn.calls}"
        built_in = {spec.name for spec in self.world.skills.specs}
        for call, played in conversation.calls:
            if call.name in built_in:
                continue
            made = call.name, call.arguments
            assert made in self._wanted, f"{call} ran twice, or on part of a sentence"
            self._wanted.remove(made)
            if call.name == "unlock":
                assert any("Should I unlock" in text for text in played), "a yes to a question not heard"
        replies = [exchange.reply for exchange in conversation.remembered if exchange.reply]
        for reply, count in Counter([] if conversation.is_frozen else replies).items():  # nobody can tell what it plays
            heard = [text for text in conversation.played() if text.endswith(reply)]
            assert count <= len(heard), f"the history holds {reply}, but {conversation.played()} was played"

    def _check_deletions(self):
        for conversation, call, removed, played in self.world.deletions:
            if len(removed) > 1:
                asked = [text for text in played if "Should I delete" in text]
                said_yes = any(turn.text.startswith("ye") for turn in conversation.turns)
                assert asked and said_yes, f"{removed} went without a yes"
            if call.name == "cancel_reminder":
                (entry,) = removed
                assert entry.key.startswith(f"{conversation.number}@"), "it meant another conversation's reminder"

    def _check_rings(self):
        for conversation, entry, is_missed, played in self.world.ended_rings:
            was_said = any(entry.text in text and not text.startswith("I'll") for text in played)
            assert is_missed or (was_said and conversation.was_told_to_stop), f"{entry.text} was removed unheard"

    def _ask_next_question(self):
        local = self._local
        earlier = set(local.turns)
        untold = [each.text for each in self.world.files.read(MISSED) if not each.told_at]
        if self._needs_waking:
            self._type(local, NEXT_QUESTION)
        else:
            local.speak(1.5, frames_of(NEXT_QUESTION.split(), [0] * 5))
        self._clock.run(6 + 4 * len(untold))
        outcomes = [(turn.text, turn.outcome) for turn in local.turns - earlier]
        assert outcomes == [(NEXT_QUESTION, Outcome.ANSWERED)], f"the next question led to {outcomes}"
        assert all(text in local.played()[-1] for text in untold[:3]), f"nobody was told of {untold}"

    def _undo_everything(self):
        for _ in range(20):
            if self.world.skills.run(ToolCall("undo", {"anyones": True})) == "There is nothing to undo.":
                break
        assert set(self.world.files.read(NOTES)) >= OLD_NOTES, "a note cannot be brought back"


def violation(seed):
    """What went wrong in this schedule, or nothing."""
    try:
        Schedule(seed).run()
    except Exception as error:
        return f"seed {seed}: {type(error).__name__}: {error}"
    return None
