"""Ring what has come due until somebody answers. An alarm counts as delivered only once it has been heard."""

from dataclasses import dataclass

from fastvoice.dialogue.events import Alarm, AlarmHeard
from fastvoice.dialogue.turn import Kind, Outcome, Phase, Turn
from fastvoice.dialogue.turns import Turns
from stages.messages.hearing import Listen

RINGS = 10
BETWEEN_RINGS_S = 4
PATIENCE_S = 10  # with a reply that is being played
NOTICED_AFTER_S = 0.4  # whoever interrupts sooner cannot be reacting to the alarm


@dataclass
class _Ringing:
    alarm: Alarm
    next_at: float
    rings_left: int = RINGS
    sounded_at: float | None = None  # however briefly
    heard_at: float | None = None


class Ringer:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._ringing: dict[str, _Ringing] = {}
        self._delivered: set[str] = set()  # heard, but perhaps still stored
        self._current: tuple[_Ringing, Turn] | None = None

    def come_due(self, due: list[Alarm]) -> None:
        keys = {alarm.key for alarm in due}
        self._delivered &= keys
        for key, ringing in list(self._ringing.items()):
            if key not in keys and ringing.heard_at is None:  # cancelled in the meantime
                del self._ringing[key]
        for alarm in due:
            if alarm.key in self._delivered:
                self._turns.actions.append(AlarmHeard(alarm))  # removing it has failed so far
            elif alarm.key in self._ringing:
                self._ringing[alarm.key].alarm = alarm  # its words say how late it is
            else:
                self._ringing[alarm.key] = _Ringing(alarm, next_at=self._turns.now)
                self._turns.publish(alarm.event, **alarm.details)

    def advance(self) -> None:
        if self._current and self._current[1].phase is Phase.OVER:
            self._review(*self._current)
            self._current = None
        for key, ringing in list(self._ringing.items()):
            if ringing.sounded_at is not None and self._turns.told_to_stop_at >= ringing.sounded_at:
                self._deliver(ringing)
                ringing.rings_left = 0
            answered = ringing.heard_at is not None and self._turns.addressed_at >= ringing.heard_at
            if answered or not ringing.rings_left:
                del self._ringing[key]
        if self._current:
            self._withdraw_if_needless(*self._current)
        elif self._ringing:
            soonest = min(self._ringing.values(), key=lambda ringing: ringing.next_at)
            if soonest.next_at <= self._turns.now:
                self._ring(soonest)

    def _ring(self, ringing: _Ringing) -> None:
        turn = Turn(
            Kind.ANNOUNCEMENT, ringing.alarm.words, arrived_at=self._turns.now, patience_s=PATIENCE_S, cue="alarm"
        )
        turn.output = self._turns.manner.output
        self._current = ringing, turn
        self._turns.open.append(turn)
        self._turns.send("vad", Listen(cue=False))  # "stop" needs no wake word

    def _withdraw_if_needless(self, ringing: _Ringing, turn: Turn) -> None:
        if turn.phase is Phase.WAITING and ringing.alarm.key not in self._ringing:
            self._turns.end(turn, Outcome.DISMISSED)

    def _review(self, ringing: _Ringing, turn: Turn) -> None:
        ringing.next_at = self._turns.now + BETWEEN_RINGS_S
        if turn.played.length_s:
            ringing.sounded_at = self._turns.now
            self._turns.context.rang(ringing.alarm, self._turns.now)
        noticed = turn.outcome is Outcome.INTERRUPTED and turn.played.length_s >= NOTICED_AFTER_S
        if turn.outcome is not Outcome.ANSWERED and not noticed:
            return
        ringing.rings_left = 0 if noticed else ringing.rings_left - 1
        self._deliver(ringing)

    def _deliver(self, ringing: _Ringing) -> None:
        if ringing.heard_at is None:
            ringing.heard_at = self._turns.now
            self._delivered.add(ringing.alarm.key)
            self._turns.actions.append(AlarmHeard(ringing.alarm))
