"""How much silence ends a turn."""

import math

from stages.settings import TurnSettings

PUBLISHED_LONGEST_S, PUBLISHED_RANGE_S = 1.2, 0.9
SHORTEST_S, LONGEST_S, LONGEST_IF_HESITANT_S = 0.2, 1.1, 1.4
TYPICAL_Q_END = 0.1
Q_END_FOR, Q_END_AGAINST = 1.0, -3.0
EVEN_EVIDENCE = 1.75  # log-odds at which the wait is halfway
FLUENT_PAUSE_S = 0.15


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(bounded / (1 - bounded))


def wait_s(settings: TurnSettings, q_end: float | None, sounds_finished: float | None, hesitation_s: float) -> float:
    """Either probability may be missing; with neither, the wait is the fixed one.

    `hesitation_s` is the longest recent pause: whoever has stopped to think once may do so again.
    """
    if settings.rule == "published" and q_end is not None:
        return PUBLISHED_LONGEST_S - PUBLISHED_RANGE_S * q_end
    if settings.rule != "combined" or (q_end is None and sounds_finished is None):
        return settings.fixed_ms / 1000
    evidence = EVEN_EVIDENCE if sounds_finished is None else _log_odds(sounds_finished)
    if q_end is not None:
        # Models differ far more in how sure they are of an ending than in ruling one out.
        # Bounding the vote lets one calibration serve them all.
        evidence += min(max(_log_odds(q_end) - _log_odds(TYPICAL_Q_END), Q_END_AGAINST), Q_END_FOR)
    doubt = 1 / (1 + math.exp(evidence - EVEN_EVIDENCE))
    wait = SHORTEST_S + (LONGEST_S - SHORTEST_S) * doubt + 2 * max(0, hesitation_s - FLUENT_PAUSE_S)
    return settings.patience * min(wait, LONGEST_IF_HESITANT_S)


def judging_times_s(settings: TurnSettings) -> tuple[float, float]:
    """When in a pause Smart Turn runs: as recognition finishes, and again with more silence to go by."""
    first = settings.pause_ms // 10 / 100 + 0.04 * hears_sound(settings)
    return first, first + 0.18


def hears_sound(settings: TurnSettings) -> bool:
    return settings.rule == "combined" and bool(settings.model)
